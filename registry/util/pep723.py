"""Finding the metadata block of a PEP 723 script."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

from repro.registry.errors import InputError

OPENING = "# /// script"
CLOSING = "# ///"


@dataclass(frozen=True)
class SplitScript:
    metadata: dict[str, Any]
    code: str
    """The script without its block."""


def split_script(source: str, origin: str) -> SplitScript:
    lines = source.split("\n")
    # Editors and pastes leave trailing blanks; ignoring the block for that would drop the dependencies in silence.
    openings = [number for number, line in enumerate(lines) if line.rstrip() == OPENING]
    if not openings:
        return SplitScript({}, source)
    if len(openings) > 1:
        raise InputError(f"{origin}, line {openings[1] + 1}: a second '{OPENING}' block; expected only one.")
    start = openings[0]
    end = _closing_line(lines, start)
    if end is None:
        raise InputError(
            f"{origin}, line {start + 1}: the '{OPENING}' block is not closed.",
            f"Start each of its lines with '# ', and end it with '{CLOSING}'.",
        )
    # The padding makes a TOML error carry the line number of the file.
    content = "\n" * (start + 1) + "\n".join(line[2:] for line in lines[start + 1 : end])
    try:
        metadata = tomllib.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin}: the script block is not valid TOML: {error}.") from error
    return SplitScript(metadata, "\n".join(lines[:start] + lines[end + 1 :]))


def _closing_line(lines: list[str], start: int) -> int | None:
    end = None
    for number in range(start + 1, len(lines)):
        if not re.match("#( |$)", lines[number]):
            break
        if lines[number].rstrip() == CLOSING:
            end = number
    return end


def as_block(toml: str) -> str:
    return "\n".join([OPENING, *(f"# {line}".rstrip() for line in toml.rstrip("\n").split("\n")), CLOSING, ""])
