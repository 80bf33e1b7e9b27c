"""Reaching the Docker engine, and knowing which of its containers are ours."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import psutil
import requests
import urllib3
from docker.errors import APIError, DockerException

from repro.registry.errors import HostFault, TransientFault
from repro.registry.util import printable, redact, trim

OWNER_LABEL = "repro.owner"
ENGINE_ERRORS = (
    DockerException,
    requests.RequestException,
    urllib3.exceptions.HTTPError,
    ConnectionError,
    TimeoutError,
)
ENGINE_DISK_REMEDY = "Free room on Docker's disk: `repro gc`, or `docker system prune`."
_FORGOTTEN_AFTER_SECONDS = 24 * 3600


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=120, max_pool_size=64)
        system = client.version().get("Os")
    except ENGINE_ERRORS as error:
        where = redact(os.environ.get("DOCKER_HOST") or "its usual address")
        if "PermissionError" in str(error):
            raise HostFault(
                f"This user may not use the Docker engine at {where}.",
                "Join the `docker` group, or use rootless Docker, or --backend local.",
            ) from error
        raise HostFault(
            f"No Docker engine answers at {where}.", "Start Docker or set DOCKER_HOST, or use --backend local."
        ) from error
    if system != "linux":
        client.close()
        raise HostFault(f"The Docker engine runs {system} containers.", "Switch it to Linux containers.")
    return client


def is_local(client: docker.DockerClient) -> bool:
    """Whether it is reached through a socket or pipe of this machine."""
    return client.api.base_url.startswith("http+docker://local")


@contextmanager
def engine_faults() -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        why = shown(str(error.explanation if isinstance(error, APIError) else error))
        if "no space left on device" in why.lower():
            raise HostFault(f"Docker's disk is full: {why}", ENGINE_DISK_REMEDY) from error
        raise TransientFault(f"Docker failed: {why}", "`repro doctor` checks the engine.") from error


def shown(text: str) -> str:
    return trim(redact(printable(text)).strip(), 1200)


def build_network() -> str | None:
    return os.environ.get("REPRO_DOCKER_BUILD_NETWORK") or None


def volume_name() -> str:
    return os.environ.get("REPRO_DOCKER_VOLUME") or "repro-cache"


def owner_labels() -> dict[str, str]:
    return {OWNER_LABEL: f"{os.getpid()}@{_this_machine()}"}


def clear_abandoned(client: docker.DockerClient) -> int:
    """Removes the containers of repro processes that died. Those of living ones, and anyone else's, stay."""
    cleared = 0
    for container in client.api.containers(all=True, filters={"label": OWNER_LABEL}):
        pid, _, machine = container["Labels"][OWNER_LABEL].partition("@")
        died = machine == _this_machine() and pid.isdecimal() and not _is_alive(int(pid))
        # Another machine's processes cannot be seen from here, but its containers stop when it hangs up.
        forgotten = container["State"] != "running" and time.time() - container["Created"] > _FORGOTTEN_AFTER_SECONDS
        if died or forgotten:
            with suppress(APIError):  # Another repro got there first.
                client.api.remove_container(container["Id"], v=True, force=True)
                cleared += 1
    return cleared


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True


def _this_machine() -> str:
    """Whose process numbers these are."""
    try:
        return f"{socket.gethostname()}/{Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return socket.gethostname()
