"""The cells of a Jupyter notebook."""

import json
import re
from dataclasses import dataclass
from typing import Any

from repro.registry.documents.document import Echo, Extract, OmittedCode, Piece, Position
from repro.registry.errors import InputError
from repro.registry.util import MIB

MAX_NOTEBOOK_BYTES = 100 * MIB
_SKIPPING_TAGS = ("raises-exception", "skip-execution")
_PRINTS_VERSIONS = re.compile(r"(?i)\bpip3?\b|version|\benv\b|watermark")


@dataclass(frozen=True)
class NotebookCell:
    number: int
    """Among all the notebook's cells, from 1."""
    language: str
    """Such as python or markdown."""
    source: str
    printed: str
    tags: tuple[str, ...]


def read_cells(text: str) -> list[NotebookCell]:
    try:
        notebook = json.loads(text)
        kernel = ((notebook.get("metadata") or {}).get("kernelspec") or {}).get("language") or "python"
        language = "python" if kernel.lower().startswith("python") else kernel
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        return [_cell(number, cell, language) for number, cell in enumerate(cells, 1)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("it is not a valid notebook") from error


def _cell(number: int, cell: dict[str, Any], language: str) -> NotebookCell:
    source = re.sub(r"\r\n?", "\n", "".join(cell.get("source") or cell.get("input") or ""))
    outputs = (output.get("text") or output.get("data", {}).get("text/plain") for output in cell.get("outputs") or ())
    printed = "\n".join("".join(output) for output in outputs if output)
    tags = tuple((cell.get("metadata") or {}).get("tags") or ())
    return NotebookCell(number, language if cell["cell_type"] == "code" else cell["cell_type"], source, printed, tags)


def from_notebook(text: str) -> Extract:
    found, cells = Extract(), read_cells(text)
    for cell in cells:
        place = Position(1, cell.number)
        if cell.language != "python" or not cell.source.strip():
            continue
        if tag := next((tag for tag in _SKIPPING_TAGS if tag in cell.tags), None):
            found.omissions.append(OmittedCode(place, cell.source, f"the cell is tagged {tag}"))
            continue
        found.pieces.append(Piece(place, cell.source.rstrip(), Echo.NOTEBOOK, cell.printed))
        found.prose += cell.printed.split("\n") if _PRINTS_VERSIONS.search(cell.source) else []
    # Not its commands, which are advice to the reader: Jupyter would not run them.
    texts = (cell.source for cell in cells if cell.language == "markdown")
    found.prose += [line for text in texts for line in text.split("\n") if " install " not in line]
    return found
