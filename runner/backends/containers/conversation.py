"""A container that is spoken to in lines of JSON.

Its standard input closes when we hang up or die, and each of our programs ends on that. Nothing sent this way shows
in `docker inspect`, and no folder has to be shared with the engine, which may be on another machine.
"""

import json
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import docker
from docker.errors import APIError, NotFound
from docker.types import LogConfig
from docker.utils.socket import STDOUT

from repro.runner.backends.containers.attached import Attached
from repro.runner.backends.containers.engine import ENGINE_ERRORS, engine_faults, owner_labels, shown
from repro.runner.host.process import Stop

PYTHON = "/opt/repro/python"
_MAX_LINE_BYTES = 64 * 2**20
_KEPT_COMPLAINT_BYTES = 4000


def own_program(module: str) -> list[str]:
    """The command for a module of this package. It ignores whatever Python settings the base image has."""
    launch = "import runpy, sys; sys.path.append('/opt/repro/lib'); runpy.run_module(sys.argv[1], run_name='__main__')"
    return [PYTHON, "-I", "-S", "-c", launch, f"{__package__}.{module}"]


class Conversation:
    """Starts on creation. Whoever creates one closes it, which removes the container."""

    def __init__(
        self,
        client: docker.DockerClient,
        image: str,
        command: Sequence[str],
        hear: Callable[[bytes], None],
        user: str = "0:0",
        **host_settings: Any,
    ) -> None:
        self.name = f"repro-{uuid.uuid4().hex[:12]}"
        self.ended = threading.Event()
        self._api = client.api
        self._hear = hear
        self._complaints = b""
        self._stream: Attached | None = None
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._sending = threading.Lock()
        try:
            with engine_faults():
                host_config = self._api.create_host_config(
                    cap_drop=["ALL"],
                    security_opt=["no-new-privileges"],
                    log_config=LogConfig(type="none"),
                    **host_settings,
                )
                self._api.create_container(
                    image,
                    list(command),
                    name=self.name,
                    user=user,
                    working_dir="/",
                    stdin_open=True,
                    labels=owner_labels(),
                    host_config=host_config,
                    use_config_proxy=False,
                )
                self._stream = Attached(
                    self._api.attach_socket(self.name, dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1))
                )
                self._api.start(self.name)
            self._reader.start()
        except BaseException:
            self.close()
            raise

    def say(self, message: object) -> None:
        """A container that has ended does not hear it; `ended` tells."""
        assert self._stream
        with self._sending, suppress(OSError, ValueError):
            self._stream.send(json.dumps(message).encode() + b"\n")

    def wait(self, stop: Stop, seconds: float) -> dict[str, Any] | None:
        """The container's state once it has ended; None if that takes longer."""
        give_up = time.monotonic() + seconds
        while not self.ended.wait(0.1):
            stop.check()
            if time.monotonic() > give_up:
                return None
        with engine_faults():
            self._api.wait(self.name, timeout=60)
            state: dict[str, Any] = self._api.inspect_container(self.name)["State"]
        return state

    @property
    def complaints(self) -> str:
        """The end of its standard error."""
        return shown(self._complaints.decode(errors="replace"))

    def close(self) -> None:
        # Whatever cannot be removed now is cleared by the next run.
        with suppress(*ENGINE_ERRORS):
            try:
                self._api.remove_container(self.name, v=True, force=True)
            except NotFound:
                # Interrupted, the engine may still be creating it.
                if self._stream is None:
                    time.sleep(0.5)
                    self._api.remove_container(self.name, v=True, force=True)
            except APIError:
                self._api.wait(self.name, timeout=30, condition="removed")
        if self._stream is not None:
            self._stream.hang_up()
            if self._reader.is_alive():
                self._reader.join(5)
            self._stream.close()

    def _read(self) -> None:
        assert self._stream
        line = bytearray()
        try:
            for channel, chunk in self._stream.frames():
                if channel != STDOUT:
                    self._complaints = (self._complaints + chunk)[-_KEPT_COMPLAINT_BYTES:]
                    continue
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    self._hear(bytes(line + end))
                    line.clear()
                if len(line) < _MAX_LINE_BYTES:
                    line += rest
        except (OSError, ValueError) as error:
            self._complaints += f"\nThe connection to it broke: {error}".encode()
        finally:
            self.ended.set()


def output_of(
    client: docker.DockerClient, image: str, command: Sequence[str], stop: Stop, **host_settings: Any
) -> tuple[bool, str]:
    """Whether a short command succeeded, and then its output, or else what went wrong."""
    lines: list[bytes] = []
    conversation = Conversation(client, image, command, lines.append, network_mode="none", **host_settings)
    try:
        state = conversation.wait(stop, 120)
    finally:
        conversation.close()
    output = b"\n".join(lines).decode(errors="replace")
    if state and state["ExitCode"] == 0:
        return True, output
    return False, shown(f"{output}\n{conversation.complaints}") or "it gave no answer"
