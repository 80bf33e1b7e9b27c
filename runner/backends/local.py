"""Probes as processes on this machine. It keeps honest scripts from spoiling each other; it is no sandbox."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from repro.registry.filesystem import Home
from repro.registry.model import Evidence, Host
from repro.runner.environments.builder import Builder, InstallRequest, Layers
from repro.runner.environments.integrity import check_running_probes, purge_changes
from repro.runner.environments.leases import Lease
from repro.runner.environments.manifest import interpreter_of
from repro.runner.events import Observer
from repro.runner.forking.local import LocalConnection
from repro.runner.forking.pool import ForkServers
from repro.runner.forking.stages import preloading
from repro.runner.host import machine
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import LinkedData
from repro.runner.probe.local_run import run_here, scratch_folder, variables_here
from repro.runner.probe.scratch import NO_GPU, Scratch
from repro.runner.sources.base import InstalledBase
from repro.runner.uv import Refusal


class LocalBackend:
    def __init__(
        self, home: Home, settings: IndexSettings, stop: Stop, observer: Observer, base: InstalledBase | None = None
    ) -> None:
        self._stop = stop
        self._data = LinkedData(home, observer)
        self._builder = Builder(home, settings, stop, observer, base)
        self._cache, self._uv = self._builder.cache, self._builder.uv
        self._servers: ForkServers[tuple[Layers | Refusal, Lease]] = ForkServers(self.capacity() + 1)
        self._first_use = threading.Lock()
        self._used = False

    def host(self) -> Host:
        return Host(platform=machine.platform_name(), processor=machine.processor_name(), backend="local", device="cpu")

    def target_platform(self) -> None:
        return None

    def card(self) -> None:
        return None

    def base(self) -> InstalledBase | None:
        return self._builder.base

    def capacity(self) -> int:
        return machine.parallel_probes()

    def memory_bytes(self) -> int:
        return machine.allowed_memory()

    def prepare(self, job: Job) -> None:
        with self._environment(job):
            pass

    def run(self, job: Job) -> Evidence:
        return self.run_with(job, NO_GPU)

    def run_with(self, job: Job, variables: Mapping[str, str]) -> Evidence:
        """`variables` say which devices the probe sees."""
        with self._environment(job) as (layers, lease):
            if isinstance(layers, Refusal):
                return layers.evidence
            evidence, changed = self._run_forked(layers, lease, job, variables)
            if evidence is None:
                with scratch_folder() as scratch:
                    lease.probing_in(scratch)
                    evidence = self._run_in(layers, scratch, job, variables)
                changed |= purge_changes(self._cache, self._uv, layers)
            lease.probing_in(None)
        if not changed:
            return evidence
        self._cache.sweep()
        return evidence.with_facts(changed_files=", ".join(sorted(changed)[:10]))

    def close(self) -> None:
        self._servers.close()
        if self._used:
            self._cache.sweep()

    def _run_forked(
        self, layers: Layers, lease: Lease, job: Job, devices: Mapping[str, str]
    ) -> tuple[Evidence | None, set[str]]:
        """No evidence if it needs a plain process; and the installed files that changed meanwhile."""
        python, minor = interpreter_of(layers[0][0]), job.environment.python
        wanted = job.may_fork and preloading(job, self._builder.lay_out(layers, minor, None))
        if not wanted or self._servers.is_futile(wanted):
            return None, set()
        with self._servers.lend(job, wanted, tuple(devices.items()), partial(LocalConnection, self._stop)) as server:
            scratch = server.scratch
            lease.probing_in(Path(scratch.root))
            layout = self._builder.lay_out(layers, minor, Path(scratch.bytecode))
            variables = {**variables_here(job, python, scratch), **devices, **scratch.variables_of(layout)}
            forked = server.run(job, scratch.orders(python, job, variables, {}), wanted, lambda: self._environment(job))
            beneath = (layer for held, _ in server.held if not isinstance(held, Refusal) for layer in held)
            if changed := purge_changes(self._cache, self._uv, dict([*layers, *beneath]).items()):
                server.close()
        return forked.evidence if forked else None, changed

    def _run_in(self, layers: Layers, scratch: Path, job: Job, variables: Mapping[str, str]) -> Evidence:
        layout = self._builder.lay_out(layers, job.environment.python, Path(Scratch(scratch).bytecode))
        variables = {**variables, **Scratch(scratch).variables_of(layout), **self._data.variables(job.script)}
        return run_here(job, interpreter_of(layers[0][0]), replace(layout, scratch=str(scratch)), variables, self._stop)

    @contextmanager
    def _environment(self, job: Job) -> Iterator[tuple[Layers | Refusal, Lease]]:
        with self._first_use:
            if not self._used:
                self._used = True
                check_running_probes(self._cache, self._uv, {})
        lease = self._cache.lease()
        try:
            yield self._builder.get(InstallRequest.of(job), lease), lease
        finally:
            lease.end()
