"""What a backend is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from repro.registry.model.evidence import Access, Environment, Evidence, Host, Limits
from repro.registry.model.script import Script
from repro.runner.sources.archive import Archive

CHANGED_FILES = "changed_files"
"""The fact by which a backend reports that installed files changed while the probe ran."""
STARVED = "starved"
"""The fact by which it reports a kill for want of memory on the host, below the probe's own limit."""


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


class Backend(Protocol):
    """Called from several threads. A fault is raised as HostFault or TransientFault, and never returned as evidence."""

    def host(self) -> Host: ...

    def target_platform(self) -> str | None:
        """The probes' platform as uv's --python-platform names it; None if it is this machine's."""

    def capacity(self) -> int:
        """How many probes can run at once."""

    def memory_bytes(self) -> int:
        """How much memory there is for probes."""

    def prepare(self, job: Job) -> None:
        """Builds the environment ahead of `run`, if that helps. `run` must work without it."""

    def run(self, job: Job) -> Evidence:
        """An environment that cannot be installed gives evidence with the ending NOT_RUN."""

    def close(self) -> None: ...
