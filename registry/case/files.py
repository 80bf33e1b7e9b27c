"""The files that a script needs beside it: those that it imports, and those that the user includes."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from repro.registry.documents.syntax import parsed
from repro.registry.errors import InputError
from repro.registry.util import MIB, absolute, read_bytes

MAX_SNAPSHOT_BYTES = 256 * MIB
_IMPORTING_CALLS = ("import_module", "__import__", "importorskip")
NEVER_SOURCE = frozenset(
    [".git", ".hg", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".ipynb_checkpoints"]
)


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or those in the folder, through links too. Caches and virtual environments are left out."""
    if path.is_file():
        yield path
    for folder, subfolders, names in os.walk(path, followlinks=True):
        above = {above.resolve() for above in (Path(folder), *Path(folder).parents)}
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if name not in NEVER_SOURCE
            and not name.endswith(".egg-info")
            and not Path(folder, name, "pyvenv.cfg").exists()
            and Path(folder, name).resolve() not in above
        ]
        yield from (file for name in sorted(names) if name != ".git" and (file := Path(folder, name)).is_file())


def snapshot(files: Mapping[str, Path]) -> dict[str, bytes]:
    size = sum(file.stat().st_size for file in files.values())
    if size > MAX_SNAPSHOT_BYTES:
        largest = max(files.values(), key=lambda file: file.stat().st_size)
        raise InputError(
            f"The script's files come to {size // MIB} MiB, and at most {MAX_SNAPSHOT_BYTES // MIB} MiB are copied for"
            f" each probe. The largest is {largest}.",
            "Let the script read large data by its absolute path.",
        )
    return {name: read_bytes(file, MAX_SNAPSHOT_BYTES) for name, file in sorted(files.items())}


def included_files(paths: Iterable[str | Path], script_folder: Path) -> dict[str, bytes]:
    """A probe's folder stands for the script's folder and the working one, so a path keeps its place in each."""
    files: dict[str, Path] = {}
    for given in paths:
        path = Path(given).expanduser()
        if not path.exists() and not (path := script_folder / path).exists():
            raise InputError(f"--include {given}: there is no such file or folder.")
        path = absolute(path)
        bases = [base for base in (absolute(script_folder), Path.cwd()) if path.is_relative_to(base)] or [path.parent]
        found = {file.relative_to(base).as_posix(): file for file in files_under(path) for base in bases}
        if not found:
            raise InputError(f"--include {given}: it holds no files.")
        files |= found
    return snapshot(files)


def imported_files(starts: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """`starts`, and all that they import from `folders`, directly or not. Of a package, every module."""
    found: set[Path] = set()
    waiting = list(starts)
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        found.add(file)
        for level, name in _imports_in(read_bytes(file, 64 * MIB)):
            bases = [file.parents[level - 1]] if 0 < level <= len(file.parents) else folders
            inside = [base for base in bases if any(base.is_relative_to(folder) for folder in folders)]
            waiting += [module for base in inside for module in _modules(base, name.split("."), found)]
    return found


def modules_of(source: str, folder: Path) -> list[Path]:
    """The files in `folder` that this code imports."""
    names = (name for level, name in _imports_in(source) if not level)
    return [module for name in names for module in _modules(folder, name.split("."), set())]


def parse_python(file: Path) -> ast.Module | None:
    return parsed(read_bytes(file, 64 * MIB))


def _modules(folder: Path, parts: list[str], found: set[Path]) -> list[Path]:
    for part in filter(str.isidentifier, parts):
        if os.path.isfile(marker := folder / part / "__init__.py"):  # noqa: PTH113 (Path raises on an overlong name)
            return [] if marker in found else [*(f for f in files_under(folder / part) if f.suffix == ".py"), marker]
        if os.path.isfile(module := folder / f"{part}.py"):  # noqa: PTH113
            return [module]
        folder /= part
    return []


def _imports_in(source: str | bytes) -> Iterator[tuple[int, str]]:
    tree = parsed(source)
    if tree is None:
        text = source if isinstance(source, str) else source.decode(errors="replace")
        yield from ((0, name) for name in re.findall(r"(?m)^[ \t]*(?:from|import) +(\w[\w.]*)", text))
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
                yield from ((0, str(child.value)) for child in ast.walk(value) if isinstance(child, ast.Constant))
