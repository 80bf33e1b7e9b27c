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
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

KEPT_HEAD_BYTES = 4_000
KEPT_TAIL_BYTES = 28_000
_POLL_SECONDS = 0.1
_PR_SET_CHILD_SUBREAPER = 36


class Output:
    """Drains a pipe for ever, and keeps only its start and its end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._head = self._tail = b""
        self._dropped = False
        self._reader = threading.Thread(target=self._drain, args=(pipe.fileno(),), daemon=True)
        self._reader.start()

    def _drain(self, descriptor: int) -> None:
        while chunk := os.read(descriptor, 2**16):
            room = KEPT_HEAD_BYTES - len(self._head)
            self._head += chunk[:room]
            tail = self._tail + chunk[room:]
            self._dropped |= len(tail) > KEPT_TAIL_BYTES
            self._tail = tail[-KEPT_TAIL_BYTES:]

    def text(self) -> str:
        self._reader.join(2)
        return (self._head + ("\n[… trimmed …]\n".encode() if self._dropped else b"") + self._tail).decode(
            errors="replace"
        )


def supervise(orders: dict[str, Any]) -> dict[str, Any] | None:
    """None if repro went away first."""
    if sys.platform == "linux":
        # Orphans, daemons among them, become our children instead of init's.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    began = time.monotonic()
    probe = subprocess.Popen(
        orders["command"],
        cwd=orders["folder"],
        env=orders["variables"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=os.name == "posix",
    )
    with suppress(OSError):
        Path(f"/proc/{probe.pid}/oom_score_adj").write_text("1000")
    assert probe.stdout is not None
    output = Output(probe.stdout)
    ended, abandoned = threading.Event(), threading.Event()

    def await_probe() -> None:
        probe.wait()
        ended.set()

    def await_repro() -> None:
        os.read(0, 1)
        abandoned.set()

    for waiter in (await_probe, await_repro):
        threading.Thread(target=waiter, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: abandoned.set())

    peak, killed_for = 0, None
    try:
        if not ended.wait(_POLL_SECONDS):
            # Importing psutil takes longer than a small probe does.
            from repro.runner.probe.process_tree import ProcessTree

            tree = ProcessTree(orders["memory_bytes"])
            while killed_for is None and not ended.is_set() and not abandoned.is_set():
                killed_for = tree.limit_reached() or (
                    "timeout" if time.monotonic() - began > orders["seconds"] else None
                )
                peak = tree.peak_bytes
                ended.wait(0 if killed_for else _POLL_SECONDS)
    finally:
        seconds = time.monotonic() - began
        _end_process_tree(probe.pid)
    probe.wait()
    if abandoned.is_set():
        return None
    peak = max(peak, _largest_child_bytes())
    if killed_for is None and peak > orders["memory_bytes"]:
        killed_for = "memory"  # It went over between two looks.
    return {
        "status": probe.returncode,
        "killed_for": killed_for,
        "output": output.text(),
        "seconds": seconds,
        "peak": peak,
    }


def _largest_child_bytes() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _end_process_tree(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
    if sys.platform == "linux":
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return  # Every orphan would be our child, so there is none.
    from repro.runner.probe.process_tree import end_descendants

    end_descendants()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        sys.stdout.write(json.dumps(supervise(json.loads(sys.stdin.buffer.readline()))))
        sys.stdout.flush()
