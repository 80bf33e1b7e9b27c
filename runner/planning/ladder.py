"""The few torch builds that stand in for an unpinned torch, and which of them a host can run."""

import re
import tomllib
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from importlib import resources

from packaging.version import Version

from repro.registry.model import Release, ReleaseList
from repro.runner.host.gpus import FIRST_DRIVERS, Card
from repro.runner.planning.python_choice import has_wheel
from repro.runner.uv import MINORS

_DATA = tomllib.loads((resources.files("repro.runner.planning") / "ladder.toml").read_text(encoding="utf-8"))
RUNGS: tuple[str, ...] = tuple(_DATA["rungs"])
_WITH_SPARES: list[str] = sorted([*RUNGS, *_DATA["spares"]], key=Version)
COMPANIONS: tuple[str, ...] = tuple(_DATA["companions"])
COMPANION_DELAY = timedelta(days=14)
"""How long after torch the companions built for it may appear."""
UNDECLARED: dict[str, list[str]] = _DATA["constraints"]
"""By version of torch, the constraints that it needs and does not declare."""
OWN_TORCH_REMEDY = "Name a build that runs here with --with torch==X, or use one that you have with --base PYTHON."


def rungs_from(torch: ReleaseList, cutoff: datetime) -> list[Release]:
    """The newest rung that is not newer than the cutoff, else the lowest, and then those above it."""
    rungs = [release for version in RUNGS if (release := torch.get(version))]
    old_enough = [number for number, rung in enumerate(rungs) if rung.uploaded and rung.uploaded < cutoff]
    return rungs[max(old_enough, default=0) :]


def is_part_of_torch(package: str) -> bool:
    """Whether it belongs to a torch build: the gigabytes that change only when torch does."""
    return re.fullmatch(r"torch|(pytorch-)?triton|nvidia-(?!ml-py).+|cuda-.+", package) is not None


class Ladder:
    """As one host can use it. What is not known to fail is taken to run, and the kernel check has the last word."""

    def __init__(
        self, platform: str, card: Card | None, torch: ReleaseList | None = None, has_public_builds: bool = True
    ) -> None:
        """Without `torch`, an index is taken to have every build. Those such as 2.5.1+cu118 have other kernels."""
        self._platform = platform
        self._card = card
        self._has_public_builds = has_public_builds
        listed = (torch.get(version) if torch else Release(version=version) for version in _WITH_SPARES)
        self._builds = {build.version: build for build in listed if build}
        self._obstacles = {version: self._obstacle(build) for version, build in self._builds.items()}

    def obstacles(self) -> dict[str, str | None]:
        """For each rung, and each spare that stands in for one, why it cannot run here, if it cannot."""
        used = {*RUNGS, *map(self.stand_in_for, RUNGS)}
        return {version: obstacle for version, obstacle in self._obstacles.items() if version in used}

    def stand_in_for(self, version: str, admits: Callable[[str], bool] = bool) -> str | None:
        """If that build cannot run here, the next above it that can, or else the next below."""
        if not self._obstacles.get(version):
            return None
        usable = list(filter(admits, self._usable()))
        return next((other for other in usable if Version(other) > Version(version)), usable[-1] if usable else None)

    def to_try(self, rungs: Sequence[Release], admits: Callable[[str], bool]) -> list[Release]:
        """Those rungs or their stand-ins. On a GPU the other builds follow, newest first, for the kernel check."""
        upwards = [self.stand_in_for(rung.version, admits) or rung.version for rung in rungs]
        rest = [other for other in self._usable() if admits(other) and Version(other) >= Version(RUNGS[0])]
        versions = [*upwards, *reversed(rest)] if upwards and self._card else upwards
        return [self._builds[version] for version in dict.fromkeys(versions)]

    def refusal_of(self, version: str) -> str | None:
        """Why an environment with exactly that torch is not worth downloading, and the remedy."""
        if not (obstacle := self._obstacles.get(version)):
            return None
        other = self.stand_in_for(version)
        remedy = OWN_TORCH_REMEDY.replace("==X", f"=={other}") if other else f"Nor can any rung. {OWN_TORCH_REMEDY}"
        return f"torch {version} cannot run here: {obstacle}. {remedy}"

    def _usable(self) -> list[str]:
        return [version for version, obstacle in self._obstacles.items() if not obstacle]

    def _obstacle(self, build: Release) -> str | None:
        if build.wheel_tags and not any(has_wheel(build, minor, self._platform) for minor in MINORS):
            return f"it has no wheel for {self._platform}"
        card, kind = self._card, "-".join(self._platform.split("-")[:2])
        if card is None or not self._has_public_builds or kind not in _DATA["builds"]:
            return None
        if (known := _DATA["builds"][kind].get(build.version)) is None:
            return f"its build for {kind} has no CUDA"
        if not any(map(card.runs_kernels_for, known["kernels"])):
            return f"it has no kernels for {card.model} (compute capability {card.capability})"
        if card.newest_cuda < (needed := Version(known["cuda"]).major):
            return f"its CUDA {known['cuda']} needs driver {FIRST_DRIVERS[needed]} or later, and this is {card.driver}"
        return None
