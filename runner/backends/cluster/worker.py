"""What a Dask worker does for repro: it opens a backend of its own for each client, and runs jobs on it.

Faults are returned rather than raised, because Dask logs the arguments of a task that raises.
"""

import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from distributed import Status, Worker, get_worker

from repro.registry.errors import HostFault, ReproError, TransientFault
from repro.registry.filesystem import Home
from repro.registry.model import Evidence, Host
from repro.runner.backends.direct import Where, open_direct
from repro.runner.backends.interface import Backend
from repro.runner.backends.own_code import own_digest
from repro.runner.events import Event, Remark, ignore
from repro.runner.host.gpus import Card
from repro.runner.host.process import Stop, Stopped
from repro.runner.index.settings import IndexSettings, discover_indexes
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import LinkedData

_T = TypeVar("_T")
_LOOK_SECONDS = 0.2


@dataclass(frozen=True)
class Offer:
    """What one worker can do for one client."""

    key: str
    host: Host
    capacity: int
    memory_bytes: int
    card: Card | None


@dataclass(frozen=True)
class DataWanted:
    """The job did not run, since the worker neither sees nor has these of its script's linked files."""

    names: Sequence[str]


_backends: dict[str, Backend] = {}


def open_for_client(topic: str, code: str, where: Where, settings: IndexSettings) -> Offer | ReproError:
    """The backend stays open for as long as the client holds on to the result."""
    worker, stop = get_worker(), Stop()
    key, opened = str(worker.get_current_task()), threading.Event()

    def pass_on(event: Event) -> None:
        if isinstance(event, Remark):
            worker.log_event(topic, event.text)

    def watch() -> None:
        # Dask cannot interrupt a task. It does let go of a client's tasks, however that client ends.
        while _is_wanted(worker, key) and not stop.wait(_LOOK_SECONDS):
            pass
        stop.set()
        opened.wait()
        if backend := _backends.pop(key, None):
            backend.close()

    def offer() -> Offer:
        if code != own_digest():
            raise HostFault("It has another version of repro.", "Install the same version on every worker.")
        backend = _backends[key] = open_direct(where, Home.locate(), _with_own_logins(settings), stop, pass_on)
        return Offer(key, backend.host(), backend.capacity(), backend.memory_bytes(), backend.card())

    threading.Thread(target=watch, daemon=True).start()
    try:
        return _returning_faults(offer)
    finally:
        opened.set()


def run_job(
    offer: Offer | ReproError, host: Host, job: Job, archives: Mapping[str, bytes], data: Mapping[str, bytes]
) -> Evidence | DataWanted | ReproError:
    """`archives` holds the content of the job's, by package, and `data` that of the files that were wanted."""

    def run() -> Evidence | DataWanted:
        # A worker that came back under the same address need not be the same machine.
        if not isinstance(offer, Offer) or offer.host != host or offer.key not in _backends:
            raise TransientFault("The worker is no longer the one that was chosen.")
        if lacking := LinkedData(Home.locate(), ignore).receive(job.script, data):
            return DataWanted(lacking)
        with tempfile.TemporaryDirectory(prefix="repro-archives-") as folder:
            here = [replace(archive, path=Path(folder, archive.path)) for archive in job.archives]
            for archive in here:
                archive.path.write_bytes(archives[archive.name])
            return _backends[offer.key].run(replace(job, archives=here))

    return _returning_faults(run)


def _returning_faults(work: Callable[[], _T]) -> _T | ReproError:
    try:
        return work()
    except ReproError as fault:
        return fault
    except OSError as error:
        return HostFault(str(error), "Run `repro doctor` on that worker.")
    except Stopped:
        return TransientFault("The worker is shutting down.")


def _is_wanted(worker: Worker, key: str) -> bool:
    task = worker.state.tasks.get(key)
    closing = worker.status in (Status.closing, Status.closed, Status.failed)
    return not closing and task is not None and task.state not in ("cancelled", "released", "forgotten")


def _with_own_logins(settings: IndexSettings) -> IndexSettings:
    """The client chooses the indexes. Where it sends no credentials for one, the worker may have its own."""
    own = {index.url: index for index in discover_indexes().indexes}
    indexes = (index if index.username or index.password else own.get(index.url, index) for index in settings.indexes)
    return replace(settings, indexes=tuple(indexes))
