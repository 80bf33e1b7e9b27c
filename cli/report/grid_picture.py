"""A grid as rows of symbols."""

from collections.abc import Iterator, Mapping, Sequence

from repro.cli.report.model import Line, Verbatim
from repro.cli.terminal import Style
from repro.registry.grids import GridCell

_MEANINGS = {
    "O": ("works", Style.GOOD),
    "o": ("inferred to work", Style.GOOD),
    "X": ("fails", Style.BAD),
    "x": ("inferred to fail", Style.BAD),
    "r": ("read to fail", Style.BAD),
    "-": ("refused by declared requirements", Style.FAINT),
    "?": ("cannot tell", Style.WARNING),
    ".": ("unknown", Style.FAINT),
}
_LABEL_EVERY = 10


def picture(other: str, lines: Mapping[str, Mapping[str, GridCell]]) -> Verbatim:
    """A row for each of the `lines`, newest first, against the releases of the `other` package."""
    width = max(map(len, lines)) + 1
    symbols = {version: [*map(_symbol, line.values())] for version, line in lines.items()}
    rows: list[Line] = [" " * width + text for text in (other, *_scale(list(next(iter(lines.values())))))]
    for version in reversed(symbols):
        rows.append([version.ljust(width), *((symbol, _MEANINGS[symbol][1]) for symbol in symbols[version])])
    used = {symbol for row in symbols.values() for symbol in row}
    legend = "   ".join(f"{symbol} {words}" for symbol, (words, _) in _MEANINGS.items() if symbol in used)
    return Verbatim([*rows, [(legend, Style.FAINT)]])


def _scale(versions: Sequence[str]) -> Iterator[str]:
    marked = [*range(0, len(versions) - _LABEL_EVERY // 2 - 2, _LABEL_EVERY), len(versions) - 1]
    labels = marks = ""
    for place in marked:
        if len(labels) <= place:
            labels, marks = f"{labels:<{place}}{versions[place]} ", f"{marks:<{place}}|"
    yield from (labels.rstrip(), marks)


def _symbol(cell: GridCell) -> str:
    by_knowledge = {"read": "r", "declared": "-", "unknown": "."}.get(cell.knowledge)
    symbol = "O" if cell.state.passes else "X" if cell.state.affected else "?"
    return by_knowledge or (symbol.lower() if cell.state.inferred else symbol)
