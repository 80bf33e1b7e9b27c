"""Finding an interpreter of a given minor version."""

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from repro.registry.errors import HostFault
from repro.runner.host.process import Stop, run_program
from repro.runner.uv.command import Uv

_OLDEST_MINOR_OF_UV = 8
PREFERRED_MINOR = 11
MINORS = tuple(f"3.{minor}" for minor in sorted(range(6, 16), key=lambda minor: (abs(minor - PREFERRED_MINOR), minor)))
_DESCRIBE = (
    "import json, os, sys, sysconfig;"
    "print(json.dumps([sys.implementation.name, '%d.%d' % sys.version_info[:2], sys.version,"
    " os.path.realpath(getattr(sys, '_base_executable', sys.executable)), sysconfig.get_config_var('Py_GIL_DISABLED'),"
    " os.path.dirname(os.__file__)]))"
)


@dataclass(frozen=True)
class Interpreter:
    path: Path
    build: str
    stdlib: str


class Pythons:
    def __init__(self, uv: Uv, stop: Stop) -> None:
        self._uv = uv
        self._stop = stop
        self._found: dict[str, Interpreter] = {}
        self._lock = threading.Lock()

    def installed(self, minor: str) -> Interpreter | None:
        described = (self._describe(path, minor) for path in self._candidates(minor))
        return next(filter(None, described), None)

    def get(self, minor: str) -> Interpreter:
        """Downloads it if need be, and if uv may."""
        with self._lock:
            if minor not in self._found:
                self._found[minor] = self.installed(minor) or self._download(minor)
            return self._found[minor]

    def _download(self, minor: str) -> Interpreter:
        is_offered = int(minor.partition(".")[2]) >= _OLDEST_MINOR_OF_UV
        other = f"`uv python install {minor}`" if is_offered else f"conda's python={minor} on PATH"
        remedy = f"Install it (`pyenv install {minor}`, or {other}), or choose another with --python."
        missing = f"Python {minor} is needed and was not found"
        if not is_offered:
            raise HostFault(f"{missing}, and uv has none so old.", remedy)
        if os.environ.get("UV_PYTHON_DOWNLOADS", "").lower() in ("never", "manual", "false", "0"):
            raise HostFault(f"{missing}.", remedy)
        try:
            self._uv.require("python", "install", "--no-bin", minor)
        except HostFault as fault:
            raise HostFault(f"{missing}, and uv could not download it.", remedy) from fault
        if (interpreter := self.installed(minor)) is None:
            raise HostFault(f"{missing}.", remedy)
        return interpreter

    def _candidates(self, minor: str) -> Iterator[Path]:
        if minor == "{}.{}".format(*sys.version_info):
            yield Path(sys.executable)
        pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
        yield from _newest_first(pyenv / "versions", f"{minor}.*")
        if on_path := shutil.which(f"python{minor}"):
            yield Path(on_path)
        # Not `uv python find`, which one broken pyenv shim makes fail.
        yield from _newest_first(Path(self._uv.require("python", "dir").strip()), f"cpython-{minor}.*")

    def _describe(self, path: Path, minor: str) -> Interpreter | None:
        try:
            answer = run_program([path, "-I", "-c", _DESCRIBE], self._stop).stdout
            implementation, found, build, executable, free_threaded, stdlib = json.loads(answer)
        except (OSError, ValueError):
            return None
        fits = (implementation, found) == ("cpython", minor) and not free_threaded
        return Interpreter(Path(executable), build, stdlib) if fits else None


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    installs = sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name), reverse=True)
    return [install / ("python.exe" if os.name == "nt" else "bin/python") for install in installs]
