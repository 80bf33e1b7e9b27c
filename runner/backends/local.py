"""Probes as plain processes on this machine. It keeps honest scripts from spoiling each other; it is no sandbox."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from repro.registry.filesystem import Home
from repro.registry.model import Evidence, Host
from repro.runner.environments.builder import Builder, InstallRequest, Layers
from repro.runner.environments.integrity import check_running_probes, purge_changes
from repro.runner.environments.leases import Lease
from repro.runner.environments.manifest import interpreter_of
from repro.runner.events import Observer
from repro.runner.host import machine
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import LinkedData
from repro.runner.probe.local_run import run_here, scratch_folder
from repro.runner.probe.scratch import NO_GPU
from repro.runner.uv import Refusal


class LocalBackend:
    def __init__(self, home: Home, settings: IndexSettings, stop: Stop, observer: Observer) -> None:
        self._stop = stop
        self._data = LinkedData(home, observer)
        self._builder = Builder(home, settings, stop, observer)
        self._cache, self._uv = self._builder.cache, self._builder.uv
        self._first_use = threading.Lock()
        self._used = False

    def host(self) -> Host:
        return Host(platform=machine.platform_name(), processor=machine.processor_name(), backend="local", device="cpu")

    def target_platform(self) -> None:
        return None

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
            with scratch_folder() as scratch:
                lease.probing_in(scratch)
                evidence = self._run_in(layers, scratch, job, variables)
            changed = purge_changes(self._cache, self._uv, layers)
            lease.probing_in(None)
        if not changed:
            return evidence
        self._cache.sweep()
        return evidence.with_facts(changed_files=", ".join(sorted(changed)[:10]))

    def close(self) -> None:
        if self._used:
            self._cache.sweep()

    def _run_in(self, layers: Layers, scratch: Path, job: Job, variables: Mapping[str, str]) -> Evidence:
        layout = self._builder.lay_out(layers, job.environment.python, scratch / "bytecode")
        variables = {**variables, "VIRTUAL_ENV": layout.prefix, "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
        variables |= self._data.variables(job.script)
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
