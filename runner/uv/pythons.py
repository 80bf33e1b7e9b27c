"""Finding an interpreter of a given minor version."""

import json
import os
import shutil
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from repro.registry.errors import HostFault
from repro.runner.host.process import Stop, run_program
from repro.runner.uv.command import Uv

PREFERRED_MINOR = 11
MINORS = tuple(f"3.{minor}" for minor in sorted(range(6, 16), key=lambda minor: (abs(minor - PREFERRED_MINOR), minor)))
_DESCRIPTION = (
    "[sys.implementation.name, '%d.%d' % sys.version_info[:2], sys.version,"
    " os.path.realpath(getattr(sys, '_base_executable', sys.executable)), sysconfig.get_config_var('Py_GIL_DISABLED'),"
    " os.path.dirname(os.__file__)]"
)
_DESCRIBE = f"import json, os, sys, sysconfig; print(json.dumps({_DESCRIPTION}))"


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
        # The one that we run on need not be started to be asked.
        if own := _fitting(eval(_DESCRIPTION, {"os": os, "sys": sys, "sysconfig": sysconfig}), minor):
            return own
        described = (self._describe(path, minor) for path in self._candidates(minor))
        return next(filter(None, described), None)

    def get(self, minor: str) -> Interpreter:
        """Downloads it if need be, and if uv may."""
        with self._lock:
            if minor not in self._found:
                self._found[minor] = self.installed(minor) or self._download(minor)
            return self._found[minor]

    def _download(self, minor: str) -> Interpreter:
        remedy = (
            f"Install it (`uv python install {minor}` or `pyenv install {minor}`), or choose another with --python."
        )
        missing = f"Python {minor} is needed and was not found"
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
        pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
        yield from _newest_first(pyenv / "versions", f"{minor}.*")
        if on_path := shutil.which(f"python{minor}"):
            yield Path(on_path)
        # Not `uv python find`, which one broken pyenv shim makes fail.
        yield from _newest_first(Path(self._uv.require("python", "dir").strip()), f"cpython-{minor}.*")

    def _describe(self, path: Path, minor: str) -> Interpreter | None:
        try:
            return _fitting(json.loads(run_program([path, "-I", "-c", _DESCRIBE], self._stop).stdout), minor)
        except (OSError, ValueError):
            return None


def _fitting(description: Sequence[str], minor: str) -> Interpreter | None:
    implementation, found, build, executable, free_threaded, stdlib = description
    fits = (implementation, found) == ("cpython", minor) and not free_threaded
    return Interpreter(Path(executable), build, stdlib) if fits else None


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    installs = sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name), reverse=True)
    return [install / ("python.exe" if os.name == "nt" else "bin/python") for install in installs]
