"""The few torch builds that stand in for an unpinned torch."""

import re
import tomllib
from datetime import datetime, timedelta
from importlib import resources

from repro.registry.model import Release, ReleaseList

_DATA = tomllib.loads((resources.files("repro.runner.planning") / "ladder.toml").read_text(encoding="utf-8"))
RUNGS: tuple[str, ...] = tuple(_DATA["rungs"])
COMPANIONS: tuple[str, ...] = tuple(_DATA["companions"])
COMPANION_DELAY = timedelta(days=14)
"""How long after torch the companions built for it may appear."""


def rungs_from(torch: ReleaseList, cutoff: datetime) -> list[Release]:
    """The newest rung that is not newer than the cutoff, else the lowest, and then those above it."""
    rungs = [release for version in RUNGS if (release := torch.get(version))]
    old_enough = [number for number, rung in enumerate(rungs) if rung.uploaded and rung.uploaded < cutoff]
    return rungs[max(old_enough, default=0) :]


def is_part_of_torch(package: str) -> bool:
    """Whether it belongs to a torch build: the gigabytes that change only when torch does."""
    return re.fullmatch(r"torch|(pytorch-)?triton|nvidia-(?!ml-py).+|cuda-.+", package) is not None
