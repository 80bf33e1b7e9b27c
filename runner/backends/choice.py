"""Opening the backend that was asked for. Dask is slow to import, so that waits until it is needed."""

from importlib.util import find_spec

from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.runner.backends.direct import Where, open_direct
from repro.runner.backends.interface import Backend
from repro.runner.events import Observer
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings

__all__ = ["Where", "open_backend"]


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
    return open_direct(where, home, settings, stop, observer)
