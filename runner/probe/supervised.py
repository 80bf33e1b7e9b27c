"""repro's side of the supervisor."""

import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from weakref import WeakKeyDictionary, finalize

from repro.registry.errors import TransientFault
from repro.runner.host.process import Stop
from repro.runner.probe.report import Exit

_Pipes = tuple[IO[bytes], IO[bytes]]
"""To a supervisor, and from it."""


def run_supervised(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], supervision: Mapping[str, object], stop: Stop
) -> Exit:
    orders = {"command": command, "folder": str(folder), "variables": variables, **supervision}
    stop.check()
    with _forked_supervisor(stop) if sys.platform == "linux" else _spawned_supervisor() as (lifeline, answers):
        answer: list[bytes] = []
        reader = threading.Thread(target=lambda: answer.append(answers.read()))
        reader.start()
        try:
            with suppress(BrokenPipeError):
                lifeline.write(json.dumps(orders).encode() + b"\n")
                lifeline.flush()
            while reader.is_alive():
                stop.check()
                reader.join(0.1)
        finally:
            with suppress(BrokenPipeError):
                lifeline.close()
            reader.join()
    try:
        return Exit.parse(json.loads(answer[0]))
    except (ValueError, TypeError):
        stop.check()  # The session ended before its supervisor began.
        raise TransientFault(f"A probe's supervisor ended early. {answer[0][-500:].decode(errors='replace')}") from None


class Starter:
    """The process that forks supervisors. It is started when it is first needed, and again if it has died."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._requests: socket.socket | None = None
        self._end: Callable[[], object] = lambda: None

    def fork(self, pipes: Sequence[int]) -> None:
        with self._lock:
            try:
                socket.send_fds(self._requests or self._start(), [b"."], pipes)
            except ConnectionError:
                self.close()
                # If this one dies too, the pipes are closed, and that is reported as a supervisor that ended early.
                with suppress(ConnectionError):
                    socket.send_fds(self._start(), [b"."], pipes)

    def close(self) -> None:
        """Supervisors that are running are not disturbed."""
        with self._lock:
            self._end()
            self._requests = None

    def _start(self) -> socket.socket:
        self._requests, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "repro.runner.probe.supervisor_starter"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._end = finalize(self, _end_starter, process, self._requests)
        return self._requests


def _end_starter(process: subprocess.Popen[bytes], requests: socket.socket) -> None:
    requests.close()
    process.kill()
    process.wait()


_starters: WeakKeyDictionary[Stop, Starter] = WeakKeyDictionary()
_choosing_starter = threading.Lock()


def starter_for(stop: Stop) -> Starter:
    """Each session has its own, which ends with it."""
    with _choosing_starter:
        if stop not in _starters:
            _starters[stop] = Starter()
            stop.when_set(_starters[stop].close)
        return _starters[stop]


@contextmanager
def _forked_supervisor(stop: Stop) -> Iterator[_Pipes]:
    (their_input, lifeline), (answers, their_output) = os.pipe(), os.pipe()
    with os.fdopen(lifeline, "wb") as to_supervisor, os.fdopen(answers, "rb") as from_supervisor:
        try:
            starter_for(stop).fork([their_input, their_output])
        finally:
            os.close(their_input)
            os.close(their_output)
        yield to_supervisor, from_supervisor


@contextmanager
def _spawned_supervisor() -> Iterator[_Pipes]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "repro.runner.probe.supervisor"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=os.name == "posix",
    ) as supervisor:
        assert supervisor.stdin is not None and supervisor.stdout is not None
        yield supervisor.stdin, supervisor.stdout
