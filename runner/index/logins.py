"""The login for an index whose address has no password, from the places where uv looks."""

import base64
import json
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote, urlsplit

from requests.utils import get_netrc_auth
from uv import find_uv_bin

from repro.runner.index.network import NetworkSettings
from repro.runner.index.settings import Index

_Login = tuple[str, str]
_REMEMBERED_SECONDS = 300
"""A keyring often hands out tokens that expire within the hour."""


def logged_in(index: Index, network: NetworkSettings) -> Index:
    if index.password:
        return index
    login = get_netrc_auth(index.url)
    if not login or index.username not in (None, login[0]):
        login = _kept_login(index, network.keyring, int(time.monotonic() / _REMEMBERED_SECONDS))
    return replace(index, username=login[0], password=login[1]) if login else index


@lru_cache
def _kept_login(index: Index, keyring: bool, period: int) -> _Login | None:
    return _from_uv(index) or (_from_keyring(index) if keyring else None)


def _from_uv(index: Index) -> _Login | None:
    """What `uv auth login` stored."""
    url = index.url.replace("://", f"://{quote(index.username, safe='')}@", 1) if index.username else index.url
    with suppress(OSError, ValueError, LookupError):
        command = [find_uv_bin(), "--no-config", "auth", "helper", "--protocol=bazel", "get"]
        (header,) = json.loads(_answer(command, json.dumps({"uri": url})))["headers"]["Authorization"]
        kind, encoded = header.split()
        if kind == "Basic":
            username, _, password = base64.b64decode(encoded).decode().partition(":")
            return (username, password) if password else None
    return None


def _from_keyring(index: Index) -> _Login | None:
    if not (index.username or index.always_authenticate):
        return None
    for service in (index.url.rstrip("/"), index.url, urlsplit(index.url).netloc):
        lines = _answer(["keyring", "get", service, *([index.username] if index.username else ["--mode", "creds"])])
        match [*filter(None, [index.username]), *lines.splitlines()]:
            case [username, password]:
                return username, password
    return None


def _answer(command: list[str], question: str = "") -> str:
    try:
        return subprocess.run(command, input=question, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
