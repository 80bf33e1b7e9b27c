"""A report, apart from the format in which it is shown. All text in it is plain: no format may read it as markup."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from repro.cli.status import Status, error_lines, status_of
from repro.cli.terminal import Span, Style
from repro.registry.errors import ReproError
from repro.registry.verdict import Pin

Line = str | list[Span]


def spans_of(line: Line) -> list[Span]:
    return [line] if isinstance(line, str) else line


@dataclass(frozen=True)
class Item:
    """One statement in a list."""

    line: Line
    details: Sequence[Line] = ()


@dataclass(frozen=True)
class Paragraph:
    lines: Sequence[Line]


@dataclass(frozen=True)
class Verbatim:
    """Lines whose layout matters: code, a diff, a program's output, or a strip of releases."""

    lines: Sequence[Line]
    language: str = "text"


@dataclass(frozen=True)
class Diagnostics:
    """Lines that start with a file's name, as a compiler's do. Editors follow them only if they are not indented."""

    lines: Sequence[Line]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    heading: Line
    blocks: Sequence["Block"] = ()
    folded: bool = False
    """Whether a format that can hide it until asked should do so."""


Block = Item | Paragraph | Verbatim | Diagnostics | Table | Section


@dataclass(frozen=True)
class Annotation:
    """A remark for a code host to show beside a line. The report's blocks say the same for every other format."""

    rule: str
    """A short id, such as `missing-name`."""
    level: Literal["error", "warning", "note"]
    message: str
    file: str | None = None
    """As it is shown to the user: absolute, or relative to the working folder."""
    line: int | None = None
    column: int | None = None
    """Counted from 1, as lines are."""
    cell: int | None = None
    """In a notebook. `line` then counts within this cell, and is no line of the file."""
    silenced: str | None = None
    """The user's reason."""


@dataclass(frozen=True)
class Report:
    answer: Line
    """One sentence, which comes first."""
    blocks: Sequence[Block] = ()
    _: KW_ONLY
    data: Mapping[str, object]
    """The same for programs. Released keys keep their meaning."""
    appendix: Sequence[Block] = ()
    """Evidence for a reader who was not there when it ran, such as a maintainer. The terminal leaves it out."""
    status: Status = Status.ANSWERED
    error: ReproError | None = None
    """What went wrong beside the answer. It decides the exit status."""
    took_long: bool = False
    """Whether someone who asked for JSON is likely to be watching the progress, and should see the answer there."""
    annotations: Sequence[Annotation] = ()


def error_report(error: ReproError) -> Report:
    """For a reader who does not see standard error."""
    cause, *remedy = error_lines(error)
    return Report(cause, [Paragraph(remedy)] if remedy else [], data={}, status=status_of(error))


def pin_item(pin: Pin, label: str = "Pin") -> Item:
    return Item([f"{label}: ", (pin.requirement, Style.CODE)], [[remark] for remark in pin.remarks])


def command_span(*words: str) -> Span:
    """A command to paste."""
    return shlex.join(["repro", *words]), Style.CODE
