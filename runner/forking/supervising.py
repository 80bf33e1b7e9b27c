"""The process that stays between repro and one fork server. It supervises each fork as a plain probe is supervised.

It answers each line of orders with a line of JSON, and ends everything below it once its standard input closes.
"""

import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import IO, Any

from repro.runner.probe.orders import Orders, Supervise, carry_out
from repro.runner.probe.process_tree import end_descendants
from repro.runner.probe.supervisor import adopt_orphans, watch

_HOOK_VARIABLES = ("PYTHONPATH", "REPRO_REPORT")
_FOR_THE_SERVER = ("command", "folder", "site_packages", "statements")
_LAUNCH = "exec(compile(__import__('sys').stdin.read(), '<fork server>', 'exec'), {'__name__': 'fork_server'})"


class ServerLost(Exception):
    """One of its processes ended out of turn."""


class _Stack:
    """The server's processes, the bottom one first."""

    def __init__(self, orders: Orders, variables: dict[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._answers = self._socket.makefile("rb")
        with theirs:
            bottom = subprocess.Popen(
                [orders["command"][0], "-c", _LAUNCH, str(theirs.fileno())],
                cwd=orders["folder"],
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        assert bottom.stdin is not None
        with bottom.stdin:
            bottom.stdin.write((resources.files("repro.runner.forking") / "server.py").read_bytes())
        self.pids = [bottom.pid]

    def ask(self, orders: Orders | None) -> dict[str, Any]:
        with suppress(OSError):
            self._socket.sendall(json.dumps(orders).encode() + b"\n")
        return self.hear()

    def hear(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return dict(json.loads(self._answers.readline()))
        return {}

    def pop(self) -> None:
        if self.ask(None).get("ended") != self.pids.pop():
            raise ServerLost


@dataclass
class _Fork:
    """It has run its course when it ends or, if it was to import, when it joins the stack."""

    pid: int
    pipes: dict[str, IO[bytes]]
    stack: _Stack
    last_word: dict[str, Any] = field(default_factory=dict)

    @property
    def spared(self) -> list[int]:
        return self.stack.pids

    def wait(self) -> int:
        self.last_word = self.stack.hear()
        if "sought" in self.last_word:
            self.stack.pids.append(self.pid)
        return int(self.last_word.get("status", 0))

    def peak_bytes(self) -> int:
        return int(self.last_word.get("peak", 0))


class _Supervisor:
    def __init__(self, abandoned: threading.Event) -> None:
        self._abandoned = abandoned
        self._stack: _Stack | None = None

    def answer(self, orders: Orders, run: Callable[[Orders, Supervise], Orders | None]) -> Orders | None:
        """`depth` says how many stages of imports to keep. The folders are put back as the last of those left them."""
        while self._stack and len(self._stack.pids) > orders["depth"] + 1:
            self._stack.pop()
        saved = Path(orders["scratch"], "stages")
        for folder in map(Path, orders["folders"]):
            _remove(folder)
            if orders["depth"]:
                shutil.copytree(saved / str(orders["depth"]) / folder.name, folder, symlinks=True)
        _remove(Path(orders["folder"]))  # It held the script of that time.
        for path in map(Path, orders["wanted"].values()):
            path.unlink(missing_ok=True)
        result = run(orders, self._supervise)
        if result and result["sought"]:
            _remove(stage := saved / str(orders["depth"] + 1))
            for folder in map(Path, orders["folders"]):
                shutil.copytree(folder, stage / folder.name, symlinks=True)
        return result

    def _supervise(self, orders: Orders) -> Orders | None:
        variables = dict(orders["variables"])
        hook = {name: variables.pop(name) for name in _HOOK_VARIABLES}
        stack = self._stack = self._stack or _Stack(orders, variables)
        os.mkfifo(output := Path(orders["scratch"], "output"))
        with ExitStack() as cleaning:
            cleaning.callback(output.unlink)
            # Opening it to read would otherwise wait for a fork that may never come.
            pipe = cleaning.enter_context(os.fdopen(os.open(output, os.O_RDONLY | os.O_NONBLOCK), "rb"))
            asked = {name: value for name, value in orders.items() if name in _FOR_THE_SERVER}
            began = stack.ask({**asked, "variables": variables, "hook": hook, "output": str(output)})
            if "started" not in began:
                raise ServerLost
            os.set_blocking(pipe.fileno(), True)
            fork = _Fork(began["started"], {"stdout": pipe}, stack)
            result = watch(orders, lambda: fork, self._abandoned)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        if fork.last_word.get("ended") != fork.pid and "sought" not in fork.last_word:
            raise ServerLost
        return result and result | {"sought": fork.last_word.get("sought")}


def _remove(folder: Path) -> None:
    """What cannot be removed ends the server, so no probe meets what another left."""
    if folder.exists():
        shutil.rmtree(folder)


def serve(run: Callable[[Orders, Supervise], Orders | None]) -> None:
    """`run` is `carry_out`, or something that wraps it."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    abandoned = threading.Event()

    def listen() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        abandoned.set()
        lines.put(b"")
        end_descendants()  # The main thread may be waiting for one of them.

    adopt_orphans()
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    supervisor = _Supervisor(abandoned)
    try:
        with suppress(ServerLost, OSError):
            while line := lines.get():
                sys.stdout.write(json.dumps(supervisor.answer(json.loads(line), run)) + "\n")
                sys.stdout.flush()
    finally:
        end_descendants()
        os._exit(0)  # The listener may hold the lock on standard input, which a normal exit would wait for.


if __name__ == "__main__":
    serve(carry_out)
