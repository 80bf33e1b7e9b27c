"""Everything that a backend needs in order to run one probe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from repro.registry.model import Access, Environment, Limits, MeasureKind, Script
from repro.runner.sources.archive import Archive


@dataclass(frozen=True)
class Job:
    script: Script
    environment: Environment
    limits: Limits
    arguments: Sequence[str] = ()
    access: Access = field(default_factory=Access)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The values for `access.variables`."""
    secrets: Sequence[str] = field(default=(), repr=False)
    """Values to keep out of the evidence."""
    archives: Sequence[Archive] = ()
    cutoff: datetime | None = None
    """The environment's date, for the tools that build an sdist."""
    download_bytes: Mapping[str, int] = field(default_factory=dict)
    sought: Sequence[str] = ()
    """Patterns to search all of the output for, before it is trimmed."""
    measure: MeasureKind | None = None
    must_build: str | None = None
    """A package that counts as installable only if today's tools can build it."""
    may_fork: bool = False
    """The evidence says whether it was."""
    hub_files: Path | None = None
    """A bundle's, which stand in for the Hub and for the user's own."""
    needs_device: bool = True
    on_gpu: bool = False
    """It is given a GPU, and the evidence says whether it used that."""

    @property
    def supervision(self) -> dict[str, object]:
        """Its part of the supervisor's orders."""
        return {**self.limits.model_dump(), "searched": bool(self.sought), "measure": self.measure}
