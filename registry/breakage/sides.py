"""From the versions that two environments state to releases that were read."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from repro.registry.api.library import ApiHistory, likely_package
from repro.registry.api.package import PackageApi
from repro.registry.util.names import public_version, same_release

Versions = Mapping[str, str]
"""By canonical package name. Any text that is no version means that the package is there, but not known at which."""


@dataclass(frozen=True)
class Gap:
    """A package that moves, and against which the code could not be checked."""

    package: str
    why: str
    to_read: tuple[str, ...] = ()
    """The releases that would close it, oldest first. Empty if reading cannot."""
    optional: bool = False
    """Nothing of the package was ever read, so it is not among those that the check answers for."""


@dataclass(frozen=True)
class ReadSides:
    before: Versions
    after: Versions
    """Only packages that were read. Where their stated release was not, the nearest stands in."""
    stood_in: Set[str]
    gaps: Sequence[Gap]

    @property
    def as_stated(self) -> Versions:
        """Those of `after` for which no other release stands in."""
        return {name: version for name, version in self.after.items() if name not in self.stood_in}

    @property
    def moving(self) -> list[str]:
        return [name for name, version in self.after.items() if self.before.get(name, version) != version]


def read_sides(history: ApiHistory, before: Versions, after: Versions, imported: Iterable[str] = ()) -> ReadSides:
    """`imported` are the top-level modules that the project imports."""
    known = {package.name: package for package in history.packages()}
    exact = [{name: side[name] for name in known if public_version(side.get(name))} for side in (before, after)]
    old, new = ({name: known[name].around(version)[-1] for name, version in side.items()} for side in exact)
    stood_in = {name for side in exact for name, version in side.items() if not known[name].covers(version)}
    wanted = set(map(likely_package, imported))
    moving = (name for name in sorted(before.keys() & after.keys()) if not same_release(before[name], after[name]))
    gaps = (
        _gap(history.package(name), before[name], after[name]) for name in moving if name in known or name in wanted
    )
    return ReadSides(old, new, stood_in, list(filter(None, gaps)))


def as_read(history: ApiHistory, versions: Versions) -> Versions:
    """Only the releases that were read themselves, since a stand-in may lie on the far side of a removal."""
    stated = ((history.package(name), version) for name, version in versions.items() if public_version(version))
    return {package.name: package.around(version)[0] for package, version in stated if package.covers(version)}


def any_moves(packages: Iterable[str], before: Versions, after: Versions) -> bool:
    return not all(same_release(before.get(name), after.get(name)) for name in packages)


def _gap(package: PackageApi, *stated: str) -> Gap | None:
    is_optional = not package.versions
    versions = sorted(filter(None, map(public_version, stated)))
    if len(versions) < len(stated):
        return Gap(package.name, "no exact version of it is stated", optional=is_optional)
    if not (lacking := [version for version in versions if not package.covers(str(version))]):
        return None
    if early := [version for version in lacking if version.is_prerelease]:
        return Gap(package.name, f"{early[0]} is no final release", optional=is_optional)
    why = f"{' and '.join(map(str, lacking))} {'was' if len(lacking) == 1 else 'were'} not read"
    return Gap(package.name, why, tuple(map(str, versions)), is_optional)
