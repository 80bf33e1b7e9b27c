"""Opening the backend that was asked for. Docker's and Dask's libraries are slow to import, so they wait for that."""

from dataclasses import dataclass
from importlib.util import find_spec

from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.registry.model.evidence import Device
from repro.runner.backends.gpu import GpuBackend
from repro.runner.backends.interface import Backend
from repro.runner.backends.local import LocalBackend
from repro.runner.events import Observer
from repro.runner.host.gpus import local_cards
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings


@dataclass(frozen=True)
class Where:
    backend: str = "local"
    device: Device = "cpu"
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then use that backend and device."""


def open_backend(where: Where, home: Home, settings: IndexSettings, stop: Stop, observer: Observer) -> Backend:
    if where.backend not in ("local", "docker") or where.device not in ("cpu", "cuda"):
        raise InputError(
            f"There is no backend {where.backend!r} with device {where.device!r}.",
            "The backends are local and docker; the devices are cpu and cuda.",
        )
    if where.scheduler is not None:
        if find_spec("distributed") is None:
            raise InputError(
                "--scheduler needs Dask.", "Install repro with its `cluster` extra: pip install '.[cluster]'"
            )
        from repro.runner.backends.cluster.backend import ClusterBackend

        return ClusterBackend(where, settings, stop, observer)
    if where.backend == "docker":
        from repro.runner.backends.containers.backend import open_docker

        return open_docker(where.device, home, settings, stop, observer)
    local = LocalBackend(home, settings, stop, observer)
    if where.device == "cpu":
        return local
    return GpuBackend(
        local,
        lambda job, card: local.run_with(job, {"CUDA_VISIBLE_DEVICES": card.uuid}),
        local_cards(stop),
        stop,
        observer,
    )
