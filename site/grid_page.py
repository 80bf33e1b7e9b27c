"""The page of each grid, their index, and their data. Every answer is worded here, and the script only picks one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from repro.registry.grids import FailingRegion, Grid, GridCell, Pair
from repro.registry.grids.words import basis_of, line_answer, pair_answer, region_in_words, working_ranges
from repro.registry.util import printable
from repro.site import data, paths
from repro.site.looks import GRID_LOOKS, Look, grid_look
from repro.site.render import Renderer


class LineView(NamedTuple):
    """One release beside every release of the other package."""

    answer: str
    basis: str
    has_unknown: bool


@dataclass(frozen=True)
class RegionView:
    region: FailingRegion
    where: str
    example: str
    """The query that chooses one of its pairs, a measured one if there is any."""


@dataclass(frozen=True)
class GridPage:
    grid: Grid

    @property
    def path(self) -> str:
        return paths.grid(self.grid.workload.id, self.grid.device)

    @property
    def script(self) -> str:
        return self.path.removesuffix(".html") + ".js"

    @property
    def answer(self) -> str:
        """For the newest release of the first package."""
        first = self.grid.packages[0]
        return line_answer(self.grid, first, self.grid.versions(first)[-1])

    def line_for(self, package: str, version: str) -> LineView | None:
        """For that release, or else for another patch of its minor version."""
        ours = self.grid.stand_in(package, version)
        return _line(self.grid, package, ours) if ours else None

    @property
    def basis(self) -> str:
        return basis_of(self.grid.cells.values())

    @property
    def rows(self) -> list[tuple[str, list[Look]]]:
        """Newest first."""
        first = self.grid.packages[0]
        lines = ((version, self.grid.line(first, version)) for version in reversed(self.grid.versions(first)))
        return [(version, [*map(grid_look, line.values())]) for version, line in lines]

    @property
    def legend(self) -> list[Look]:
        used = set(map(grid_look, self.grid.cells.values()))
        return [look for look in GRID_LOOKS.values() if look in used]

    def ranges(self, package: str) -> list[tuple[str, str]]:
        return working_ranges({version: self.grid.line(package, version) for version in self.grid.versions(package)})

    def regions(self, *, fails: bool) -> list[RegionView]:
        return [
            RegionView(region, region_in_words(self.grid, region), self._example(region))
            for region in self.grid.regions
            if region.fails is fails
        ]

    def _example(self, region: FailingRegion) -> str:
        pair = max(reversed(region.pairs), key=lambda pair: self.grid.cells[pair].knowledge == "measured")
        return urlencode(dict(zip(self.grid.packages, pair, strict=True)))


def write_grids(renderer: Renderer, pages: Sequence[GridPage]) -> None:
    renderer.page(paths.GRIDS, "grids.html", pages=pages)
    renderer.data(paths.GRIDS_DATA, data.grids_data([page.grid for page in pages]))
    for page in pages:
        grid = page.grid
        renderer.page(page.path, "grid.html", page=page)
        renderer.data(page.script, _for_script(grid), assign_to="window.reproGrid")
        renderer.data(paths.grid_data(grid.workload.id, grid.device), data.whole_grid_data(grid))
        renderer.file(paths.workload(grid.workload.id), grid.workload.target.script.encoded())


def _for_script(grid: Grid) -> dict[str, object]:
    first, second = grid.packages
    notes: dict[tuple[str, str], int] = {}  # Many cells have one error, which is sent once.

    def described(pair: Pair) -> list[object]:
        cell = grid.cells[pair]
        note = notes.setdefault((_rests_on(grid, cell), printable(cell.error or cell.first_error)), len(notes))
        return [pair_answer(grid, pair), note, int(cell.knowledge not in ("measured", "declared"))]

    return {
        "packages": grid.packages,
        "versions": [grid.versions(first), grid.versions(second)],
        "options": "" if grid.device == "cpu" else f" --device {grid.device}",
        "lines": [[_line(grid, name, version) for version in grid.versions(name)] for name in grid.packages],
        "cells": [[described((row, column)) for column in grid.versions(second)] for row in grid.versions(first)],
        "notes": list(notes),
    }


def _line(grid: Grid, package: str, version: str) -> LineView:
    cells = grid.line(package, version).values()
    is_open = any(cell.knowledge == "unknown" for cell in cells)
    return LineView(line_answer(grid, package, version), f"Its pairs: {basis_of(cells)}.", is_open)


def _rests_on(grid: Grid, cell: GridCell) -> str:
    if cell.knowledge != "measured":
        return {
            "inferred": "This pair was not run. Its outcome is inferred from the pairs that were.",
            "read": "This pair was not run. The failure was read from the two releases' code.",
            "declared": "This pair was not run, since a declared requirement refuses it.",
            "unknown": "No result covers this pair.",
        }[cell.knowledge]
    if not (cell.environment and cell.measured):
        return "No environment could be made for this pair."
    torch = "torch" not in grid.packages and cell.environment.packages.get("torch")
    run = f"Run on {cell.measured:%Y-%m-%d}, with Python {cell.environment.python}"
    run += f" and torch {torch}." if torch else "."
    if cell.first_error:
        return f"{run} It works only beside the other packages of another day. With the first set, it failed:"
    return run
