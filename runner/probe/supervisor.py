"""A small process between repro and a probe. It enforces the limits, and ends every process that the probe started.

It reads one JSON line of orders, and prints one of what happened. Its standard input then stays open for as long as
repro lives, so even `kill -9` of repro leaves no probe running.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Protocol

KEPT_HEAD_BYTES = 4_000
KEPT_TAIL_BYTES = 28_000
MAX_SEARCHED_BYTES = 16 * 2**20
MAX_COMPARED_BYTES = 2**20
_POLL_SECONDS = 0.1
_MEASURING_POLL_SECONDS = 0.01
_SERVER_SECONDS = 10
_PR_SET_CHILD_SUBREAPER = 36


class Output:
    """Keeps only the start and the end of what it is given."""

    def __init__(self, tail_bytes: int) -> None:
        self._kept = bytearray()
        self._tail_bytes = tail_bytes
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        self._size += len(chunk)
        if len(self._kept) > KEPT_HEAD_BYTES + 2 * self._tail_bytes:
            del self._kept[KEPT_HEAD_BYTES : -self._tail_bytes]

    @property
    def is_whole(self) -> bool:
        return self._size <= KEPT_HEAD_BYTES + self._tail_bytes

    def text(self) -> str:
        ends = self._kept[:KEPT_HEAD_BYTES], self._kept[-self._tail_bytes :]
        return (self._kept if self.is_whole else "\n[… trimmed …]\n".encode().join(ends)).decode(errors="replace")


def _drain(pipe: IO[bytes], *outputs: Output) -> threading.Thread:
    def read() -> None:
        while chunk := os.read(pipe.fileno(), 2**16):
            for output in outputs:
                output.add(chunk)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    return reader


class Running(Protocol):
    """A probe's first process, which leads a session of its own."""

    @property
    def pid(self) -> int: ...

    @property
    def pipes(self) -> Mapping[str, IO[bytes]]: ...

    @property
    def spared(self) -> Collection[int]:
        """Those of our descendants that are no part of the probe."""

    def wait(self) -> int:
        """Its status, which is negative for a signal."""

    def peak_bytes(self) -> int:
        """Of the largest single process, once it has ended."""


class _NewProcess:
    spared = ()

    def __init__(self, orders: dict[str, Any]) -> None:
        process = subprocess.Popen(
            orders["command"],
            cwd=orders["folder"],
            env=orders["variables"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if orders["measure"] else subprocess.STDOUT,
            start_new_session=os.name == "posix",
        )
        self.pid, self.wait = process.pid, process.wait
        self.pipes = {name: pipe for name, pipe in (("stdout", process.stdout), ("stderr", process.stderr)) if pipe}

    def peak_bytes(self) -> int:
        if sys.platform == "win32":
            return 0
        import resource

        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def adopt_orphans() -> None:
    """Orphans, daemons among them, become our children instead of init's."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def supervise(orders: dict[str, Any]) -> dict[str, Any] | None:
    """Runs the command in a new process. None if repro went away first."""
    abandoned = threading.Event()

    def await_repro() -> None:
        os.read(0, 1)
        abandoned.set()

    adopt_orphans()
    threading.Thread(target=await_repro, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: abandoned.set())
    return watch(orders, lambda: _NewProcess(orders), abandoned)


def watch(orders: dict[str, Any], start: Callable[[], Running], abandoned: threading.Event) -> dict[str, Any] | None:
    """None if it was `abandoned`, or if how it ended cannot be learned."""
    measure, folder = orders["measure"], Path(orders["folder"])
    if measure == "output":
        from repro.runner.probe.saved_files import saved_since, stamps_in

        files_before = stamps_in(folder)
    began = time.monotonic()
    probe = start()
    with suppress(OSError):
        Path(f"/proc/{probe.pid}/oom_score_adj").write_text("1000")
    output = Output(MAX_SEARCHED_BYTES if orders["searched"] else KEPT_TAIL_BYTES)
    streams = {name: Output(MAX_COMPARED_BYTES) for name in probe.pipes if measure}
    readers = [_drain(pipe, output, *([streams[name]] if measure else [])) for name, pipe in probe.pipes.items()]
    ended = threading.Event()
    statuses: list[int] = []
    end_times: list[float] = []

    def await_probe() -> None:
        statuses.append(probe.wait())
        end_times.append(time.monotonic())
        ended.set()

    threading.Thread(target=await_probe, daemon=True).start()
    peak, killed_for = 0, None
    poll_seconds = _MEASURING_POLL_SECONDS if measure == "memory" else _POLL_SECONDS
    try:
        if not ended.wait(poll_seconds):
            # Importing psutil takes longer than a small probe does.
            from repro.runner.probe.process_tree import ProcessTree

            tree = ProcessTree(orders["memory_bytes"], probe.spared, exact=measure == "memory")
            while killed_for is None and not ended.is_set() and not abandoned.is_set():
                killed_for = tree.limit_reached() or (
                    "timeout" if time.monotonic() - began > orders["seconds"] else None
                )
                peak = tree.peak_bytes
                ended.wait(0 if killed_for else poll_seconds)
    finally:
        seconds = min([*end_times, time.monotonic()]) - began
        _end_process_tree(probe)
    # A fork's status comes from its server, which the script may have stopped.
    if not ended.wait(_SERVER_SECONDS if probe.spared else None) or abandoned.is_set():
        return None
    peak = max(peak, probe.peak_bytes())
    if killed_for is None and peak > orders["memory_bytes"]:
        killed_for = "memory"  # It went over between two looks.
    for reader in readers:
        reader.join(2)
    return {
        "status": statuses[0],
        "killed_for": killed_for,
        "output": output.text(),
        "is_whole": output.is_whole,
        "streams": {name: stream.text() if stream.is_whole else None for name, stream in streams.items()},
        "saved": saved_since(folder, files_before) if measure == "output" else {},
        "seconds": seconds,
        "peak": peak,
    }


def _end_process_tree(probe: Running) -> None:
    if sys.platform != "win32" and probe.pid not in probe.spared:
        with suppress(OSError):
            os.killpg(probe.pid, signal.SIGKILL)
    if sys.platform == "linux":
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return  # Every orphan would be our child, so there is none.
    from repro.runner.probe.process_tree import end_descendants

    end_descendants(probe.spared)


def main() -> None:
    with suppress(BrokenPipeError):
        sys.stdout.write(json.dumps(supervise(json.loads(sys.stdin.buffer.readline()))))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
