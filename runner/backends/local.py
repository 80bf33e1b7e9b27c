"""Probes as plain processes on this machine. It keeps honest scripts from spoiling each other; it is no sandbox."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from repro.registry.filesystem import Home
from repro.registry.model.evidence import Ending, Evidence
from repro.registry.model.key import Host
from repro.runner.backends.interface import install_request
from repro.runner.environments.builder import Builder, Layers
from repro.runner.environments.bytecode import link_bytecode
from repro.runner.environments.cache import EnvironmentCache
from repro.runner.environments.disk import Disk
from repro.runner.environments.integrity import check_running_probes, purge_changes
from repro.runner.environments.leases import Lease
from repro.runner.environments.manifest import interpreter_of
from repro.runner.events import Observer
from repro.runner.host import machine
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.probe.job import Job
from repro.runner.probe.local_run import run_here, scratch_folder
from repro.runner.probe.report import Layout
from repro.runner.uv.command import Uv
from repro.runner.uv.failure import Refusal
from repro.runner.uv.pythons import Pythons


class LocalBackend:
    def __init__(self, home: Home, settings: IndexSettings, stop: Stop, observer: Observer) -> None:
        self._stop = stop
        self._uv = Uv(settings, home.uv_cache, stop)
        self._cache = EnvironmentCache(home.cache)
        self._pythons = Pythons(self._uv, stop)
        self._builder = Builder(Disk(self._cache, home.uv_cache, home.owns_uv_cache), self._uv, stop, observer)
        self._refusals: dict[str, Refusal] = {}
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
        return self.run_with(job, {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""})

    def run_with(self, job: Job, variables: Mapping[str, str]) -> Evidence:
        """`variables` say which devices the probe sees."""
        with self._environment(job) as (layers, lease):
            if isinstance(layers, Refusal):
                return Evidence(ending=Ending.NOT_RUN, output=layers.summary)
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
        folder, manifest = layers[0]
        stdlib = self._pythons.get(job.environment.python).stdlib
        site_packages = folder / manifest.site_packages
        # Two builds of one version, from two indexes, must not take turns in one folder.
        lasting = self._cache.bytecode / self._uv.settings.digest[:8]
        link_bytecode(scratch / "bytecode", lasting, site_packages, manifest, stdlib)
        layout = Layout(str(scratch), str(site_packages), str(folder), stdlib, manifest.modules)
        variables = {**variables, "VIRTUAL_ENV": str(folder), "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
        return run_here(job, interpreter_of(folder), layout, variables, self._stop)

    @contextmanager
    def _environment(self, job: Job) -> Iterator[tuple[Layers | Refusal, Lease]]:
        with self._first_use:
            if not self._used:
                self._used = True
                check_running_probes(self._cache, self._uv, {})
        key = job.environment.digest
        lease = self._cache.lease()
        try:
            python = self._pythons.get(job.environment.python)
            layers = self._refusals.get(key) or self._builder.get(install_request(job), python, lease)
            if isinstance(layers, Refusal):
                self._refusals[key] = layers
            yield layers, lease
        finally:
            lease.end()
