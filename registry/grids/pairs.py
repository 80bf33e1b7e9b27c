"""What the grids say of a set of versions, and of advice to change one of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.grids.grid import Grid, GridCell, Pair
from repro.registry.util.names import public_version, same_release

Versions = Mapping[str, str]


@dataclass(frozen=True)
class PairStanding:
    grid: Grid
    stated: Pair
    pair: Pair
    """The grid's own releases, which may be other patches of the same minor versions."""

    @property
    def cell(self) -> GridCell:
        return self.grid.cells[self.pair]

    @property
    def is_exact(self) -> bool:
        return all(map(same_release, self.stated, self.pair))

    def nearest_working(self) -> dict[str, str]:
        """For each of the two, the nearest release that works with the other. Any upgrade comes before a downgrade."""
        nearest = {}
        for package, ours, theirs in zip(self.grid.packages, self.pair, reversed(self.pair), strict=True):
            line = self.grid.line(self.grid.other(package), theirs)
            usable = (release.version for release in self.grid.releases[package] if not release.yanked)
            if working := [version for version in usable if line[version].state.passes]:
                nearest[package] = next((v for v in working if Version(v) > Version(ours)), working[-1])
        return nearest


@dataclass(frozen=True)
class PairChange:
    """A pair that an upgrade moves."""

    before: PairStanding | None
    """None if the old environment lacks one of the two, or the grid lacks its minor version."""
    after: PairStanding

    @property
    def is_newly_failing(self) -> bool:
        return self.after.cell.state.affected and not (self.before and self.before.cell.state.affected)

    @property
    def is_fixed(self) -> bool:
        return self.after.cell.state.passes and bool(self.before and self.before.cell.state.affected)


def standing_of(grid: Grid, versions: Versions) -> PairStanding | None:
    """None if one of the two is not there, or is outside the grid."""
    row, column = (grid.stand_in(package, versions.get(package)) for package in grid.packages)
    return PairStanding(grid, grid.pair(versions), (row, column)) if row and column else None


def pair_changes(grids: Iterable[Grid], before: Versions, after: Versions) -> Iterator[PairChange]:
    for grid in grids:
        moves = not all(same_release(before.get(package), after.get(package)) for package in grid.packages)
        if moves and (standing := standing_of(grid, after)):
            yield PairChange(standing_of(grid, before), standing)


def newly_failing(grids: Iterable[Grid], before: Versions, after: Versions) -> list[PairChange]:
    return [change for change in pair_changes(grids, before, after) if change.is_newly_failing]


def within_working_regions(requirement: str, versions: Versions, grids: Sequence[Grid]) -> str | None:
    """The requirement, less the minor versions that fail beside `versions`. None if that leaves none of the grids'."""
    wanted = Requirement(requirement)
    failing, admitted = set(), set()
    for grid in (grid for grid in grids if wanted.name in grid.packages):
        other = grid.other(wanted.name)
        if theirs := grid.stand_in(other, versions.get(other)):
            for version, cell in grid.line(other, theirs).items():
                if _admits_minor(wanted.specifier, minor := _minor(version)):
                    admitted.add(minor)
                    failing |= {minor} if cell.state.affected else set()
    if not failing:
        return requirement
    if not (kept := sorted(admitted - failing)):
        return None
    clauses = [f">={_text(kept[0])}"] if min(failing) < kept[0] else []
    clauses += [f"!={_text(minor)}.*" for minor in sorted(failing) if kept[0] < minor < kept[-1]]
    clauses += [f"<{_text(min(above))}"] if (above := [minor for minor in failing if minor > kept[-1]]) else []
    replaced = {clause[0] for clause in clauses} - {"!"}
    own = [str(clause) for clause in wanted.specifier if clause.operator[0] not in replaced]
    return wanted.name + ",".join(sorted([*own, *clauses], key=lambda clause: ">=~!<".index(clause[0])))


def _minor(version: str) -> tuple[int, int]:
    return Version(version).major, Version(version).minor


def _text(minor: tuple[int, int]) -> str:
    return f"{minor[0]}.{minor[1]}"


def _admits_minor(specifier: SpecifierSet, minor: tuple[int, int]) -> bool:
    bounds = filter(None, (public_version(clause.version) for clause in specifier))
    patches = [f"{_text(minor)}.0", f"{_text(minor)}.999", *(str(v) for v in bounds if _minor(str(v)) == minor)]
    return any(specifier.contains(patch) for patch in patches)
