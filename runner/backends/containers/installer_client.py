"""repro's side of the installer."""

import itertools
import json
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import docker
from docker.types import Mount

from repro.registry.errors import HostFault, InputError, TransientFault
from repro.registry.util import digest_of
from repro.runner.backends.containers.conversation import Conversation, own_program
from repro.runner.backends.containers.engine import (
    ENGINE_DISK_REMEDY,
    build_network,
    engine_faults,
    is_local,
    volume_name,
)
from repro.runner.backends.containers.handover import install_settings
from repro.runner.backends.containers.image import tar_of
from repro.runner.backends.containers.messages import OFFLINE_MOUNT, VOLUME, Leased
from repro.runner.environments.builder import InstallRequest
from repro.runner.events import Observer, Remark
from repro.runner.host.process import Stop, Stopped
from repro.runner.index.settings import IndexSettings
from repro.runner.sources.archive import Archive
from repro.runner.sources.base import InstalledBase
from repro.runner.uv import DISK_REMEDY, Refusal


class InstallerClient:
    """Starts the installer when it is first needed, and again if it has died."""

    def __init__(
        self,
        client: docker.DockerClient,
        image: str,
        settings: IndexSettings,
        stop: Stop,
        observer: Observer,
        base: str | None = None,
    ) -> None:
        self._client = client
        self._image = image
        self._settings = settings
        self._base = base
        if settings.bundle and not is_local(client):
            raise InputError("The Docker engine is on another machine, so it cannot mount the bundle.", "Run there.")
        self._stop = stop
        self._observer = observer
        self._conversation: Conversation | None = None
        self._closed = False
        self._sent: set[str] = set()
        self._starting = threading.Lock()
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[dict[str, Any]]] = {}

    def base(self) -> InstalledBase | None:
        return InstalledBase.model_validate(self.ask("base")) if self._base else None

    def lease(self, wanted: InstallRequest) -> Leased | Refusal:
        message = wanted.model_dump(mode="json")
        for sent, archive in zip(message["archives"], wanted.archives, strict=True):
            sent["path"] = self._send(archive)
        answer = self.ask("lease", order=message)
        return Refusal(*answer["refusal"]) if "refusal" in answer else Leased.model_validate(answer["leased"])

    def end_lease(self, leased: Leased, compiled: Sequence[str] = ()) -> None:
        self.ask("end_lease", ticket=leased.ticket, compiled=compiled)

    def ask(self, action: str, **arguments: object) -> Any:
        conversation = self._running()
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        try:
            conversation.say({"number": number, "do": action, "with": arguments})
            while not future.done():
                self._stop.check()
                if conversation.ended.is_set() and not future.done():
                    raise TransientFault(
                        f"The container that installs environments ended early. {conversation.complaints}",
                        "`repro doctor` checks the engine.",
                    )
                with suppress(TimeoutError):
                    future.result(0.1)
        finally:
            del self._waiting[number]
        reply = future.result()
        if "fault" in reply:
            raise (TransientFault if reply["transient"] else HostFault)(reply["fault"], self._remedy(reply))
        return reply["answer"]

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if self._conversation:
                self._conversation.close()

    def _running(self) -> Conversation:
        with self._starting:
            if self._closed:
                raise Stopped
            if self._conversation and not self._conversation.ended.is_set():
                return self._conversation
            if self._conversation:
                self._conversation.close()
            bundle = self._settings.bundle
            settings = install_settings(self._settings) | {"base": self._base}
            self._sent.clear()
            self._conversation = Conversation(
                self._client,
                self._image,
                own_program("installer"),
                self._hear,
                mounts=[
                    Mount(VOLUME, volume_name()),
                    *([Mount(OFFLINE_MOUNT, str(bundle), "bind", read_only=True)] if bundle else []),
                ],
                network_mode="none" if bundle else build_network(),
            )
            self._conversation.say(settings)
            return self._conversation

    def _send(self, archive: Archive) -> str:
        """Returns its path in the container."""
        conversation = self._running()
        path = f"archives/{digest_of([archive.name, archive.source, str(archive.path)])}/{archive.path.name}"
        with self._starting:
            if path not in self._sent:
                content = tar_of({path: archive.path.read_bytes()})
                with engine_faults():
                    self._client.api.put_archive(conversation.name, "/", content.getvalue())
                self._sent.add(path)
        return f"/{path}"

    def _hear(self, line: bytes) -> None:
        message = json.loads(line)
        if "remark" in message:
            self._observer(Remark(message["remark"]))
        elif future := self._waiting.get(message["number"]):
            future.set_result(message)

    def _remedy(self, reply: dict[str, Any]) -> str | None:
        if reply["remedy"] == DISK_REMEDY:
            return ENGINE_DISK_REMEDY
        hosts = {urlsplit(index.url).hostname for index in self._settings.indexes}
        if reply["transient"] and build_network() != "host" and hosts & {"localhost", "127.0.0.1", "::1"}:
            return "A container has a loopback of its own. To reach this index, set REPRO_DOCKER_BUILD_NETWORK=host."
        return str(reply["remedy"]) if reply["remedy"] else None
