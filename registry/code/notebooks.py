"""The Python in a Jupyter notebook."""

import json
import re
from collections.abc import Iterator

from repro.registry.errors import InputError

_CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*\s*%%(\w+).*")
_RUN_THEIR_CELL = {"time", "timeit", "capture", "prun", "debug", "memit", "px"}
# A magic, a shell command or a request for help, with the lines that continue it. `!=` and `% x` go on an expression.
_NOT_PYTHON = re.compile(
    r"(?m)^(?P<indent>[ \t]*)(?P<targets>[\w., ()\[\]'\"]+= *)?"
    r"(?:!(?!=)|%(?=[A-Za-z])|\?|[\w.]+\?{1,2}$"
    r"|(?:pip3?|conda|git|wget|cd|ls|cat|mkdir|rm|cp|mv) +[\w./~$-])(?:.*\\\n)*.*"
)


def code_cells(text: str) -> Iterator[tuple[int, str]]:
    """Each after its number among all the notebook's cells. Those in another language are left out."""
    try:
        notebook = json.loads(text)
        metadata = notebook.get("metadata") or {}
        language = (metadata.get("kernelspec") or {}).get("language") or "python"
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        sources = ["".join(cell.get("source") or cell.get("input") or "") for cell in cells]
        is_code = [cell["cell_type"] == "code" and language.lower().startswith("python") for cell in cells]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("it is not a valid notebook") from error
    for number, source in enumerate(sources, 1):
        magic = _CELL_MAGIC.match(source)
        if is_code[number - 1] and (magic is None or magic[1] in _RUN_THEIR_CELL):
            yield number, source if magic is None else "\n" * magic[0].count("\n") + source[magic.end() :]


def without_magics(cell: str) -> str:
    """Every line keeps its number."""

    def blank(found: re.Match[str]) -> str:
        return f"{found['indent']}{found['targets'] or ''}[]" + "\n" * found[0].count("\n")

    return _NOT_PYTHON.sub(blank, re.sub(r"(?m)^([ \t]*)%time +", r"\1", cell))
