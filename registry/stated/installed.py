"""Environments that exist on this machine. Reading one imports none of its packages and writes nothing."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from email.parser import HeaderParser
from importlib import metadata
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.stated.environment import StatedEnvironment, Statements
from repro.registry.stated.requirement_lines import NOT_FROM_AN_INDEX

_INTERPRETERS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
# The first entry of the path is the working folder.
_QUESTION = "import sys; path = sys.path[1:]; del sys.path[0]; import json; print(json.dumps([sys.version, path]))"
_PATIENCE_SECONDS = 60


def interpreter_in(folder: Path) -> Path | None:
    return next((folder / name for name in _INTERPRETERS if (folder / name).is_file()), None)


def read_folder(folder: Path) -> StatedEnvironment:
    if interpreter := interpreter_in(folder):
        return read_interpreter(interpreter, str(folder))
    # An environment outlives the Python that it was made from, and still says what it held.
    sites = [*folder.glob("lib/python3*/site-packages"), *folder.glob("Lib/site-packages")]
    if not sites:
        inside = [name for name in (".venv", "venv", "uv.lock", "poetry.lock") if (folder / name).exists()]
        remedy = f"Did you mean {folder / inside[0]}?" if inside else "Name one, an interpreter, or a list of packages."
        raise InputError(f"{folder} is not a virtual environment.", remedy)
    return _read_sites(sites[0].parent.name.removeprefix("python"), [str(sites[0])]).environment(str(folder))


def read_interpreter(interpreter: Path, origin: str) -> StatedEnvironment:
    interpreter = interpreter.absolute()  # Not resolved: the link is what makes it a virtual environment's.
    try:
        answer = subprocess.run(
            [interpreter, "-B", "-E", "-c", _QUESTION],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            check=True,
        )
        version, path = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise InputError(f"{interpreter} does not run as a Python.", "Give the output of `pip freeze`.") from error
    return _read_sites(version, path).environment(origin, interpreter)


def _read_sites(python: str, path: list[str]) -> Statements:
    found = Statements()
    found.state_python(python)
    seen: set[str] = set()
    for folder in path:
        here = set()
        for distribution in metadata.distributions(path=[folder]):
            fields = HeaderParser().parsestr(
                distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
            )
            name, version = fields["Name"], fields["Version"]
            if not name or not version or name.lower() in seen:
                continue
            here.add(name.lower())
            # conda's builds record the folder they were built in, though they are releases.
            direct = distribution.read_text("direct_url.json")
            if direct and (distribution.read_text("INSTALLER") or "").strip() != "conda":
                found.leave_out(f"{name} {version}", NOT_FROM_AN_INDEX, name=name)
            else:
                found.pin(name, version, f"{name} {version}")
        seen |= here
    return found


def project_interpreter() -> Path | None:
    """That of the active environment, or else of ./.venv."""
    # conda's base is active in every shell, so it yields to the project's environment.
    conda = None if os.environ.get("CONDA_DEFAULT_ENV") == "base" else os.environ.get("CONDA_PREFIX")
    folders = filter(None, (os.environ.get("VIRTUAL_ENV"), conda, ".venv"))
    return _first_for_work(interpreter_in(Path(folder).absolute()) for folder in folders)


def ambient_interpreter() -> Path:
    """That of the virtual environment which holds repro, or else the first on the PATH."""
    if interpreter := _first_for_work(_ambient_candidates()):
        return interpreter
    raise InputError("No Python environment is active.", "Activate one, or name it or its `pip freeze` output.")


def _ambient_candidates() -> Iterator[Path | None]:
    if sys.prefix != sys.base_prefix:
        yield interpreter_in(Path(sys.prefix).absolute())
    for folder in os.get_exec_path():
        program = shutil.which("python", path=folder) or shutil.which("python3", path=folder)
        yield Path(program) if program else None


def _first_for_work(interpreters: Iterable[Path | None]) -> Path | None:
    return next((found for found in interpreters if found and not _holds_a_tool(found.parent.parent)), None)


def _holds_a_tool(prefix: Path) -> bool:
    """Whether uvx, `uv tool` or pipx made it, for a program and not for the user's work."""
    marked = any((prefix / name).exists() for name in ("uv-receipt.toml", "pipx_metadata.json"))
    return marked or prefix.resolve().parent.name.startswith("archive-v")
