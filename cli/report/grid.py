"""The answer of `repro grid`."""

from collections.abc import Iterator, Mapping, Sequence

from packaging.version import Version

from repro.cli.report.grid_picture import picture
from repro.cli.report.model import Block, Item, Line, Paragraph, Report, Section, Table, command_span
from repro.cli.status import Status
from repro.cli.terminal import Style
from repro.registry.errors import Inconclusive, ReproError
from repro.registry.grids import Grid, GridCell, Pair
from repro.registry.grids.data import cell_data, grid_data, region_data
from repro.registry.grids.loading import results_file
from repro.registry.grids.pairs import PairStanding
from repro.registry.grids.selection import Selection
from repro.registry.grids.words import basis_of, line_answer, pair_answer, region_in_words, spans, working_ranges
from repro.registry.util import counted, one_line, span
from repro.registry.util.names import same_release
from repro.registry.verdict import State

_REGIONS_SHOWN = 12
_RELEASES_LISTED = 6


def grid_report(grid: Grid, selection: Selection, options: Sequence[str], probes: int | None = None) -> Report:
    """`options` are those that the next command needs too."""
    pairs, asked = selection.pairs(grid), [str(wanted) for wanted in selection.requirements.values()]
    run = command_span("grid", *asked, *options, "--run")
    if not pairs:
        raise Inconclusive(_why_empty(grid, selection), f"`{run[0]}` measures it.")
    # The answer is about a release that was named, or else about the package that was named first.
    package = next(iter(selection.named or selection.requirements))
    others = selection.versions(grid, grid.other(package))
    lines = {
        version: {theirs: cell for theirs, cell in grid.line(package, version).items() if theirs in others}
        for version in selection.versions(grid, package)
    }
    cells, newest = [grid.cells[pair] for pair in pairs], list(lines)[-1]
    stood_in = _stand_ins(grid, selection)
    blocks: list[Block] = [*stood_in]
    if selection.is_one_pair:
        answer = pair_answer(grid, pairs[0])
        blocks += _cell_items(PairStanding(grid, pairs[0], pairs[0]))
    else:
        answer = line_answer(grid, package, newest, lines[newest])
        blocks += (
            [_ranges(grid, package, lines)] if len(lines) > 1 else _rest_of_line(grid.other(package), lines[newest])
        )
        blocks += [Section("Each pair", [picture(grid.other(package), lines)]), *_regions(grid, set(pairs))]
    closing: list[Line] = [_basis(grid, cells)]
    is_open = any(cell.knowledge == "unknown" for cell in cells)
    if stood_in or is_open or (selection.is_one_pair and cells[0].knowledge in ("inferred", "read")):
        closing.append(["To measure what is missing: ", run])
    data = grid_data(grid) | {
        "answer": answer,
        "cells": [cell_data(grid, pair) for pair in pairs],
        "regions": [region_data(grid, region) for region in grid.regions if not set(pairs).isdisjoint(region.pairs)],
        "probes": probes or 0,
    }
    tells = any(cell.state.passes or cell.is_ruled_out for cell in cells)
    status = Status.ANSWERED if tells else Status.INCONCLUSIVE
    return Report(answer, [*blocks, Paragraph(closing)], data=data, status=status, took_long=bool(probes))


def grids_report(
    grids: Sequence[Grid], before: Sequence[Grid] = (), probes: int = 0, errors: Mapping[str, ReproError] | None = None
) -> Report:
    """With `before`, each as it was until it was run, and `errors` for those that could not be."""
    blocks: list[Block] = []
    changes = {old.workload.id: list(_changes(old, new)) for old, new in zip(before, grids, strict=False)}
    for grid in grids:
        first = grid.packages[0]
        details: list[Line] = [one_line(grid.workload.table.title) + "."]
        details += [line_answer(grid, first, grid.versions(first)[-1])] if grid.cells else ["It has not been run."]
        details += changes.get(grid.workload.id, [])
        blocks.append(Item([command_span("grid", *grid.packages)], details))
    blocks += [Item(f"{name} is unfinished: {error.message}") for name, error in (errors or {}).items()]
    answer = f"repro knows {counted(len(grids), 'grid')}."
    if before:
        answer = f"{counted(sum(map(bool, changes.values())), 'grid')} changed, after {counted(probes, 'probe')}."
    listed = [grid_data(grid) | {"changes": changes.get(grid.workload.id, [])} for grid in grids]
    error = next(iter((errors or {}).values()), None)
    return Report(answer, blocks, data={"grids": listed, "probes": probes}, error=error, took_long=bool(probes))


def nearest_working_items(standing: PairStanding, nearest: Mapping[str, str] | None = None) -> list[Line]:
    """Upgrades first."""
    grid, upgrades, downgrades = standing.grid, list[Line](), list[Line]()
    stated = dict(zip(grid.packages, standing.pair, strict=True))
    for package, version in (standing.nearest_working() if nearest is None else nearest).items():
        move = (
            (f"{package}=={version}", Style.CODE),
            f" ({grid.cells[grid.pair(stated | {package: version})].knowledge})",
        )
        if Version(version) > Version(stated[package]):
            upgrades.append(["Upgrade to ", *move])
        else:
            downgrades.append(["Downgrade to ", *move])
    return upgrades + downgrades


def _why_empty(grid: Grid, selection: Selection) -> str:
    if not grid.cells and results_file(grid.workload).exists():
        return f"The code of {grid.workload.id} has changed since its results were published, if only in its spacing."
    if not grid.cells:
        return f"{grid.workload.id} has not been run."
    lacking = next(wanted for name, wanted in selection.requirements.items() if not selection.versions(grid, name))
    versions = grid.versions(lacking.name)
    known = (
        ", ".join(versions) if len(versions) <= _RELEASES_LISTED else f"{len(versions)} releases from {span(versions)}"
    )
    return f"No release in the grid meets {lacking}. It has {known}."


def _stand_ins(grid: Grid, selection: Selection) -> list[Item]:
    return [
        Item(f"{package} {version} is not in the grid, and may differ from {ours}, which is.")
        for package, version in selection.named.items()
        if not same_release(version, ours := grid.stand_in(package, version))
    ]


def _cell_items(standing: PairStanding) -> Iterator[Item]:
    cell = standing.cell
    if cell.error:
        yield Item(cell.error)
    if cell.first_error:
        yield Item("It works only beside the other packages of another day. With the first set:", [cell.first_error])
    if cell.environment:
        yield Item(f"Run on Python {cell.environment.python}{_torch(standing.grid, cell)}. --json lists every package.")
    if cell.is_ruled_out and (nearest := nearest_working_items(standing)):
        yield Item("Either of these gives a pair that works:" if len(nearest) > 1 else "A pair that works:", nearest)


def _torch(grid: Grid, cell: GridCell) -> str:
    torch = cell.environment and "torch" not in grid.packages and cell.environment.packages.get("torch")
    return f", with torch {torch}" if torch else ""


def _ranges(grid: Grid, package: str, lines: Mapping[str, Mapping[str, GridCell]]) -> Section:
    return Section("What works", [Table([package, grid.other(package)], [*map(list, working_ranges(lines))])])


def _rest_of_line(other: str, line: Mapping[str, GridCell]) -> list[Block]:
    groups = {
        "Fails with": spans(line, lambda cell: cell.state.affected),
        "Cannot be installed with": spans(line, lambda cell: cell.knowledge == "declared"),
        "Not known with": spans(line, lambda cell: not (cell.state.passes or cell.is_ruled_out)),
        "Needs other packages of another day with": spans(line, lambda cell: bool(cell.first_error)),
    }
    return [Item(f"{words} {other} {', '.join(found)}.") for words, found in groups.items() if found]


def _regions(grid: Grid, pairs: set[Pair]) -> Iterator[Section]:
    for heading, fails in (("Where it fails", True), ("Where the workload cannot tell", False)):
        regions = [region for region in grid.regions if region.fails is fails and not pairs.isdisjoint(region.pairs)]
        items = [Item(region_in_words(grid, region), [region.error]) for region in regions[:_REGIONS_SHOWN]]
        if more := len(regions[_REGIONS_SHOWN:]):
            items.append(Item(f"--json lists {counted(more, 'smaller region')}, and naming a release shows its own."))
        if items:
            yield Section(heading, items)


def _basis(grid: Grid, cells: Sequence[GridCell]) -> str:
    title = one_line(grid.workload.table.title)
    when = f", last on {grid.last_measured:%Y-%m-%d}" if grid.last_measured else ""
    counts = f" Of {counted(len(cells), 'pair')}: {basis_of(cells)}." if len(cells) > 1 else ""
    return f'To work is to pass the workload "{title}" on a {"GPU" if grid.device == "cuda" else "CPU"}{when}.{counts}'


def _changes(old: Grid, new: Grid) -> Iterator[str]:
    """For each release that was unknown beside all others, and for each pair that turned out otherwise."""
    for package in new.packages:
        for version in new.versions(package):
            was, now = (grid.line(package, version).values() for grid in (old, new))
            if not any(map(_has_run, was)) and any(map(_has_run, now)):
                yield f"New: {line_answer(new, package, version)}"
    for pair, cell in new.cells.items():
        earlier = old.cells[pair].state
        if (
            cell.knowledge == "measured"
            and (cell.state.affected or earlier is not State.NOT_RUN)
            and earlier.outcome is not cell.state.outcome
        ):
            yield f"Changed: {pair_answer(new, pair)} {cell.error}".strip()


def _has_run(cell: GridCell) -> bool:
    return cell.knowledge == "measured"
