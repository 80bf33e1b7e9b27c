"""Running programs and threads so that one request stops them all."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

from repro.registry.errors import TransientFault
from repro.runner.events import Observer, Remark

_T = TypeVar("_T")
_R = TypeVar("_R")
_RETRY_PAUSES = (0.5, 2.0)
_POLL_SECONDS = 0.1


class Stopped(BaseException):
    """Unwinds a worker thread once its session is ending."""


class Stop(threading.Event):
    """Set when a session ends. Whatever waits on a process or a server watches it."""

    def __init__(self) -> None:
        super().__init__()
        self._callbacks: list[Callable[[], object]] = []

    def set(self) -> None:
        super().set()
        for callback in self._callbacks:
            callback()

    def when_set(self, callback: Callable[[], object]) -> None:
        """It may be called more than once."""
        self._callbacks.append(callback)
        if self.is_set():
            callback()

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


def in_parallel(work: Callable[[_T], _R], items: Iterable[_T], threads: int, stop: Stop) -> Iterator[tuple[_T, _R]]:
    """Yields each item with its result as it finishes."""
    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = {pool.submit(work, item): item for item in items}
            for future in as_completed(futures):
                yield futures[future], future.result()
        except KeyboardInterrupt:
            stop.set()
            raise
        finally:
            # After a fault, the probes that are already running may finish and be stored.
            try:
                pool.shutdown(cancel_futures=True)
            except KeyboardInterrupt:
                stop.set()
                raise


def retrying(work: Callable[[], _R], stop: Stop, observer: Observer) -> _R:
    for pause in _RETRY_PAUSES:
        try:
            return work()
        except TransientFault as fault:
            stop.check()
            observer(Remark(f"{fault.message.splitlines()[0]} Trying again.", warning=True))
            stop.wait(pause)
    return work()
