"""Telling which kind of statement a source is."""

import glob
import os
import re
import shutil
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.stated.environment import StatedEnvironment, Statements
from repro.registry.stated.installed import ambient_interpreter, project_interpreter, read_folder, read_interpreter
from repro.registry.stated.listing import read_listing
from repro.registry.stated.locks import read_lock
from repro.registry.stated.project_locks import fullest_lock, nearest_locks
from repro.registry.stated.projects import read_project
from repro.registry.stated.requirement_lines import Include
from repro.registry.util import MIB, decode, read_bytes

MAX_ENVIRONMENT_BYTES = 32 * MIB
_INTERPRETER_NAME = re.compile(r"(?i)(python|pypy)[\d.]*t?(\.exe)?")
# A Markdown fence, the command that printed it, and what pip adds.
_AROUND_A_FILE = re.compile(
    r"(?m)^(?:[ \t]*```\w*|(?:\(\S+\) )?(?:\S+@\S+)?\$ (?:cat|pip3?|conda|uv|python3?) .*|\[notice\] .*)$"
)


class NothingStated(InputError):
    """The text was read, and names no package."""


def read_environment(source: str | Path | None = None, python: str | None = None) -> StatedEnvironment:
    """A virtual environment, an interpreter, or a file in any known format; by default, the current environment.

    `python` is the minor version for which markers are settled, in place of the stated one or 3.11.
    """
    if source is None:
        return current_environment(python)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (Path raises on an overlong name)
        return read_folder(path)
    if _INTERPRETER_NAME.fullmatch(path.name):
        program = path if path.is_file() else shutil.which(source)
        if program and os.access(program, os.X_OK):
            return read_interpreter(Path(program), str(source))
    return parse_environment(_read(path), str(source), python, path)


def current_environment(python: str | None = None) -> StatedEnvironment:
    """The one the user works in, or else the project's lock file. Never that in which uvx or pipx keeps repro."""
    interpreter = project_interpreter()
    if interpreter is None and (locks := nearest_locks(Path.cwd())):
        return fullest_lock([read_environment(os.path.relpath(lock), python) for lock in locks])
    interpreter = interpreter or ambient_interpreter()
    return read_interpreter(interpreter, str(interpreter))


def parse_environment(
    text: str, origin: str = "the text", python: str | None = None, path: Path | None = None
) -> StatedEnvironment:
    """Other files that it names are read only if `path` says where the text is from."""
    found = Statements(python)
    _read_any(found, text, origin, path, set())
    environment = found.environment(origin)
    if not environment.packages and not any(
        line.package for line in environment.left_out if line.doubtful or not line.unread
    ):
        raise NothingStated(
            f"{origin} states no package versions.",
            "Give the output of `pip freeze` or `conda list`, a lock or project file, or a virtual environment.",
        )
    return environment


def _read_any(found: Statements, text: str, origin: str, path: Path | None, seen: set[Path]) -> None:
    def include(name: str) -> bool:
        if path is None:
            return False
        matches = sorted(glob.glob(name, root_dir=path.parent)) if "*" in name else [name]  # noqa: PTH207 (it may be absolute)
        files = [other for match in matches if os.path.isfile(other := path.parent / match)]  # noqa: PTH113
        for other in files:
            if other.resolve() not in seen:
                seen.update([path.resolve(), other.resolve()])
                _read_any(found, _read(other), str(other), other, seen)
        return bool(files)

    unfenced = _AROUND_A_FILE.sub("", text.replace("\xa0", " "))
    is_structured = (
        read_lock(found, unfenced, origin)
        or read_project(found, unfenced, origin, include)
        or _read_yaml(found, unfenced, include)
    )
    if not is_structured:
        read_listing(found, text, include)


def _read(path: Path) -> str:
    # Names and versions are ASCII, so the code page of the rest does not matter.
    return decode(read_bytes(path, MAX_ENVIRONMENT_BYTES), str(path), errors="replace")


def _read_yaml(found: Statements, text: str, include: Include) -> bool:
    from repro.registry.stated.conda_files import read_conda_file  # Slow to import.

    return read_conda_file(found, text, include)
