"""Putting anyone's text into Markdown so that it stays text."""

import re
from collections.abc import Sequence

from repro.registry.util.text import printable


def text(words: str) -> str:
    """On one line. It makes no link, heading, HTML, mention or issue reference."""
    escaped = re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(printable(words).split()))
    return re.sub(r"(@|\\#|:(?=//)|www(?=\.))", "\\1\u2060", escaped)


def code(words: str) -> str:
    """An inline code span; not for table cells, where `|` would end it."""
    words = " ".join(printable(words).split())
    ticks = "`" * (_longest_ticks(words) + 1)
    return f"{ticks} {words} {ticks}" if "`" in words else f"{ticks}{words}{ticks}"


def block(content: str, language: str = "text") -> str:
    content = printable(content).strip("\n")
    fence = "`" * max(3, _longest_ticks(content) + 1)
    return f"{fence}{language}\n{content}\n{fence}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def details(summary: str, body: str) -> str:
    """`summary` is our own wording."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _longest_ticks(content: str) -> int:
    return max(map(len, re.findall("`+", content)), default=0)
