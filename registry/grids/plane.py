"""Sets of a grid's cells as the bits of an integer, since a search weighs thousands of rectangles for each probe."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

Spot = tuple[int, int]
"""A row and a column. Both count from the oldest release."""
Cells = int


class Box(NamedTuple):
    """A rectangle, with both ends of each side."""

    first_row: int
    last_row: int
    first_column: int
    last_column: int

    @classmethod
    def around(cls, spots: Iterable[Spot]) -> Self:
        rows, columns = zip(*spots, strict=True)
        return cls(min(rows), max(rows), min(columns), max(columns))

    @property
    def corners(self) -> list[Spot]:
        return [(row, column) for row in self[:2] for column in self[2:]]

    def steps_to(self, spot: Spot) -> int:
        row, column = spot
        rows = max(self.first_row - row, row - self.last_row, 0)
        return rows + max(self.first_column - column, column - self.last_column, 0)

    def reaching(self, spot: Spot) -> "Box":
        return Box.around([*self.corners, spot])


@dataclass(frozen=True)
class Plane:
    rows: int
    columns: int

    @property
    def whole(self) -> Cells:
        return (1 << self.rows * self.columns) - 1

    def cells(self, spots: Iterable[Spot]) -> Cells:
        return sum({1 << row * self.columns + column for row, column in spots})

    def has(self, cells: Cells, spot: Spot) -> bool:
        return bool(cells >> spot[0] * self.columns + spot[1] & 1)

    def spots(self, cells: Cells) -> Iterator[Spot]:
        return (divmod(index, self.columns) for index, bit in enumerate(reversed(f"{cells:b}")) if bit == "1")

    def box(self, box: Box) -> Cells:
        """Less whatever lies outside the plane."""
        first_row, last_row = max(box.first_row, 0), min(box.last_row, self.rows - 1)
        first_column, last_column = max(box.first_column, 0), min(box.last_column, self.columns - 1)
        one_row = (2 << last_column) - (1 << first_column)
        one_column = ((1 << (last_row - first_row + 1) * self.columns) - 1) // ((1 << self.columns) - 1)
        return one_row * one_column << first_row * self.columns

    def in_rows(self, row: int, reach: int = 0) -> Cells:
        return self.box(Box(row - reach, row + reach, 0, self.columns))

    def in_columns(self, column: int, reach: int = 0) -> Cells:
        return self.box(Box(0, self.rows, column - reach, column + reach))

    def behind(self, spot: Spot, box: Box) -> Cells:
        """The cells that the box cannot grow to without taking in that spot."""
        row, column = spot
        return self.box(
            Box(
                row if row > box.last_row else 0,
                row if row < box.first_row else self.rows,
                column if column > box.last_column else 0,
                column if column < box.first_column else self.columns,
            )
        )
