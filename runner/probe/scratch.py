"""The throwaway folder and the environment variables that a probe runs with."""

import base64
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import PurePath, PurePosixPath

from repro.runner.probe.hub import OFFLINE, hub_for
from repro.runner.probe.job import Job
from repro.runner.probe.orders import Orders
from repro.runner.probe.report import MAX_REPORT_BYTES, Layout, Written
from repro.runner.uv import NETWORK_VARIABLES

# Which of the libraries' kernels are safe on this host's processor, and where those libraries are.
PROCESSOR_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
HOST_VARIABLES = (*PROCESSOR_VARIABLES, "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
_FIXED = {
    "LANG": "C.UTF-8",
    "USER": "probe",
    "PYTHONUNBUFFERED": "1",
    "PYTHONIOENCODING": "utf-8",
    "PYTHONNOUSERSITE": "1",
    "NO_COLOR": "1",
    "MPLBACKEND": "agg",
    # Threads that spin while they wait would starve the probe next door.
    "OMP_WAIT_POLICY": "PASSIVE",
    # A search runs a script dozens of times; none of those belongs in anyone's experiment log.
    "WANDB_MODE": "disabled",
    "COMET_MODE": "DISABLED",
    "NEPTUNE_MODE": "debug",
    "CLEARML_OFFLINE_MODE": "1",
    "SWANLAB_MODE": "disabled",
    "DISABLE_MLFLOW_INTEGRATION": "TRUE",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
_PLUGIN = "_repro_pytest_plugin"


def own_source(name: str) -> bytes:
    """Of one of the programs in this package that run inside a probe."""
    return (resources.files("repro.runner.probe") / name).read_bytes()


@dataclass(frozen=True)
class Scratch:
    """Names things as the probe sees them, which may be inside a container."""

    root: PurePath

    @property
    def work(self) -> PurePath:
        return self.root / "work"

    @property
    def report(self) -> PurePath:
        return self.root / "report.json"

    @property
    def artifact(self) -> PurePath:
        return self.root / "artifact"

    @property
    def tests(self) -> PurePath:
        return self.root / "tests.jsonl"

    @property
    def gpu_use(self) -> PurePath:
        return self.root / "gpu-use"

    @property
    def bytecode(self) -> PurePath:
        return self.root / "bytecode"

    @property
    def folders(self) -> list[PurePath]:
        return [self.root / name for name in ("work", "home", "tmp", "hook")]

    def files(self, job: Job) -> dict[PurePath, bytes]:
        beside = {self.work.joinpath(*PurePosixPath(path).parts): content for path, content in job.script.files.items()}
        plugin = {self.work / f"{_PLUGIN}.py": own_source("pytest_plugin.py")} if job.script.runs_tests else {}
        return (
            beside
            | plugin
            | {
                self.work / job.script.filename: job.script.encoded(),
                self.root / "hook/sitecustomize.py": own_source("hook.py"),
            }
        )

    def command(self, python: PurePath, job: Job) -> list[str]:
        return [str(python), str(self.work / job.script.filename), *job.arguments]

    def variables(self, job: Job) -> dict[str, str]:
        """All but PATH, the device, and what `inherited` passes on from the host."""
        return {
            **_FIXED,
            **({} if job.access.network else OFFLINE),
            **dict.fromkeys(("HOME", "USERPROFILE"), str(self.root / "home")),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.root / "tmp")),
            **({"PYTHONHASHSEED": "0"} if job.measure == "output" else {}),  # Sets then print in one order.
            **job.variables,
            **({"PYTEST_PLUGINS": _PLUGIN, "REPRO_TESTS": str(self.tests)} if job.script.runs_tests else {}),
            **({"REPRO_GPU_USE": str(self.gpu_use)} if job.on_gpu else {}),
            "PYTHONPATH": str(self.root / "hook"),
            "REPRO_REPORT": str(self.report),
            "REPRO_ARTIFACT": str(self.artifact),
        }

    def variables_of(self, layout: Layout) -> dict[str, str]:
        """For an environment that repro built."""
        return {"VIRTUAL_ENV": layout.prefix, "PYTHONPYCACHEPREFIX": str(self.bytecode)}

    def orders(
        self, python: PurePath, job: Job, variables: Mapping[str, str], more_files: Mapping[PurePath, bytes]
    ) -> Orders:
        """For a process that lays the folder out itself. `variables` are all that the probe gets."""
        files = {**self.files(job), **more_files}
        return {
            "command": self.command(python, job),
            "scratch": str(self.root),
            "folder": str(self.work),
            "folders": list(map(str, self.folders)),
            "files": {str(path): base64.b64encode(content).decode() for path, content in files.items()},
            "variables": dict(variables),
            "wanted": {name: str(getattr(self, name)) for name in Written._fields},
            "max_bytes": MAX_REPORT_BYTES,
            **job.supervision,
        }


def inherited(job: Job) -> dict[str, str]:
    names: Iterable[str] = (*HOST_VARIABLES, *(NETWORK_VARIABLES if job.access.network else ()))
    hub = found.variables() if (found := hub_for(job)) else {}
    return {name: os.environ[name] for name in names if name in os.environ} | hub
