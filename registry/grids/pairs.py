"""What the grids say of a set of versions, and of advice to change one of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.breakage.sides import Versions, any_moves
from repro.registry.grids.grid import Grid, GridCell, Pair
from repro.registry.util.names import public_version, same_release


@dataclass(frozen=True)
class PairStanding:
    grid: Grid
    stated: Pair
    pair: Pair
    """The grid's own releases, which may be other patches of the same minor versions, or the oldest of `around`."""
    around: tuple[Pair, ...] = ()
    """Where the grid skips a stated minor version: the pairs on both sides of it, which all pass or all fail."""

    @property
    def cell(self) -> GridCell:
        return self.grid.cells[self.pair]

    @property
    def is_exact(self) -> bool:
        return all(map(same_release, self.stated, self.pair))

    @property
    def refusing_patch(self) -> str | None:
        """The grid's release that refuses the pair, if it is another patch than the stated one."""
        sides = zip(self.grid.packages, self.stated, self.pair, strict=True)
        others = {package: ours for package, stated, ours in sides if not same_release(stated, ours)}
        refuser = refuser_of(self.cell)
        return f"{refuser} {others[refuser]}" if refuser in others else None

    def nearest_working(self, versions: Versions | None = None, grids: Sequence[Grid] = ()) -> dict[str, str]:
        """For each of the two, the nearest release that works with the other. Any upgrade comes before a downgrade.

        None of `grids` may bar it beside the rest of `versions`.
        """
        stated, nearest = {**(versions or {}), **dict(zip(self.grid.packages, self.stated, strict=True))}, {}
        for package, ours in zip(self.grid.packages, self.pair, strict=True):
            barred = set().union(*(_barred_minors(grid, package, stated) for grid in grids))
            line = _cells_beside(self.grid, package, stated)
            usable = (release.version for release in self.grid.releases[package] if not release.yanked)
            working = [v for v in usable if all(cell.state.passes for cell in line[v]) and _minor(v) not in barred]
            if working:
                nearest[package] = next((v for v in working if Version(v) > Version(ours)), working[-1])
        return nearest


@dataclass(frozen=True)
class PairChange:
    """A pair that an upgrade moves."""

    before: PairStanding | None
    """None if the old environment lacks one of the two, or the grid does not cover them."""
    after: PairStanding
    had_both: bool = True

    @property
    def is_newly_failing(self) -> bool:
        """The old pair is not known to have failed, which is reason enough not to advise the new one."""
        return self.after.cell.state.affected and not (self.before and self.before.cell.state.affected)

    @property
    def unknown_before(self) -> bool:
        """Newly failing only in that no cell decides the old pair."""
        worked = self.before is not None and self.before.cell.state.passes and not self.before.around
        return self.is_newly_failing and self.had_both and not worked

    @property
    def is_newly_undecided(self) -> bool:
        """The workload was tried and reached no verdict, which may be a crash of the user's job too."""
        cell = self.after.cell
        is_undecided = cell.knowledge in ("measured", "inferred") and not (cell.state.passes or cell.state.affected)
        return is_undecided and bool(self.before and self.before.cell.state.passes)

    @property
    def is_fixed(self) -> bool:
        return self.after.cell.state.passes and bool(self.before and self.before.cell.state.affected)


def releases_for(grid: Grid, package: str, stated: str | None) -> list[str]:
    """The grid's release that stands in for it, or else the two between which it lies. Empty outside the grid."""
    if stand_in := grid.stand_in(package, stated):
        return [stand_in]
    version = public_version(stated)
    gaps = pairwise(grid.versions(package))
    return next(([low, high] for low, high in gaps if version and Version(low) < version < Version(high)), [])


def standing_of(grid: Grid, versions: Versions) -> PairStanding | None:
    """None if one of the two is not there, is outside the grid, or lies between releases that do not agree."""
    rows, columns = (releases_for(grid, package, versions.get(package)) for package in grid.packages)
    pairs = tuple(product(rows, columns))
    if len(pairs) < 2:
        return PairStanding(grid, grid.pair(versions), pairs[0]) if pairs else None
    states = [grid.cells[pair].state for pair in pairs]
    agree = all(state.passes for state in states) or all(state.affected for state in states)
    return PairStanding(grid, grid.pair(versions), pairs[0], pairs) if agree else None


def refuser_of(cell: GridCell) -> str | None:
    """The package whose declared requirements refuse the pair."""
    return cell.error.partition(" ")[0] if cell.knowledge == "declared" else None


def pair_changes(grids: Iterable[Grid], before: Versions, after: Versions) -> Iterator[PairChange]:
    for grid in grids:
        if any_moves(grid.packages, before, after) and (standing := standing_of(grid, after)):
            yield PairChange(standing_of(grid, before), standing, all(name in before for name in grid.packages))


def newly_failing(grids: Iterable[Grid], before: Versions, after: Versions) -> list[PairChange]:
    return [change for change in pair_changes(grids, before, after) if change.is_newly_failing]


def within_working_regions(requirement: str, versions: Versions, grids: Sequence[Grid]) -> str | None:
    """The requirement, less the minor versions that fail beside `versions`, or that those refuse.

    None if that leaves none of the grids'.
    """
    wanted = Requirement(requirement)
    barred = set().union(*(_barred_minors(grid, wanted.name, versions) for grid in grids))
    known = {_minor(version) for grid in grids for version in _cells_beside(grid, wanted.name, versions)}
    admitted = {minor for minor in known | barred if _admits_minor(wanted.specifier, minor)}
    failing = admitted & barred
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


def _cells_beside(grid: Grid, package: str, versions: Versions) -> dict[str, list[GridCell]]:
    """For each release of the package, its cells beside the stated other one. Empty if the grid does not cover that."""
    if package not in grid.packages:
        return {}
    other = grid.other(package)
    lines = [grid.line(other, theirs) for theirs in releases_for(grid, other, versions.get(other))]
    return {version: [line[version] for line in lines] for version in grid.versions(package) if lines}


def _barred_minors(grid: Grid, package: str, versions: Versions) -> set[tuple[int, int]]:
    """What a release itself requires does not bar it, since an installer would move the other package to fit."""
    line = _cells_beside(grid, package, versions)
    barred = {
        _minor(version)
        for version, cells in line.items()
        if all(cell.is_ruled_out and refuser_of(cell) != package for cell in cells)
    }
    gaps = [(low, high) for low, high in pairwise(map(_minor, line)) if {low, high} <= barred]
    return barred | {(low[0], minor) for low, high in gaps if low[0] == high[0] for minor in range(low[1], high[1])}


def _minor(version: str) -> tuple[int, int]:
    return Version(version).major, Version(version).minor


def _text(minor: tuple[int, int]) -> str:
    return f"{minor[0]}.{minor[1]}"


def _admits_minor(specifier: SpecifierSet, minor: tuple[int, int]) -> bool:
    bounds = filter(None, (public_version(clause.version) for clause in specifier))
    patches = [f"{_text(minor)}.0", f"{_text(minor)}.999", *(str(v) for v in bounds if _minor(str(v)) == minor)]
    return any(specifier.contains(patch) for patch in patches)
