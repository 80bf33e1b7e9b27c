"""repro's side of the supervisor."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from repro.registry.errors import TransientFault
from repro.runner.host.process import Stop
from repro.runner.probe.report import Exit


def run_supervised(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], supervision: Mapping[str, object], stop: Stop
) -> Exit:
    orders = {"command": command, "folder": str(folder), "variables": variables, **supervision}
    stop.check()
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "repro.runner.probe.supervisor"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=os.name == "posix",
    ) as supervisor:
        lifeline, answers = supervisor.stdin, supervisor.stdout
        assert lifeline is not None and answers is not None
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
        raise TransientFault(f"A probe's supervisor ended early. {answer[0][-500:].decode(errors='replace')}") from None
