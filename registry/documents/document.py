"""What a document holds, as its reader finds it and as it is run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from repro.registry.model import Script
from repro.registry.stated import StatedEnvironment
from repro.registry.util import one_line, redact, shorten


@dataclass(frozen=True)
class Position:
    line: int
    cell: int | None = None
    """In a notebook. `line` then counts within that cell."""

    def __str__(self) -> str:
        return f"cell {self.cell}, line {self.line}" if self.cell else f"line {self.line}"

    def below(self, lines: int) -> "Position":
        return Position(self.line + lines, self.cell)


class Echo(Enum):
    """Which bare expressions have their values shown. A failure often comes from the repr."""

    PYTHON = "every one outside a function or class"
    IPYTHON = "the last one"
    NOTEBOOK = "the last one, also as HTML"
    SCRIPT = "the last one, unless it is a call: there is no other reason to write it"


@dataclass(frozen=True)
class Piece:
    """A cell, a block of code, or one input of a session."""

    place: Position
    text: str
    echo: Echo
    output: str = ""
    """What the document shows below it."""


@dataclass(frozen=True)
class OmittedCode:
    place: Position
    text: str
    reason: str
    harmless: bool = False
    """Whether the outcome is sure to be the same without it."""

    def __str__(self) -> str:
        first = self.text.strip().partition("\n")[0]
        return f"{self.place}: {shorten(redact(one_line(first)), 80)} ({self.reason})"


@dataclass
class Extract:
    """What a reader finds."""

    pieces: list[Piece] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    """The lines that may state versions or install packages. In a text file, code leaves blank lines here."""
    omissions: list[OmittedCode] = field(default_factory=list)
    modules: dict[str, str] = field(default_factory=dict)
    """Blocks that other blocks import, by file name."""


@dataclass(frozen=True)
class Line:
    place: Position
    text: str
    """As the document has it."""


@dataclass(frozen=True, kw_only=True)
class Document:
    script: Script
    """It has the document's name. Except for a notebook, its lines have the document's numbers too."""
    standalone: str
    """The same code as one file that imports nothing of ours."""
    lines: Mapping[int, Line]
    """By their numbers in the script."""
    is_notebook: bool
    requirements: Sequence[str]
    """What it installs, without the exact versions. Those are in `stated`."""
    assumed: Sequence[str]
    """Well-known packages that it imports, and neither installs nor states."""
    stated: StatedEnvironment | None
    installs_its_project: bool
    imports: frozenset[str]
    """Top-level names, outside the standard library."""
    undefined: frozenset[str]
    runs_files: Sequence[str]
    """The scripts that it starts with `%run` or `!python`."""
    omissions: Sequence[OmittedCode]

    def listing(self) -> str:
        """The code, with the line numbers that a traceback gives."""
        shown, cell, width = [], None, len(str(max(self.lines)))
        for number, line in self.lines.items():
            if line.place.cell != cell:
                shown.append(f"  cell {(cell := line.place.cell)}")
            shown.append(f"  {number:>{width + 2}}  {line.text}".rstrip())
        return redact("\n".join(shown))

    def failing_line(self, output: str) -> Line | None:
        """The innermost of its own lines in the last traceback that has one."""
        numbers = re.findall(rf'File "(?:[^"]*/)?{re.escape(self.script.filename)}(?:\.py)?", line (\d+)', output)
        return self.lines.get(int(numbers[-1])) if numbers else None
