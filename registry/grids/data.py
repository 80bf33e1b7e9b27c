"""A grid as JSON data, for the terminal and the site."""

from repro.registry.grids.grid import FailingRegion, Grid, Pair
from repro.registry.util import timestamp


def grid_data(grid: Grid) -> dict[str, object]:
    return {
        "workload": grid.workload.id,
        "title": grid.workload.table.title,
        "packages": grid.packages,
        "device": grid.device,
        "last_measured": timestamp(grid.last_measured),
    }


def cell_data(grid: Grid, pair: Pair) -> dict[str, object]:
    cell = grid.cells[pair]
    data: dict[str, object] = {"versions": dict(zip(grid.packages, pair, strict=True)), "state": cell.state}
    data |= {"knowledge": cell.knowledge, "error": cell.error or None}
    if cell.environment:
        data |= {"measured": timestamp(cell.measured), **cell.environment.plain()}
        data |= {"first_error": cell.first_error or None}
    return data


def region_data(grid: Grid, region: FailingRegion) -> dict[str, object]:
    return {
        "error": region.error,
        "fails": region.fails,
        "releases": {package: region.releases(side) for side, package in enumerate(grid.packages)},
        "cells": len(region.pairs),
        "measured": region.measured,
        "missing_name": region.missing_name,
    }
