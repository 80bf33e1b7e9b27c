"""The part of `repro find` that tells of pairs of releases which fail with the same error."""

from collections.abc import Sequence

from repro.cli.report.grid import nearest_working_items
from repro.cli.report.model import Block, Item, Line, Section, command_span
from repro.registry.grids.data import region_data
from repro.registry.grids.words import region_in_words
from repro.registry.lookup.grid_errors import FoundRegion, caller_in

_SHOWN = 3


def region_answer(found: FoundRegion) -> str:
    return f"This error was measured where {' and '.join(found.grid.packages)} do not fit each other."


def region_blocks(found: Sequence[FoundRegion]) -> list[Block]:
    return [Section("Pairs that fail with this error", list(map(_item, found[:_SHOWN])))] if found else []


def found_region_data(found: FoundRegion) -> dict[str, object]:
    fit = {"nearest": found.nearest, "firm": found.is_firm}
    return {"workload": found.grid.workload.id, **region_data(found.grid, found.region), **fit}


def _item(found: FoundRegion) -> Item:
    details: list[Line] = nearest_working_items(found.yours, found.nearest) if found.yours else []
    if not found.is_firm:
        caller = caller_in(found.grid, found.region)
        details.append(f"Nothing shows that your error comes through {caller}, so this may be unrelated.")
    details.append(["Which releases work: ", command_span("grid", *found.grid.packages)])
    return Item(region_in_words(found.grid, found.region), details)
