"""Probes on an interpreter that the user already has. Nothing is installed, and no bytecode is written there."""

import sysconfig
from collections.abc import Mapping
from pathlib import Path

from repro.registry.model import Evidence, Host
from repro.runner.backends.gpu import GpuBackend
from repro.runner.backends.interface import Backend
from repro.runner.host.process import Stop
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import LinkedData
from repro.runner.probe.local_run import run_here, scratch_folder
from repro.runner.probe.report import Layout
from repro.runner.probe.scratch import NO_GPU
from repro.runner.sources.base import InstalledBase


def open_existing(interpreter: Path, local: Backend, data: LinkedData, stop: Stop) -> Backend:
    """`local` is the session's backend, which must be on this machine. Its cards are shared in the same way."""
    existing = ExistingBackend(interpreter, local, data, stop)
    if isinstance(local, GpuBackend):
        return local.around(existing, lambda job, card: existing.run_with(job, card.variables))
    return existing


class ExistingBackend:
    def __init__(self, interpreter: Path, local: Backend, data: LinkedData, stop: Stop) -> None:
        self._interpreter = interpreter
        self._local = local
        self._data = data
        self._stop = stop

    def host(self) -> Host:
        return self._local.host()

    def target_platform(self) -> None:
        return None

    def card(self) -> None:
        return None

    def base(self) -> InstalledBase | None:
        return None

    def capacity(self) -> int:
        return 1

    def memory_bytes(self) -> int:
        return self._local.memory_bytes()

    def prepare(self, job: Job) -> None:
        """It is ready."""

    def run(self, job: Job) -> Evidence:
        return self.run_with(job, NO_GPU)

    def run_with(self, job: Job, devices: Mapping[str, str]) -> Evidence:
        prefix = self._interpreter.parent.parent
        packages = next(prefix.glob("lib/*/site-packages"), None) if (prefix / "pyvenv.cfg").exists() else None
        with scratch_folder() as scratch:
            layout = Layout(str(scratch), str(packages or ""), str(prefix) if packages else "", "", {})
            variables = {**self._variables(), **devices, **self._data.variables(job.script)}
            return run_here(job, self._interpreter, layout, variables, self._stop)

    def close(self) -> None:
        """It holds nothing."""

    def _variables(self) -> Mapping[str, str]:
        # What `pip install --user` put there is part of this environment, although the probe's home is elsewhere.
        return {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONNOUSERSITE": "",
            "PYTHONUSERBASE": sysconfig.get_config_var("userbase"),
        }
