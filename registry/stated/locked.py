"""The versions that a project is at now."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from repro.registry.stated.declared import is_for_tests, requirement_lists
from repro.registry.stated.environment import StatedEnvironment
from repro.registry.stated.installed import interpreter_in
from repro.registry.stated.project_locks import fullest_lock, locks_in
from repro.registry.stated.sources import NothingStated, parse_environment, read_environment
from repro.registry.util import read_text

VENV_NAMES = (".venv", "venv")


def locked_environment(root: Path, python: str | None = None) -> StatedEnvironment | None:
    """Its lock file; or requirements that pin everything; or its virtual environment; or those that pin something."""
    venv = next((root / name for name in VENV_NAMES if interpreter_in(root / name)), None)
    installed = replace(read_environment(os.path.relpath(venv)), interpreter=None) if venv else None
    python = python or _pinned_python(root) or (installed.python if installed else None)
    if locks := locks_in(root):
        stated = fullest_lock([read_environment(os.path.relpath(lock), python) for lock in locks])
    elif (listed := _listed(root, python)) and not (installed and any(line.requirement for line in listed.left_out)):
        stated = listed
    else:
        return installed
    return replace(stated, python=python or stated.python)


def _pinned_python(root: Path) -> str | None:
    path = root / ".python-version"
    minor = re.search(r"(?m)^(?:\w+[-@])?(3\.\d+)", read_text(path)) if path.is_file() else None
    return minor[1] if minor else None


def _listed(root: Path, python: str | None) -> StatedEnvironment | None:
    paths = [path for name, path in requirement_lists(root).items() if is_for_tests(name)]
    constrained = _together([*paths, *filter(Path.is_file, [root / "constraints.txt"])], root, python)
    # Constraints that contradict the requirements cannot be in use, as after `upgrade --write`.
    return _together(paths, root, python) if constrained and constrained.disputed else constrained


def _together(paths: list[Path], root: Path, python: str | None) -> StatedEnvironment | None:
    together = "".join(f"-r {path.relative_to(root).as_posix()}\n" for path in paths)
    origin = " and ".join(os.path.relpath(path) for path in paths)
    with suppress(NothingStated):
        listed = parse_environment(together, origin, python, root / "-")
        return listed if listed.packages or listed.disputed else None
    return None
