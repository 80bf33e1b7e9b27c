"""A container for one probe, or for the forks of one script."""

import json
import os
import queue
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath, PurePosixPath
from typing import Any

import docker
from docker.types import DeviceRequest, Mount

from repro.registry.errors import InputError, TransientFault
from repro.registry.model import Ending, Evidence, Script
from repro.registry.util import MIB
from repro.runner.backends.containers.conversation import Conversation, own_program
from repro.runner.backends.containers.engine import build_network, is_local, volume_name
from repro.runner.backends.containers.handover import BUNDLE_VARIABLES, authorities, proxies
from repro.runner.backends.containers.messages import VOLUME, Leased
from repro.runner.host.process import Stop
from repro.runner.probe.hub import Hub, hub_for
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import OMIT_REMEDY, LinkedData
from repro.runner.probe.orders import Orders
from repro.runner.probe.report import Exit, Written, evidence_from
from repro.runner.probe.scratch import NO_GPU, PROCESSOR_VARIABLES, Scratch

_NOBODY = "65534:65534"
_SCRATCH = Scratch(PurePosixPath("/tmp/repro-probe"))
_USERS_MODELS = "/hub"
_DATA, _OUTSIDE = "/repro-data", "/repro-outside"
_SUPERVISOR_BYTES = 64 * MIB
_MAX_TASKS = 8192
"""Threads count too. The supervisor ends a probe at far fewer processes; this holds until it looks."""
_GRACE_SECONDS = 120


def run_in_container(
    client: docker.DockerClient,
    image: str,
    job: Job,
    leased: Leased,
    gpus: Sequence[DeviceRequest],
    data: Sequence[Mount],
    stop: Stop,
) -> tuple[Evidence, list[str]]:
    """The evidence, and the sources that the probe had to compile."""
    orders = orders_for(client, job, leased, bool(gpus))
    last_line: deque[bytes] = deque(maxlen=1)
    stop.check()
    conversation = _container(client, image, "inside", last_line.append, job, gpus, data)
    try:
        conversation.say(orders)
        state = conversation.wait(stop, job.limits.seconds + _GRACE_SECONDS)
    finally:
        conversation.close()
    if state is None:
        raise TransientFault("A probe's container stopped responding.", "`repro doctor` checks the engine.")
    result = None
    with suppress(ValueError, IndexError):
        result = json.loads(last_line[0]) if state["ExitCode"] == 0 else None
    if result is None:
        if state["OOMKilled"]:  # Files in /dev/shm can fill the limit, and then the supervisor goes too.
            return Evidence(ending=Ending.MEMORY, peak_memory_bytes=job.limits.memory_bytes), []
        raise TransientFault(f"A probe's container ended early (status {state['ExitCode']}). {conversation.complaints}")
    layout = replace(leased.layout, scratch=str(_SCRATCH.root))
    return evidence_from(_exit(result, state["OOMKilled"]), Written.decoded(result), layout, job), result["compiled"]


class ContainerConnection:
    """To a fork server in a container that is as closed as the job's own would be."""

    scratch = _SCRATCH

    def __init__(
        self, client: docker.DockerClient, image: str, job: Job, gpus: Sequence[DeviceRequest], stop: Stop
    ) -> None:
        self._stop = stop
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._conversation = _container(client, image, "inside_forking", self._lines.put, job, gpus, ())

    def ask(self, orders: Orders) -> dict[str, Any] | None:
        self._conversation.say(orders)
        give_up = time.monotonic() + orders["seconds"] + _GRACE_SECONDS
        while time.monotonic() < give_up and not self._conversation.ended.is_set():
            self._stop.check()
            with suppress(queue.Empty, ValueError):
                answer: dict[str, Any] | None = json.loads(self._lines.get(timeout=0.1))
                return answer
        return None

    def close(self) -> None:
        self._conversation.close()


def _container(
    client: docker.DockerClient,
    image: str,
    program: str,
    hear: Callable[[bytes], None],
    job: Job,
    gpus: Sequence[DeviceRequest],
    data: Sequence[Mount],
) -> Conversation:
    memory = job.limits.memory_bytes + _SUPERVISOR_BYTES
    models = _users_models(client, hub) if (hub := hub_for(job)) else []
    return Conversation(
        client,
        image,
        own_program(program),
        hear,
        # Models and data may be readable by their owner alone.
        f"{os.getuid()}:65534" if (models or data) and os.name == "posix" and os.getuid() else _NOBODY,
        # A volume without a name goes with its container. Unlike a tmpfs, what is written there is not memory.
        mounts=[Mount(VOLUME, volume_name(), read_only=True), Mount("/tmp", None), *models, *data],
        network_mode=build_network() if job.access.network else "none",
        read_only=True,
        mem_limit=memory,
        memswap_limit=memory,
        shm_size=memory,
        pids_limit=_MAX_TASKS,
        device_requests=list(gpus),
    )


def data_mounts(client: docker.DockerClient, script: Script, data: LinkedData) -> list[Mount]:
    if not (script.linked or script.outside):
        return []
    if not is_local(client):
        example = [*(file.path for file in script.linked.values()), *script.outside][0]
        raise InputError(f"The Docker engine is on another machine, so it cannot mount {example}.", OMIT_REMEDY)
    folders = {f"{_OUTSIDE}{folder}": folder for folder in script.outside}
    folders |= {_DATA: data.folder_for(script)} if script.linked else {}
    return [Mount(inside, str(folder), "bind", read_only=True) for inside, folder in folders.items()]


def _users_models(client: docker.DockerClient, hub: Hub) -> list[Mount]:
    """An engine on another machine cannot see them, and its probes download what they need."""
    cache = hub.cache
    return [Mount(_USERS_MODELS, str(cache), "bind", read_only=True)] if is_local(client) and cache.is_dir() else []


def orders_for(client: docker.DockerClient, job: Job, leased: Leased, has_gpu: bool) -> Orders:
    files: dict[PurePath, bytes] = {}
    variables = _SCRATCH.variables(job) | _SCRATCH.variables_of(leased.layout) | ({} if has_gpu else NO_GPU)
    if is_local(client):
        variables |= {name: os.environ[name] for name in PROCESSOR_VARIABLES if name in os.environ}
    if job.script.linked or job.script.outside:
        variables |= {"REPRO_DATA": _DATA, "REPRO_OUTSIDE": _OUTSIDE}
    hub = _SCRATCH.root / "hub"
    if given := hub_for(job):
        variables |= given.variables(hub)
    if job.access.network:
        variables |= proxies()
        if certificates := authorities():
            files[_SCRATCH.root / "authorities.pem"] = certificates.encode()
            variables |= dict.fromkeys(BUNDLE_VARIABLES, str(_SCRATCH.root / "authorities.pem"))
    shared = {"bytecode": leased.bytecode, "models": {_USERS_MODELS: str(hub)} if given else {}}
    return _SCRATCH.orders(PurePosixPath(leased.python), job, variables, files) | shared


def _exit(result: dict[str, Any], oom_killed: bool) -> Exit:
    # The engine raises the same flag when the whole host runs out, which says nothing about the probe.
    ended = Exit.parse(result, starved=oom_killed and result["reached_limit"] is False)
    return replace(ended, killed_for=Ending.MEMORY) if oom_killed else ended
