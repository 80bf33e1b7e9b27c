"""Taking copies of the files that a script needs."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.util.files import absolute
from repro.registry.util.text import MIB, read_bytes

MAX_SNAPSHOT_BYTES = 256 * MIB
_NEVER_SOURCE = frozenset(
    [".git", ".hg", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".ipynb_checkpoints"]
)


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or those in the folder, through links too. Caches and virtual environments are left out."""
    if path.is_file():
        yield path
    for folder, subfolders, names in os.walk(path, followlinks=True):
        above = {each.resolve() for each in (Path(folder), *Path(folder).parents)}
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if name not in _NEVER_SOURCE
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
