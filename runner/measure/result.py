"""What the result of every search holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from repro.registry.errors import Inconclusive
from repro.registry.model import Symptom
from repro.runner.measure.prober import Prober


@dataclass(kw_only=True)
class SearchResult:
    case: str
    learned: Symptom | None = None
    confidence: float | None = None
    """Stated only where the bug is flaky."""
    probes: int = 0
    """How many were run now."""
    inconclusive: Inconclusive | None = None
    """If set, it names no boundary and no culprit."""

    @contextmanager
    def being_filled(self, prober: Prober) -> Iterator[None]:
        """Counts the probes of the block, and keeps its reason if it cannot tell."""
        before = prober.probes_run
        try:
            yield
        except Inconclusive as reason:
            self.inconclusive = reason
        self.probes = prober.probes_run - before
