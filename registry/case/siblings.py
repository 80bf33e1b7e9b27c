"""The user's own modules that a script imports, found without running it."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from repro.registry.case.files import files_under
from repro.registry.util.text import MIB, read_bytes

_IMPORTING_CALLS = ("import_module", "__import__", "importorskip")


def imported_files(starts: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """`starts`, and all that they import from `folders`, directly or not. Of a package, every module."""
    found: set[Path] = set()
    waiting = list(starts)
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        found.add(file)
        for level, name in _imports(file):
            bases = [file.parents[level - 1]] if 0 < level <= len(file.parents) else folders
            inside = [base for base in bases if any(base.is_relative_to(folder) for folder in folders)]
            waiting += [module for base in inside for module in _modules(base, name.split("."), found)]
    return found


def parse_python(file: Path) -> ast.Module | None:
    """None for what only another Python can parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(read_bytes(file, 64 * MIB))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _modules(folder: Path, parts: list[str], found: set[Path]) -> list[Path]:
    for part in filter(str.isidentifier, parts):
        if os.path.isfile(marker := folder / part / "__init__.py"):  # noqa: PTH113 (Path raises on an overlong name)
            return [] if marker in found else [*(f for f in files_under(folder / part) if f.suffix == ".py"), marker]
        if os.path.isfile(module := folder / f"{part}.py"):  # noqa: PTH113
            return [module]
        folder /= part
    return []


def _imports(file: Path) -> Iterator[tuple[int, str]]:
    tree = parse_python(file)
    if tree is None:
        text = file.read_text(encoding="utf-8", errors="replace")
        yield from ((0, name) for name in re.findall(r"(?m)^\s*(?:from|import) +(\w[\w.]*)", text))
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Import(names):
                yield from ((0, alias.name) for alias in names)
            case ast.ImportFrom(module, names, level):
                yield from ((level, f"{module or ''}.{alias.name}") for alias in names)
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]):
                if called in _IMPORTING_CALLS:
                    yield 0, name
            case ast.Assign([ast.Name("pytest_plugins")], value):
                yield from ((0, str(each.value)) for each in ast.walk(value) if isinstance(each, ast.Constant))
