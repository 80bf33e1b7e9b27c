"""A grid's answers in words, for the terminal and the site."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from repro.registry.grids.grid import FailingRegion, Grid, GridCell, Pair
from repro.registry.util import counted, span
from repro.registry.verdict import State


def spans(line: Mapping[str, GridCell], wanted: Callable[[GridCell], bool]) -> list[str]:
    """Such as `["4.43.4 to 4.57.6", "5.2.0"]`."""
    return [span(list(run)) for is_wanted, run in groupby(line, lambda version: wanted(line[version])) if is_wanted]


def working_spans(line: Mapping[str, GridCell]) -> list[str]:
    return spans(line, lambda cell: cell.state.passes)


def working_ranges(lines: Mapping[str, Mapping[str, GridCell]]) -> list[tuple[str, str]]:
    """Runs of releases, newest first, each with the releases of the other package that it works with."""

    def works_with(version: str) -> str:
        none = "none" if all(cell.is_ruled_out for cell in lines[version].values()) else "none that is known"
        return ", ".join(working_spans(lines[version])) or none

    return [(span(list(alike)), words) for words, alike in groupby(lines, works_with)][::-1]


def pair_in_words(packages: Iterable[str], versions: Iterable[str]) -> str:
    """Such as "peft 0.17.1 with transformers 5.0.0"."""
    return " with ".join(map(" ".join, zip(packages, versions, strict=True)))


def line_answer(grid: Grid, package: str, version: str, line: Mapping[str, GridCell] | None = None) -> str:
    """Such as "peft 0.17.1 works with transformers 4.52.4 to 4.57.6." `line` is the part that was asked about."""
    line, other = line or grid.line(package, version), grid.other(package)
    if working := working_spans(line):
        doubt = " Some others were not run." if any(cell.state is State.NOT_RUN for cell in line.values()) else ""
        return f"{package} {version} works with {other} {_listed(working)}.{doubt}"
    if all(cell.is_ruled_out for cell in line.values()):
        return f"{package} {version} works with none of {other} {span(list(line))}."
    return f"{package} {version} is not known to work with any of {other} {span(list(line))}."


def pair_answer(grid: Grid, pair: Pair) -> str:
    cell = grid.cells[pair]
    first, second = map(" ".join, zip(grid.packages, pair, strict=True))
    if cell.knowledge == "declared":
        return f"{first} cannot be installed with {second}."
    if cell.state.passes or cell.state.affected:
        return f"{first} {'works' if cell.state.passes else 'fails'} with {second} ({cell.knowledge})."
    why = "the pair was not run" if cell.state is State.NOT_RUN else "the workload cannot tell there"
    return f"Whether {first} works with {second} is not known: {why}."


def basis_of(cells: Iterable[GridCell]) -> str:
    """Such as "3 measured, 10 inferred"."""
    names = {
        "measured": "measured",
        "inferred": "inferred",
        "read": "read",
        "declared": "refused",
        "unknown": "unknown",
    }
    counts: Counter[str] = Counter(cell.knowledge for cell in cells)
    return ", ".join(f"{counts[knowledge]:,} {name}" for knowledge, name in names.items() if counts[knowledge])


def region_in_words(grid: Grid, region: FailingRegion) -> str:
    """Where it lies, and what that rests on."""
    sides = [region.releases(side) for side in (0, 1)]
    where = pair_in_words(grid.packages, map(span, sides))
    within = "" if len(region.pairs) == len(sides[0]) * len(sides[1]) else f"{counted(len(region.pairs), 'pair')} of "
    return f"{within}{where} ({basis_of(grid.cells[pair] for pair in region.pairs)})"


def _listed(items: list[str]) -> str:
    return ", ".join(items[:-1]) + (", and " if len(items) > 1 else "") + items[-1]
