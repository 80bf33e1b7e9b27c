"""Which files are a project's code."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from repro.registry.errors import InputError
from repro.registry.util import MIB, absolute, decode, read_bytes

MAX_FILES = 50_000
_SUFFIXES = (".py", ".ipynb")
_NEVER_CODE = {".git", ".hg", ".ipynb_checkpoints", "__pycache__", "node_modules", "site-packages", ".tox", ".nox"}
_MARKS_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")

Rules = Sequence[tuple[Path, GitIgnoreSpec]]
"""Each with the folder to which its patterns are relative, outermost first."""


def code_files(paths: Sequence[str | Path], excluded: Rules = ()) -> list[Path]:
    """A file or folder that is named is read even if git ignores it."""
    found: dict[Path, None] = {}
    for given in paths:
        path = absolute(Path(given))
        if not os.path.exists(path):  # noqa: PTH110 (Path raises on an overlong name)
            raise InputError(f"There is no file or folder {given}.")
        files = _walk(path, _rules_above(path), excluded) if path.is_dir() else [path]
        for file in (file for file in files if not _is_ignored(file, excluded)):
            found[file] = None
            if len(found) > MAX_FILES:
                raise InputError(f"{given} has more than {MAX_FILES:,} files of code.", "Name fewer, or use --exclude.")
    if not found:
        where = ", ".join(map(str, paths))
        raise InputError(f"There is no Python file or notebook in {where}, but for those ignored or excluded.")
    return list(found)


def patterns_in(folder: Path, patterns: Sequence[str]) -> Rules:
    """They are written as in `.gitignore`."""
    try:
        return [(absolute(folder), GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns))]
    except ValueError as error:
        raise InputError(f"Cannot use the patterns for {folder}: {error}.") from error


def _walk(folder: Path, above: Rules, excluded: Rules) -> Iterator[Path]:
    rules = [*above, *_rules_in(folder)]
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder  # It is then named as unreadable, and does not pass for empty.
        return
    for entry in entries:
        if not entry.is_dir():
            if entry.suffix in _SUFFIXES and entry.is_file() and not _is_ignored(entry, rules):
                yield entry
        elif _may_hold_code(entry) and not _is_ignored(entry, rules, "/") and not _is_ignored(entry, excluded, "/"):
            yield from _walk(entry, rules, excluded)


def _may_hold_code(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / mark) for mark in _MARKS_ENVIRONMENT)  # noqa: PTH110 (it never raises)
    return not (folder.name in _NEVER_CODE or folder.is_symlink() or is_environment)


def _is_ignored(path: Path, rules: Rules, ending: str = "") -> bool:
    """The innermost file that mentions it decides."""
    relative = ((spec, Path(os.path.relpath(path, folder)).as_posix()) for folder, spec in reversed(rules))
    verdicts = (spec.check_file(name + ending).include for spec, name in relative)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _rules_in(folder: Path) -> Rules:
    files = filter(os.path.isfile, (folder / ".git/info/exclude", folder / ".gitignore"))
    texts = (decode(read_bytes(file, MIB), str(file), errors="replace") for file in files)
    # git skips a line that ends in a lone backslash, or that is only `!`.
    lines = [line for text in texts for line in text.split("\n") if not line.endswith("\\") and line.strip() != "!"]
    return patterns_in(folder, lines) if lines else []


def _rules_above(folder: Path) -> Rules:
    """Those of its repository, unless they ignore the very folder that was asked for."""
    top = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder)
    rules = [rule for above in reversed(folder.parents) if above.is_relative_to(top) for rule in _rules_in(above)]
    return [] if _is_ignored(folder, rules, "/") else rules
