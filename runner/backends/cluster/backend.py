"""The cluster backend. Workers return evidence; only the client writes the store."""

import ipaddress
import logging
import uuid
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from distributed import Client, Security

from repro.registry.errors import HostFault, InputError, ReproError, TransientFault
from repro.registry.model import Evidence, Host
from repro.registry.util import MIB, format_size
from repro.runner.backends.cluster.roster import Member, Roster
from repro.runner.backends.cluster.worker import DataWanted, run_job
from repro.runner.backends.direct import Where
from repro.runner.events import Observer, Remark
from repro.runner.host.gpus import Card
from repro.runner.host.platforms import foreign_platform
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import OMIT_REMEDY, unchanged
from repro.runner.sources.base import InstalledBase

_MAX_DEATHS = 3
_MAX_SENT_BYTES = 512 * MIB
"""It passes through the memory of the client, the scheduler and the worker."""
_TLS_REMEDY = "For tls://, Dask takes the certificates from its own settings: distributed.comm.tls."


class ClusterBackend:
    def __init__(self, where: Where, settings: IndexSettings, stop: Stop, observer: Observer) -> None:
        address = _full_address(where.scheduler or "")
        if where.base and where.backend != "local":
            raise InputError("On a cluster, --base needs the local backend.", "It must be the same on every machine.")
        self._base = where.local_base(stop)
        self._stop = stop
        self._observer = observer
        self._resources = {"GPU": 1} if where.device == "cuda" else None
        self._private = _is_private(address)
        settings = replace(settings, dates_from=())  # Workers resolve nothing.
        if not self._private:
            anonymous = (replace(index, username=None, password=None) for index in settings.indexes)
            settings = replace(settings, indexes=tuple(anonymous))
        self._client = _connect(address)
        try:
            self._roster = Roster(self._client, replace(where, scheduler=address), settings, stop, observer)
        except BaseException:
            self.close()
            raise

    def host(self) -> Host:
        return self._roster.host

    def target_platform(self) -> str | None:
        return foreign_platform(self._roster.host.platform)

    def card(self) -> Card | None:
        return self._roster.card

    def base(self) -> InstalledBase | None:
        return self._base

    def capacity(self) -> int:
        return self._roster.seats()

    def memory_bytes(self) -> int:
        return self._roster.memory_bytes

    def prepare(self, job: Job) -> None:
        """Which worker will run it is not known yet."""

    def run(self, job: Job) -> Evidence:
        if job.secrets and not self._private:
            raise InputError("This probe needs a secret, and the connection is not encrypted.", _TLS_REMEDY)
        archives = {archive.name: archive.path.read_bytes() for archive in job.archives}
        job = replace(job, archives=[replace(archive, path=Path(archive.path.name)) for archive in job.archives])
        for _ in range(_MAX_DEATHS):
            with self._roster.seat(job.environment.packages, job.download_bytes) as member:
                result = self._run_on(member, job, archives, {})
                if isinstance(result, DataWanted):
                    result = self._run_on(member, job, archives, self._data_for(member, job, result))
            if isinstance(result, DataWanted):
                raise TransientFault(f"Worker {member.name} did not keep the project's data.", OMIT_REMEDY)
            if isinstance(result, ReproError):
                raise type(result)(f"On worker {member.name}: {result.message}", result.remedy)
            if result is not None:
                return result
            self._observer(Remark(f"Worker {member.name} was lost during a probe. Trying again.", warning=True))
        raise HostFault(f"{_MAX_DEATHS} workers were lost while running one probe.", "See the workers' logs.")

    def close(self) -> None:
        # Each worker then ends our probes and closes its backend.
        self._client.close(timeout=10)

    def _data_for(self, member: Member, job: Job, wanted: DataWanted) -> dict[str, bytes]:
        files = {name: job.script.linked[name] for name in wanted.names}
        size = sum(file.size for file in files.values())
        if size > _MAX_SENT_BYTES:
            largest = max(files.values(), key=lambda file: file.size).path
            raise InputError(
                f"Worker {member.name} cannot see {largest}, and {format_size(size)} is too much to send.",
                f"Keep the project on a shared filesystem. {OMIT_REMEDY}",
            )
        self._observer(Remark(f"Sending {format_size(size)} of the project's data to worker {member.name}."))
        return {name: unchanged(file).read_bytes() for name, file in files.items()}

    def _run_on(
        self, member: Member, job: Job, archives: dict[str, bytes], data: dict[str, bytes]
    ) -> Evidence | DataWanted | ReproError | None:
        """None if the worker was lost."""
        future = self._client.submit(
            run_job,
            *(member.opening, self.host(), job, archives, data),
            key=f"repro-probe-{uuid.uuid4().hex}",
            workers=[member.address],
            resources=self._resources,
            pure=False,
        )
        try:
            while not member.gone:
                self._stop.check()
                self._roster.refresh()
                if future.done():
                    with suppress(TimeoutError):  # It died before the result was fetched.
                        return future.result(timeout=5)
                self._stop.wait(0.05)
        except ReproError:
            raise
        except Exception as error:
            if not member.gone:
                return TransientFault(f"{type(error).__name__}: {error}", "See that worker's log.")
        finally:
            future.release()
        return None


def _connect(address: str) -> Client:
    # Dask logs, with tracebacks, the faults that we report ourselves.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    # Its remedy for a project's files, to scatter them, would leave them in the cluster's memory.
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        # Left to find this out by itself, the client hangs at exit.
        if address.startswith("tls") and Security().get_connection_args("client")["ssl_context"] is None:
            raise InputError(f"{address} needs a certificate, and none is configured.", _TLS_REMEDY)
        return Client(address, timeout=10, set_as_default=False, name="repro")
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        remedy = _TLS_REMEDY if address.startswith("tls") else "Check the address, or start one with `dask scheduler`."
        raise HostFault(f"Cannot connect to a Dask scheduler at {address}: {error}", remedy) from error


def _full_address(given: str) -> str:
    address = given if "://" in given else f"tcp://{given}"
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port:
            return address
    raise InputError(f"{given!r} is not a scheduler's address.", "Write it like tcp://HOST:8786 or tls://HOST:8786.")


def _is_private(address: str) -> bool:
    """Whether credentials may be sent there."""
    parts = urlsplit(address)
    with suppress(ValueError):
        if ipaddress.ip_address(parts.hostname or "").is_loopback:
            return True
    return parts.scheme == "tls" or parts.hostname == "localhost"
