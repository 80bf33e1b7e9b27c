"""What a backend is asked, and what it answers."""

from typing import Protocol

from repro.registry.model import Evidence, Host
from repro.runner.host.gpus import Card
from repro.runner.probe.job import Job
from repro.runner.sources.base import InstalledBase


class Backend(Protocol):
    """Called from several threads. A fault is raised as HostFault or TransientFault, and never returned as evidence."""

    def host(self) -> Host: ...

    def target_platform(self) -> str | None:
        """The probes' platform as uv's --python-platform names it; None if it is this machine's."""

    def card(self) -> Card | None:
        """One of the GPUs that probes get, and of several the one with the oldest driver. None on a CPU."""

    def base(self) -> InstalledBase | None:
        """The existing environment over which its probes are layered."""

    def capacity(self) -> int:
        """How many probes can run at once."""

    def memory_bytes(self) -> int:
        """How much memory there is for probes."""

    def prepare(self, job: Job) -> None:
        """Builds the environment ahead of `run`, if that helps. `run` must work without it."""

    def run(self, job: Job) -> Evidence:
        """An environment that cannot be installed gives evidence with the ending NOT_RUN."""

    def close(self) -> None: ...
