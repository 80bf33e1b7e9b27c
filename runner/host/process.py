"""Running helper programs so that one request stops them all."""

import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_POLL_SECONDS = 0.1


class Stopped(BaseException):
    """Unwinds a worker thread once its session is ending."""


class Stop(threading.Event):
    """Set when a session ends. Whatever waits on a process or a server watches it."""

    def check(self) -> None:
        if self.is_set():
            raise Stopped


def run_program(
    command: Sequence[str | Path], stop: Stop, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    stop.check()
    with subprocess.Popen(
        command,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        # Out of reach of the terminal's Ctrl-C, which would make it look as if the program had failed.
        start_new_session=os.name == "posix",
    ) as process:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    stdout, stderr = process.communicate(timeout=_POLL_SECONDS)
                    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)
                stop.check()
        except BaseException:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            raise
