"""The Docker backend: an installer keeps environments on a volume, and each plain probe gets its own container."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

import docker
from docker.types import DeviceRequest

from repro.registry.errors import HostFault
from repro.registry.filesystem import Home
from repro.registry.model import Device, Evidence, Host
from repro.runner.backends.containers.conversation import output_of, own_program
from repro.runner.backends.containers.engine import clear_abandoned, connect, engine_faults
from repro.runner.backends.containers.gpus import find_gpus
from repro.runner.backends.containers.image import ImageBuilder
from repro.runner.backends.containers.installer_client import InstallerClient
from repro.runner.backends.containers.messages import Leased
from repro.runner.backends.containers.probe import ContainerConnection, data_mounts, orders_for, run_in_container
from repro.runner.backends.gpu import GpuBackend
from repro.runner.backends.interface import Backend
from repro.runner.environments.builder import InstallRequest
from repro.runner.events import Observer
from repro.runner.forking.pool import ForkServers
from repro.runner.forking.stages import preloading
from repro.runner.host.gpus import Card
from repro.runner.host.platforms import foreign_platform
from repro.runner.host.process import Stop, Stopped
from repro.runner.index.settings import IndexSettings
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import LinkedData
from repro.runner.sources.base import InstalledBase
from repro.runner.uv import Refusal, Uv


def open_docker(
    device: Device, base: str | None, home: Home, settings: IndexSettings, stop: Stop, observer: Observer
) -> Backend:
    with ExitStack() as on_failure:
        client = connect()
        on_failure.callback(client.close)
        with engine_faults():
            clear_abandoned(client)
        home.cache.mkdir(parents=True, exist_ok=True)
        home.docker_mark.touch()
        image = ImageBuilder(client, Uv(replace(settings, bundle=None), home.uv_cache, stop), stop, observer).ensure()
        installer = InstallerClient(client, image, settings, stop, observer, base)
        on_failure.callback(installer.close)
        containers = DockerBackend(client, image, installer, LinkedData(home, observer), stop)
        backend: Backend = containers
        if device == "cuda":
            request, cards = find_gpus(client, image, stop)

            def run_on(job: Job, card: Card) -> Evidence:
                # Some engines can only give a container all of the cards.
                job = replace(job, variables={**job.variables, **card.variables})
                return containers.run_with(job, [request(card.uuid)])

            backend = GpuBackend(containers, run_on, cards, stop, observer)
        on_failure.pop_all()
    return backend


class DockerBackend:
    def __init__(
        self, client: docker.DockerClient, image: str, installer: InstallerClient, data: LinkedData, stop: Stop
    ) -> None:
        self._client = client
        self._image = image
        self._installer = installer
        self._data = data
        self._stop = stop
        self._running = 0
        self._changed = threading.Condition()
        # The engine may be a virtual machine or another host, so only a container can tell what probes will get.
        worked, answer = output_of(client, image, own_program("describe"), stop)
        if not worked:
            raise HostFault(f"The probe image does not start: {answer}", "`repro gc --all` removes it for a rebuild.")
        platform, processor, self._capacity, self._memory = json.loads(answer)
        self._host = Host(platform=platform, processor=processor, backend="docker", device="cpu")
        self._base = installer.base()
        self._servers: ForkServers[None] = ForkServers(self.capacity() + 1)

    def host(self) -> Host:
        return self._host

    def target_platform(self) -> str | None:
        return foreign_platform(self._host.platform)

    def card(self) -> None:
        return None

    def base(self) -> InstalledBase | None:
        return self._base

    def capacity(self) -> int:
        return int(self._capacity)

    def memory_bytes(self) -> int:
        return int(self._memory)

    def prepare(self, job: Job) -> None:
        if isinstance(leased := self._installer.lease(InstallRequest.of(job)), Leased):
            self._installer.end_lease(leased)

    def run(self, job: Job) -> Evidence:
        return self.run_with(job, [])

    def run_with(self, job: Job, gpus: Sequence[DeviceRequest]) -> Evidence:
        mounts = data_mounts(self._client, job.script, self._data)
        leased = self._installer.lease(InstallRequest.of(job))
        if isinstance(leased, Refusal):
            return leased.evidence
        try:
            with self._counted():
                evidence, compiled = self._run_forked(job, leased, gpus) or run_in_container(
                    self._client, self._image, job, leased, gpus, mounts, self._stop
                )
        except HostFault:
            with suppress(HostFault):
                self._installer.end_lease(leased)
            raise
        self._installer.end_lease(leased, compiled)
        return evidence

    def close(self) -> None:
        self._servers.close()
        self._installer.close()
        with self._changed:
            # The session has been stopped, so each thread is removing its container.
            self._changed.wait_for(lambda: not self._running, timeout=60)
        self._client.close()

    def _run_forked(self, job: Job, leased: Leased, gpus: Sequence[DeviceRequest]) -> tuple[Evidence, list[str]] | None:
        wanted = preloading(job, leased.layout)
        if wanted is None or self._servers.is_futile(wanted):
            return None
        # One script could tamper with the server of another, so they never share a container.
        setting = (job.script.digest, job.limits.memory_bytes, json.dumps(gpus))
        connect = partial(ContainerConnection, self._client, self._image, job, gpus, self._stop)
        with self._servers.lend(job, wanted, setting, connect) as server:
            forked = server.run(job, orders_for(self._client, job, leased, bool(gpus)), wanted, lambda: self._held(job))
        return (forked.evidence, forked.answer["compiled"]) if forked else None

    @contextmanager
    def _held(self, job: Job) -> Iterator[None]:
        leased = self._installer.lease(InstallRequest.of(job))
        yield
        # If the installer has ended, so have its leases.
        with suppress(HostFault, Stopped):
            if isinstance(leased, Leased):
                self._installer.end_lease(leased)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        with self._changed:
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()
