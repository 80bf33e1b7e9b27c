"""The backends that a process drives itself, be it the user's or a cluster's worker."""

from dataclasses import dataclass

from repro.registry.filesystem import Home
from repro.registry.model import Device
from repro.runner.backends.gpu import GpuBackend
from repro.runner.backends.interface import Backend
from repro.runner.backends.local import LocalBackend
from repro.runner.events import Observer
from repro.runner.host.gpus import local_cards
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.sources.base import InstalledBase, read_base


@dataclass(frozen=True)
class Where:
    backend: str = "local"
    device: Device = "cpu"
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then use that backend and device."""
    base: str | InstalledBase | None = None
    """An existing Python to layer probes over. With Docker, it is one in the image."""

    def local_base(self, stop: Stop) -> InstalledBase | None:
        return read_base(self.base, stop) if isinstance(self.base, str) else self.base


def open_direct(where: Where, home: Home, settings: IndexSettings, stop: Stop, observer: Observer) -> Backend:
    if where.backend == "docker":
        from repro.runner.backends.containers.backend import open_docker  # Slow to import.

        return open_docker(
            where.device, where.base if isinstance(where.base, str) else None, home, settings, stop, observer
        )
    local = LocalBackend(home, settings, stop, observer, where.local_base(stop))
    if where.device == "cpu":
        return local
    return GpuBackend(
        local,
        lambda job, card: local.run_with(job, card.variables),
        local_cards(stop),
        stop,
        observer,
    )
