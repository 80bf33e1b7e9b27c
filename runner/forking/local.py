"""A fork server on this machine."""

import json
import select
import subprocess
import sys
from contextlib import ExitStack, suppress
from typing import Any

from repro.runner.host.process import Stop
from repro.runner.probe.local_run import scratch_folder
from repro.runner.probe.orders import Orders
from repro.runner.probe.scratch import Scratch

_POLL_SECONDS = 0.1


class LocalConnection:
    def __init__(self, stop: Stop) -> None:
        self._stop = stop
        self._closing = ExitStack()
        self.scratch = Scratch(self._closing.enter_context(scratch_folder()))
        command = [sys.executable, "-P", "-m", "repro.runner.forking.supervising"]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._supervisor = self._closing.enter_context(subprocess.Popen(command, **pipes, start_new_session=True))

    def ask(self, orders: Orders) -> dict[str, Any] | None:
        lifeline, answers = self._supervisor.stdin, self._supervisor.stdout
        assert lifeline is not None and answers is not None
        self._stop.check()
        with suppress(BrokenPipeError, ValueError):
            lifeline.write(json.dumps(orders).encode() + b"\n")
            lifeline.flush()
            while not select.select([answers], [], [], _POLL_SECONDS)[0]:
                self._stop.check()
            answer: dict[str, Any] | None = json.loads(answers.readline())
            return answer
        return None

    def close(self) -> None:
        """Closing its standard input ends it."""
        with suppress(BrokenPipeError):
            self._closing.close()
