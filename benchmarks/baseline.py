"""What a careful person does without repro: `uv run` as of each release's day, the same symptom check, a plain loop."""

import os
import re
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from uv import find_uv_bin

from repro.registry.case import Case
from repro.registry.model import Release
from repro.runner.planning import is_part_of_torch


@dataclass
class Baseline:
    """Keeps one torch build at a time, to fit the disk. Clearing and downloading cost it nothing."""

    folder: Path
    repeats: int
    runs: int = 0
    _totals: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    _seen: set[str] = field(default_factory=set)
    _torch: set[str] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        """The median of the repeats' totals."""
        return statistics.median(self._totals.values())

    def probe(self, cases: Sequence[Case], release: Release) -> list[str]:
        """Each repeat starts without an environment. They come release by release, so torch is fetched only once."""
        pins = set().union(*(self._pins(case, release) for case in cases))
        self._keep_only_torch_of(pins)
        self._download(pins - self._seen | self._torch)
        self._seen |= pins
        self.runs += len(cases)
        for repeat in range(self.repeats):
            self._forget_environments()
            began = time.monotonic()
            outcomes = [self._run(case, release) for case in cases]
            self._totals[repeat] += time.monotonic() - began
        return outcomes

    def find_fix(self, case: Case, releases: Sequence[Release]) -> str:
        """The first passing release. The first of `releases` is the reported one, so it is known to have the bug."""
        candidates = list(releases)
        if self.probe([case], candidates[-1]) != ["pass"]:
            raise RuntimeError("The newest release does not pass.")
        while len(candidates) > 2:
            middle = len(candidates) // 2
            match self.probe([case], candidates[middle])[0]:
                case "bug":
                    candidates = candidates[middle:]
                case "pass":
                    candidates = candidates[: middle + 1]
                case _:
                    del candidates[middle]
        return candidates[-1].version

    def _run(self, case: Case, release: Release) -> str:
        # `python script.py`, because given the script itself uv would keep its first environment for every date.
        withs = [f"--with={requirement}" for requirement in _requirements(case, release)]
        began = time.monotonic()
        done = self._uv("run", "--no-project", "--python=3.11", _cutoff(release), *withs, "python", case.path)
        shown = (re.search(f"(?m)^[\\w.]*{s.raises}: .*(?:{s.match})", done.stderr) for s in case.table.symptoms)
        outcome = {0: "pass", 125: "unavailable"}.get(done.returncode) or ("bug" if any(shown) else "other-error")
        print(f"  baseline {case.id} {release.version}: {outcome} ({time.monotonic() - began:.1f} s)", flush=True)
        return outcome

    def _pins(self, case: Case, release: Release) -> set[str]:
        asked = self.folder / "asked.in"
        asked.write_text("\n".join(_requirements(case, release)))
        command = ("pip", "compile", asked, "--python-version=3.11", "--no-annotate", "--no-header", _cutoff(release))
        return set(self._uv(*command, cache="planning-cache").stdout.split())

    def _keep_only_torch_of(self, pins: set[str]) -> None:
        torch = {pin for pin in pins if is_part_of_torch(pin.partition("==")[0])}
        if stale := self._torch - torch:
            self._forget_environments()
            self._uv("cache", "clean", *(pin.partition("==")[0] for pin in stale)).check_returncode()
        self._torch = torch

    def _download(self, pins: set[str]) -> None:
        if pins:
            target = self.folder / "downloaded"
            self._uv("pip", "install", "--no-deps", "--python=3.11", f"--target={target}", *pins).check_returncode()
            shutil.rmtree(target)
        os.sync()

    def _forget_environments(self) -> None:
        """uv keeps each `--with` environment, bytecode and all, among its unpacked wheels."""
        for marker in list(self.folder.glob("cache/archive-v*/*/pyvenv.cfg")):
            shutil.rmtree(marker.parent)
        for links in self.folder.glob("cache/environments-v*"):
            shutil.rmtree(links)
        os.sync()

    def _uv(self, *arguments: str | Path, cache: str = "cache") -> subprocess.CompletedProcess[str]:
        variables = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
        variables |= {"UV_CACHE_DIR": str(self.folder / cache), "UV_LINK_MODE": "hardlink"}
        command = [find_uv_bin(), *arguments]
        return subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True, check=False)


def _requirements(case: Case, release: Release) -> tuple[str, ...]:
    return case.recipe().holding({case.package: release.version}).requirements


def _cutoff(release: Release) -> str:
    return f"--exclude-newer={release.cutoff:%Y-%m-%dT%H:%M:%SZ}"
