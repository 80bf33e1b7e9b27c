"""Which releases to read, and from which of their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from packaging.version import Version

from repro.registry.api.package import PackageApi
from repro.registry.errors import InputError
from repro.registry.model import Release
from repro.registry.util import MIB, parse_version

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage  # Slow to import.

NEWEST_READ = 150
"""Of a package that is read for the first time, unless an older release is asked for."""


@dataclass(frozen=True)
class Wanted:
    """The releases from `first` to `last`. Where one is not given, what was read before reaches far enough."""

    first: str | None = None
    last: str | None = None
    newest: bool = False
    """Up to the newest, and any that came out since on an older line."""

    def __post_init__(self) -> None:
        versions = [parse_version(version) for version in (self.first, self.last) if version]
        if versions != sorted(versions):
            raise InputError(f"--from {self.first} is newer than --to {self.last}.", "Swap them.")

    def is_read(self, package: PackageApi) -> bool:
        named = filter(None, (self.first, self.last))
        return bool(package.releases) and not (self.newest or package.is_unfinished) and all(map(package.spans, named))


def runs_to_read(package: PackageApi, releases: Sequence[Release], wanted: Wanted) -> list[list[Release]]:
    """Each run leads away from what was read, so that stopping anywhere leaves no gap that could misplace a change."""
    finals = [release for release in releases if release.is_final and not Version(release.version).local]
    read = [Version(version) for version in package.releases]
    named = [Version(Version(version).public) for version in (wanted.first, wanted.last) if version]
    if not read:
        finals = [release for release in finals if not wanted.last or Version(release.version) <= named[-1]]
        since = [release for release in finals if Version(release.version) >= named[0]] if wanted.first else None
        return [run[::-1] for run in [finals[-NEWEST_READ:] if since is None else since] if run]
    if package.is_unfinished and not wanted.first:
        named += [Version(release.version) for release in finals[-NEWEST_READ:][:1]]
    lowest, highest = min([*read, *named]), max([*read, *named])
    within = [
        item
        for item in finals
        if lowest <= Version(item.version) and (wanted.newest or Version(item.version) <= highest)
    ]
    runs = [list(run) for is_read, run in groupby(within, lambda item: item.version in package.releases) if not is_read]
    return [run[::-1] if Version(run[0].version) < min(read) else run for run in runs]


def file_to_read(files: Sequence["DistributionPackage"]) -> "DistributionPackage":
    """A wheel for any platform, else the one for the commonest, else any wheel, else the source archive."""

    def preference(file: "DistributionPackage") -> tuple[bool, ...]:
        name = file.filename
        is_linux = "linux" in name and "x86_64" in name
        is_cpython = "-cp3" in name and "t-" not in name.partition("-cp3")[2]
        return (
            file.package_type == "wheel",
            "py2-" not in name,
            "-none-any" in name,
            is_linux,
            "musl" not in name,
            is_cpython,
        )

    return max(files, key=preference)


def download_size(runs: Sequence[Sequence[Release]], files: Mapping[Release, Sequence["DistributionPackage"]]) -> int:
    """Of the whole files, with a guess for those whose size the index does not state."""
    return sum(file_to_read(files[release]).size or MIB for run in runs for release in run)
