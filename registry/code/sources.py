"""From a file to its syntax trees."""

import ast
import io
import sys
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from repro.registry.documents.notebooks import MAX_NOTEBOOK_BYTES, read_cells
from repro.registry.documents.syntax import without_magics
from repro.registry.errors import InputError
from repro.registry.util import MIB, decode, read_bytes

MAX_SCRIPT_BYTES = 5 * MIB


@dataclass(frozen=True, eq=False)
class CodeCell:
    """A notebook's cell, or a whole script."""

    path: Path
    number: int | None
    text: str
    tree: ast.Module


def parse_file(path: Path) -> Iterator[CodeCell]:
    """Raises InputError with the reason, but only after all the cells that can be parsed."""
    if path.suffix == ".ipynb":
        notebook, errors = decode(read_bytes(path, MAX_NOTEBOOK_BYTES), "it"), []
        cells = read_cells(notebook) if notebook.strip() else ()
        for cell in (cell for cell in cells if cell.language == "python"):
            try:
                yield _parsed(path, cell.number, dedent(without_magics(dedent(cell.source))))
            except InputError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return
    content = read_bytes(path, MAX_SCRIPT_BYTES)
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    except SyntaxError:
        encoding = "utf-8"
    # The names that matter are ASCII, so a comment in some other code page does no harm.
    yield _parsed(path, None, decode(content, "it", encoding, errors="replace"))


def _parsed(path: Path, number: int | None, text: str) -> CodeCell:
    cell = f"cell {number}, " if number else ""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About invalid escapes, which are no concern of ours.
            return CodeCell(path, number, text, ast.parse(text))
    except SyntaxError as error:
        python = f"Python {sys.version_info[0]}.{sys.version_info[1]}"
        raise InputError(f"{cell}line {error.lineno} is not valid {python} ({error.msg})") from error
    except (RecursionError, MemoryError, ValueError) as error:
        raise InputError(f"{cell}it is nested too deeply") from error
