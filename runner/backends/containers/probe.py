"""One probe in one container."""

import base64
import json
import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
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
from repro.runner.probe.hub import users_hub
from repro.runner.probe.job import Job
from repro.runner.probe.linked_data import OMIT_REMEDY, LinkedData
from repro.runner.probe.report import MAX_REPORT_BYTES, Exit, Written, evidence_from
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
    orders = _orders(job, leased, bool(gpus))
    if is_local(client):
        orders["variables"] |= {name: os.environ[name] for name in PROCESSOR_VARIABLES if name in os.environ}
    memory = job.limits.memory_bytes + _SUPERVISOR_BYTES
    models = _users_models(client) if job.access.hub else []
    last_line: deque[bytes] = deque(maxlen=1)
    stop.check()
    conversation = Conversation(
        client,
        image,
        own_program("inside"),
        last_line.append,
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
    written = Written(*(None if result[name] is None else base64.b64decode(result[name]) for name in Written._fields))
    layout = replace(leased.layout, scratch=str(_SCRATCH.root))
    return evidence_from(_exit(result, state["OOMKilled"]), written, layout, job), result["compiled"]


def data_mounts(client: docker.DockerClient, script: Script, data: LinkedData) -> list[Mount]:
    if not (script.linked or script.outside):
        return []
    if not is_local(client):
        example = [*(file.path for file in script.linked.values()), *script.outside][0]
        raise InputError(f"The Docker engine is on another machine, so it cannot mount {example}.", OMIT_REMEDY)
    folders = {f"{_OUTSIDE}{folder}": folder for folder in script.outside}
    folders |= {_DATA: data.folder_for(script)} if script.linked else {}
    return [Mount(inside, str(folder), "bind", read_only=True) for inside, folder in folders.items()]


def _users_models(client: docker.DockerClient) -> list[Mount]:
    """An engine on another machine cannot see them, and its probes download what they need."""
    cache = users_hub().cache
    return [Mount(_USERS_MODELS, str(cache), "bind", read_only=True)] if is_local(client) and cache.is_dir() else []


def _orders(job: Job, leased: Leased, has_gpu: bool) -> dict[str, Any]:
    files = _SCRATCH.files(job)
    variables = {} if has_gpu else dict(NO_GPU)
    if job.script.linked or job.script.outside:
        variables |= {"REPRO_DATA": _DATA, "REPRO_OUTSIDE": _OUTSIDE}
    hub = _SCRATCH.root / "hub"
    if job.access.hub:
        variables |= users_hub().variables(hub)
    if job.access.network:
        variables |= proxies()
        if certificates := authorities():
            files[_SCRATCH.root / "authorities.pem"] = certificates.encode()
            variables |= dict.fromkeys(BUNDLE_VARIABLES, str(_SCRATCH.root / "authorities.pem"))
    return {
        "command": _SCRATCH.command(PurePosixPath(leased.python), job),
        "folder": str(_SCRATCH.work),
        "folders": list(map(str, _SCRATCH.folders)),
        "files": {str(path): base64.b64encode(content).decode() for path, content in files.items()},
        "variables": {
            **_SCRATCH.variables(job),
            **variables,
            "VIRTUAL_ENV": leased.layout.prefix,
            "PYTHONPYCACHEPREFIX": str(_SCRATCH.root / "bytecode"),
        },
        "bytecode": leased.bytecode,
        "models": {_USERS_MODELS: str(hub)} if job.access.hub else {},
        "wanted": {name: str(getattr(_SCRATCH, name)) for name in Written._fields},
        "max_bytes": MAX_REPORT_BYTES,
        **job.supervision,
    }


def _exit(result: dict[str, Any], oom_killed: bool) -> Exit:
    # The engine raises the same flag when the whole host runs out, which says nothing about the probe.
    ended = Exit.parse(result, starved=oom_killed and result["reached_limit"] is False)
    return replace(ended, killed_for=Ending.MEMORY) if oom_killed else ended
