"""Which cells that were not run may be taken to behave like measured ones.

Two packages fall out when some releases of one use what some releases of the other lack, so each error fills a
rectangle. And the further apart two releases are, the likelier that is.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_

from repro.registry.grids.plane import Box, Cells, Plane, Spot


@dataclass(frozen=True)
class ErrorBox:
    """The smallest rectangle around failures with one error. It holds no pass."""

    measured: tuple[Spot, ...]
    box: Box
    cells: Cells
    reach: Cells
    """All that the error may extend to, since no pass lies in the way."""


class Inference:
    def __init__(
        self, plane: Plane, passes: Collection[Spot], errors: Mapping[Spot, Hashable], known: Cells = 0
    ) -> None:
        """`known` are cells that need no run, such as those that cannot be installed."""
        self.plane = plane
        self.settled = known
        self.passes = plane.cells(passes)
        self.boxes = [_error_box(plane, spots, passes) for spots in _alike(plane, errors, self.passes)]
        self.grounds = [union(cells) for cells in zip(*(vouching(plane, spot) for spot in passes), strict=True)]
        """For each thing that `vouching` lists, the cells that have it. Empty until something passes."""
        self.unrun = plane.whole & ~(known | self.passes | plane.cells(errors))
        self.failing = self.unrun & union(box.cells for box in self.boxes)
        doubtful = union([*(box.reach for box in self.boxes), *(~cells for cells in self.grounds or [0])])
        self.passing = self.unrun & ~doubtful
        self.unknown = self.unrun & ~(self.failing | self.passing)

    def box_of(self, spot: Spot) -> ErrorBox:
        """Of a cell that fails. Where two errors overlap, that of the nearest run."""
        return min(
            (box for box in self.boxes if self.plane.has(box.cells, spot)),
            key=lambda box: min(abs(spot[0] - row) + abs(spot[1] - column) for row, column in box.measured),
        )


def vouching(plane: Plane, spot: Spot) -> tuple[Cells, ...]:
    """What a pass says of other cells. A cell is inferred to pass once it has all four, from any passes.

    It lies between a pair whose first release is no newer and whose second is no older, and one that is the other way
    round. And each of its two releases, or the one next to it, has passed somewhere.
    """
    row, column = spot
    return (
        plane.box(Box(row, plane.rows, 0, column)),
        plane.box(Box(0, row, column, plane.columns)),
        plane.in_rows(row, reach=1),
        plane.in_columns(column, reach=1),
    )


def union(sets: Iterable[Cells]) -> Cells:
    return reduce(or_, sets, 0)


def _alike(plane: Plane, errors: Mapping[Spot, Hashable], passes: Cells) -> list[list[Spot]]:
    """An error with a pass between two of its runs has come twice."""
    groups: list[list[Spot]] = []
    for spot in sorted(errors):
        same = (group for group in reversed(groups) if errors[group[0]] == errors[spot])
        if joined := next((group for group in same if not plane.box(Box.around([*group, spot])) & passes), None):
            joined.append(spot)
        else:
            groups.append([spot])
    return groups


def _error_box(plane: Plane, spots: list[Spot], passes: Iterable[Spot]) -> ErrorBox:
    box = Box.around(spots)
    return ErrorBox(tuple(spots), box, plane.box(box), plane.whole & ~union(plane.behind(spot, box) for spot in passes))
