"""Reaching the Docker engine, and knowing which of its containers are ours."""

import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
import psutil
import requests
import urllib3
from docker.context import ContextAPI
from docker.errors import APIError, DockerException
from docker.utils import kwargs_from_env
from requests.adapters import BaseAdapter

from repro.registry.errors import HostFault, TransientFault
from repro.registry.util import printable, redact, trim
from repro.runner.backends.containers.ssh import SshAdapter

OWNER_LABEL = "repro.owner"
ENGINE_ERRORS = (
    DockerException,
    requests.RequestException,
    urllib3.exceptions.HTTPError,
    ConnectionError,
    TimeoutError,
)
ENGINE_DISK_REMEDY = "Free room on Docker's disk: `repro gc`, or `docker system prune`."
_POOL_SIZE = 64
_FORGOTTEN_AFTER_SECONDS = 24 * 3600


class _Api(docker.APIClient):
    def __init__(self, ssh: SshAdapter | None, **settings: Any) -> None:
        self._ssh = ssh
        # The SDK must not see an ssh address, for which it would want paramiko.
        address = {"base_url": "tcp://engine.invalid:2375"} if ssh else settings
        try:
            super().__init__(**address, timeout=120, max_pool_size=_POOL_SIZE)
        except BaseException:
            self.close()
            raise

    def get_adapter(self, url: str) -> BaseAdapter:
        return self._ssh or super().get_adapter(url)

    def merge_environment_settings(self, url: Any, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        # requests would put REQUESTS_CA_BUNDLE in place of the engine's own authority.
        return super().merge_environment_settings(url, proxies, stream, self.verify, cert)

    def _set_auth_headers(self, headers: object) -> None:
        """A build starts from an image that is there already, so it needs no login and no credential helper."""

    def close(self) -> None:
        super().close()
        if self._ssh:
            self._ssh.close()


class _Client(docker.DockerClient):
    def __init__(self, api: _Api) -> None:
        self.api = api


def connect() -> docker.DockerClient:
    address, ssh = "", None
    try:
        settings: dict[str, Any] = dict(kwargs_from_env())
        if "base_url" not in settings:
            settings = ContextAPI.kwargs_from_context() | settings
        address = str(settings.get("base_url") or "")
        ssh = SshAdapter(address, _POOL_SIZE) if address.startswith("ssh://") else None
        client = _Client(_Api(ssh, **settings))
        system = client.version().get("Os")
    except ENGINE_ERRORS as error:
        why = (ssh and ssh.complaint) or str(error)
        raise _unreachable(address or os.environ.get("DOCKER_HOST", ""), why) from error
    if system != "linux":
        client.close()
        raise HostFault(f"The Docker engine runs {system} containers.", "Switch it to Linux containers.")
    return client


def _unreachable(address: str, why: str) -> HostFault:
    where = redact(address or "its usual address")
    if address.startswith("ssh://"):
        return HostFault(
            f"No Docker engine answers at {where}: {shown(why)}",
            "`ssh HOST docker version` must work without asking anything. Or use --backend local.",
        )
    if "PermissionError" in why:
        return HostFault(
            f"This user may not use the Docker engine at {where}.",
            "Join the `docker` group, or use rootless Docker, or --backend local.",
        )
    if re.search("SSL|TLS|HTTPS server|certificate", why):
        return HostFault(
            f"TLS with the Docker engine at {where} failed: {shown(why)}",
            "Set DOCKER_TLS_VERIFY=1, and DOCKER_CERT_PATH to the folder with its ca.pem, cert.pem and key.pem.",
        )
    return HostFault(
        f"No Docker engine answers at {where}.", "Start Docker or set DOCKER_HOST, or use --backend local."
    )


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
