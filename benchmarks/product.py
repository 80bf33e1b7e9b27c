"""repro's side of the benchmark, run as a user runs it."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repro.registry.case import Case
from repro.registry.model import Release
from repro.runner.experiment import ProbeOptions, experiment_for
from repro.runner.measure import ReleaseAxis, Sampler
from repro.runner.session import Session, Settings

REPRO = str(Path(sys.executable).with_name("repro"))


@dataclass
class Timed:
    seconds: float = 0
    boundary_seconds: float = 0
    """Until the fix was first shown."""
    answer: Any = None


@dataclass(frozen=True)
class Product:
    folder: Path
    uv_cache: Path

    def forget(self) -> None:
        """All but the downloads: results, plans, environments and bytecode."""
        shutil.rmtree(self.folder / "home", ignore_errors=True)
        os.sync()

    def run(self, *arguments: str) -> Timed:
        timed, began = Timed(), time.monotonic()
        everything = os.environ | self._variables()
        with (
            (self.folder / "answer").open("w") as answer,
            subprocess.Popen(
                [REPRO, *arguments], env=everything, stdout=answer, stderr=subprocess.PIPE, text=True
            ) as run,
        ):
            for line in run.stderr or ():
                if " s)" in line:
                    print(f"  {time.monotonic() - began:5.1f} {line[:110].strip()}", flush=True)
                if "fixed in" in line and not timed.boundary_seconds:
                    timed.boundary_seconds = time.monotonic() - began
        timed.seconds = time.monotonic() - began
        if run.returncode:
            raise RuntimeError(f"repro {' '.join(arguments)} exited {run.returncode}.")
        timed.answer = json.loads((self.folder / "answer").read_text()) if "--json" in arguments else None
        return timed

    def medians(self, repeats: int, *arguments: str) -> Timed:
        """Of runs that each start with nothing but the downloads. The answer is the last one's."""
        runs = []
        for _ in range(repeats):
            self.forget()
            runs.append(self.run(*arguments))
        seconds, shown = zip(*((run.seconds, run.boundary_seconds) for run in runs), strict=True)
        return Timed(statistics.median(seconds), statistics.median(shown), runs[-1].answer)

    def median_seconds(self, *arguments: str) -> float:
        return statistics.median(self.run(*arguments).seconds for _ in range(9))

    def overheads(self, case: Case, releases: Sequence[Release]) -> tuple[float, float]:
        """Median seconds per probe beyond the script itself: with a new plan and environment, and in an old one."""
        self.forget()
        os.environ.update(self._variables())
        firsts, repeats = [], []
        with Session(Settings(jobs=1, fresh=True)) as session:
            experiment = experiment_for(case, ProbeOptions(), session.backend)
            sampler = Sampler(session.prober, ReleaseAxis(session.planner, case.package, releases), experiment)
            for release in releases:
                for runs, costs in enumerate((firsts, repeats), 1):
                    began = time.monotonic()
                    newest = sampler.read(release.version, runs).attempts[0]
                    costs.append(time.monotonic() - began - newest.evidence.seconds)
        return statistics.median(firsts), statistics.median(repeats)

    def _variables(self) -> dict[str, str]:
        return {"REPRO_HOME": str(self.folder / "home"), "UV_CACHE_DIR": str(self.uv_cache)}
