"""A report for the terminal."""

from collections.abc import Callable, Iterator, Sequence

from repro.cli.report.model import Block, Diagnostics, Item, Line, Paragraph, Report, Section, Table, Verbatim, spans_of
from repro.cli.terminal import Span, Style, say


def write(report: Report, print_line: Callable[..., None] = say) -> None:
    lines = [_strong(report.answer), *_lines(report.blocks)]
    for line in [[], *lines, []] if report.took_long else lines:
        print_line(*line)


def _lines(blocks: Sequence[Block]) -> Iterator[list[Span]]:
    for block in blocks:
        match block:
            case Item(line, details):
                yield ["  ", *spans_of(line)]
                yield from ([" " * 6, *spans_of(detail)] for detail in details)
            case Paragraph(lines) | Diagnostics(lines):
                yield from ([], *map(spans_of, lines))
            case Verbatim(lines):
                yield from ([" " * 4, *spans_of(line)] for line in lines)
            case Table(header, rows):
                widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
                for row in (header, *rows):
                    yield ["  ", "  ".join(map(str.ljust, row, widths)).rstrip()]
            case Section(heading, inner):
                yield from ([], _strong(heading), *_lines(inner))


def _strong(line: Line) -> list[Span]:
    return [(line, Style.STRONG)] if isinstance(line, str) else line
