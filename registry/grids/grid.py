"""A grid as people read it: a state for each pair of releases, and what that rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from packaging.version import Version

from repro.registry.grids.workload import Workload
from repro.registry.model import Device, Environment, Raised, Release
from repro.registry.util.names import public_version
from repro.registry.verdict import State

Pair = tuple[str, str]
"""A release of each of the workload's packages, in their order."""
Knowledge = Literal["measured", "inferred", "read", "declared", "unknown"]


@dataclass(frozen=True)
class GridCell:
    state: State = State.NOT_RUN
    """`bug` where the workload fails. A cell that was read is `inferred-bug`, and a refused one is `unavailable`."""
    knowledge: Knowledge = "unknown"
    error: str = ""
    """Why it fails, is refused, or cannot be told."""
    environment: Environment | None = None
    measured: datetime | None = None
    first_error: str = ""
    """Where it passes only beside the other packages of another day: what went wrong at the first try."""

    @property
    def was_decided_by_a_run(self) -> bool:
        return self.state in (State.PASS, State.BUG)

    @property
    def is_ruled_out(self) -> bool:
        return self.state.affected or self.knowledge == "declared"


@dataclass(frozen=True)
class FailingRegion:
    """The cells that fail with one error, or at which the workload cannot tell for one reason."""

    error: str
    fails: bool
    pairs: tuple[Pair, ...]
    measured: int
    missing_name: str | None = None
    """Set where the region was read from the releases."""
    raised: Raised | None = None
    """As one run met it."""

    def releases(self, side: int) -> list[str]:
        return sorted({pair[side] for pair in self.pairs}, key=Version)

    def spans(self, pair: Pair) -> bool:
        """Whether the pair lies in the smallest rectangle around the region."""
        sides = zip(map(self.releases, (0, 1)), pair, strict=True)
        return all(Version(ours[0]) <= Version(version) <= Version(ours[-1]) for ours, version in sides)


@dataclass(frozen=True)
class Grid:
    workload: Workload
    device: Device
    releases: Mapping[str, Sequence[Release]]
    """For each of the two packages, oldest first. Empty until the grid is first run."""
    cells: Mapping[Pair, GridCell]
    regions: Sequence[FailingRegion]
    """The largest first."""

    @property
    def packages(self) -> tuple[str, str]:
        return self.workload.packages

    @property
    def last_measured(self) -> datetime | None:
        return max((cell.measured for cell in self.cells.values() if cell.measured), default=None)

    def versions(self, package: str) -> list[str]:
        return [release.version for release in self.releases[package]]

    def other(self, package: str) -> str:
        return self.packages[package == self.packages[0]]

    def pair(self, versions: Mapping[str, str]) -> Pair:
        return versions[self.packages[0]], versions[self.packages[1]]

    def line(self, package: str, version: str) -> dict[str, GridCell]:
        """One release beside each release of the other package."""
        other = self.other(package)
        return {theirs: self.cells[self.pair({package: version, other: theirs})] for theirs in self.versions(other)}

    def stand_in(self, package: str, stated: str | None) -> str | None:
        """That release if the grid has it, or else the nearest patch of its minor version."""
        if (version := public_version(stated)) is None:
            return None
        patches = self._patches.get((package, version.major, version.minor), {})
        return next((text for ours, text in patches.items() if ours >= version), next(reversed(patches.values()), None))

    @cached_property
    def _patches(self) -> dict[tuple[str, int, int], dict[Version, str]]:
        """By package and minor version, since a search for versions to install asks thousands of times."""
        found: dict[tuple[str, int, int], dict[Version, str]] = {}
        for package in self.packages:
            for text in self.versions(package):
                version = Version(text)
                found.setdefault((package, version.major, version.minor), {})[version] = text
        return found
