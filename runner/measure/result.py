"""What the result of every search holds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from repro.registry.case import Case, Target
from repro.registry.errors import Inconclusive
from repro.registry.model import Symptom
from repro.registry.util import counted, some_of
from repro.runner.events import Observer, Remark
from repro.runner.measure.prober import Prober
from repro.runner.measure.sampler import Sampler

MAX_TESTS = 20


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
    test: str | None = None
    """Where the target runs tests, the one that this answer is about."""
    other_tests: Sequence[str] = ()
    """Those that failed beside it."""

    @contextmanager
    def learning_from(self, sampler: Sampler[str]) -> Iterator[None]:
        """Takes the symptom and the test that the sampler settles on, even if the block then cannot tell."""
        try:
            yield
        finally:
            self.learned, self.test, self.other_tests = sampler.learned, sampler.experiment.test, sampler.other_tests

    @contextmanager
    def being_filled(self, prober: Prober) -> Iterator[None]:
        """Counts the probes of the block, and keeps its reason if it cannot tell."""
        before = prober.probes_run
        try:
            yield
        except Inconclusive as reason:
            self.inconclusive = reason
        self.probes = prober.probes_run - before


_Result = TypeVar("_Result", bound=SearchResult)


def for_each_failing_test(search: Callable[[Target], _Result], target: Target, observer: Observer) -> Iterator[_Result]:
    """One answer, or one for each test that fails. All ask the same runs, so a probe that one made serves the rest."""
    first = search(target)
    if not (first.test and first.other_tests) or isinstance(target, Case):
        yield first
        return
    first.case = first.test
    yield first
    for test in first.other_tests[: MAX_TESTS - 1]:
        yield search(replace(target, id=test, test=test))
    if rest := first.other_tests[MAX_TESTS - 1 :]:
        observer(
            Remark(f"{counted(len(rest), 'more test')} failed. Name one to search for it: {some_of(rest, 3)}", True)
        )
