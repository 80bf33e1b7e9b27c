"""Where a code host shows an annotation. It knows files by their paths in the repository, and knows no cells."""

import os
from pathlib import Path

from repro.cli.report.model import Annotation
from repro.registry.util import absolute


def hosted_path(file: str) -> Path:
    """From the top of the repository, or without one from the working folder. Absolute if it lies outside."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    path = absolute(Path(file))
    return next((way.relative_to(top) for way in (path, Path(os.path.realpath(path))) if way.is_relative_to(top)), path)


def line_and_column(annotation: Annotation) -> tuple[int | None, int | None]:
    """In the file itself."""
    if annotation.file is None or annotation.cell is not None or not annotation.line:
        return None, None
    return annotation.line, annotation.column or None


def message_with_cell(annotation: Annotation) -> str:
    if annotation.cell is None:
        return annotation.message
    line = f", line {annotation.line}" if annotation.line else ""
    return f"Cell {annotation.cell}{line}: {annotation.message}"
