"""A report to paste into an issue or a pull request. Anyone's text stays text."""

import html
import re
from collections.abc import Sequence
from itertools import groupby

from repro.cli.report.model import Block, Diagnostics, Item, Line, Paragraph, Report, Section, Table, Verbatim, spans_of
from repro.cli.terminal import Style, plain, say
from repro.registry.util import printable


def write(report: Report) -> None:
    say(document(report))


def document(report: Report) -> str:
    return f"### {_inline(report.answer)}\n\n{_blocks([*report.blocks, *report.appendix])}\n"


def _blocks(blocks: Sequence[Block]) -> str:
    lists = groupby(blocks, lambda block: isinstance(block, Item))
    return "\n\n".join(("\n" if is_list else "\n\n").join(map(_block, group)) for is_list, group in lists)


def _block(block: Block) -> str:
    match block:
        case Item(line, details):
            return "\n".join([f"- {_inline(line)}", *(f"  - {_inline(detail)}" for detail in details)])
        case Paragraph(lines):
            return " ".join(map(_inline, lines))
        case Diagnostics(lines):
            return _blocks(list(map(Item, lines)))
        case Verbatim(lines, language):
            content = printable("\n".join(map(_unstyled, lines))).strip("\n")
            fence = "`" * max(3, _longest_ticks(content) + 1)
            return f"{fence}{language}\n{content}\n{fence}"
        case Table(header, rows):
            cells = [map(_inline, header), ["---"] * len(header), *(map(_inline, row) for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Section(heading, inner, folded):
            if folded:
                summary = html.escape(" ".join(_unstyled(heading).split()))
                return f"<details><summary>{summary}</summary>\n\n{_blocks(inner)}\n\n</details>"
            return f"#### {_inline(heading)}\n\n{_blocks(inner)}".rstrip()


def _inline(line: Line) -> str:
    """On one line. It makes no link, heading, HTML, mention or issue reference."""
    runs = groupby(spans_of(line), lambda span: not isinstance(span, str) and span[1] is Style.CODE)
    pieces = ((is_code, re.sub(r"\s+", " ", printable(_unstyled(list(run))))) for is_code, run in runs)
    return "".join(_code(words) if is_code else _escaped(words) for is_code, words in pieces).strip()


def _escaped(words: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", words)
    return re.sub(r"(@|\\#|:(?=//)|www(?=\.))", "\\1\u2060", escaped)


def _code(words: str) -> str:
    ticks = "`" * (_longest_ticks(words) + 1)
    return f"{ticks} {words} {ticks}" if "`" in words else f"{ticks}{words}{ticks}"


def _unstyled(line: Line) -> str:
    return "".join(map(plain, spans_of(line)))


def _longest_ticks(content: str) -> int:
    return max(map(len, re.findall("`+", content)), default=0)
