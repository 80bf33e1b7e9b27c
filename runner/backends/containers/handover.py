"""What the install step is given of the user's network settings."""

import os
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from requests.utils import get_netrc_auth

from repro.registry.util import MIB, read_bytes
from repro.runner.backends.containers.messages import OFFLINE_MOUNT
from repro.runner.environments.disk import configured_budget
from repro.runner.index.settings import Index, IndexSettings
from repro.runner.uv import NETWORK_VARIABLES

_SETTINGS = (
    *("UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES", "UV_CONCURRENT_DOWNLOADS", "UV_INSECURE_HOST"),
    *("UV_PYTHON_DOWNLOADS", "UV_PYTHON_INSTALL_MIRROR"),
)
BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


def proxies() -> dict[str, str]:
    return {name: os.environ[name] for name in NETWORK_VARIABLES if "PROXY" in name.upper() and name in os.environ}


def authorities() -> str:
    """The user's own CA bundle, if any. Only certificates: such a file may hold a private key too."""
    files = [Path(os.environ[name]) for name in BUNDLE_VARIABLES if os.environ.get(name)]
    for folder in filter(None, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep)):
        files += sorted(Path(folder).glob("*"))
    readable = [path for path in files if path.is_file() and os.access(path, os.R_OK)]
    found = (pem for path in readable for pem in _CERTIFICATE.findall(read_bytes(path, 16 * MIB).decode("latin-1")))
    return "".join(f"{certificate}\n" for certificate in dict.fromkeys(found))


def install_settings(settings: IndexSettings) -> dict[str, Any]:
    """The installer's first message. It holds credentials."""
    files = {"SSL_CERT_FILE": authorities()}
    if client_certificate := os.environ.get("SSL_CLIENT_CERT"):
        files["SSL_CLIENT_CERT"] = read_bytes(Path(client_certificate), MIB).decode("latin-1")
    return {
        "indexes": asdict(replace(settings, indexes=tuple(map(_with_netrc, settings.indexes)), dates_from=()))
        | {"bundle": settings.bundle and OFFLINE_MOUNT},
        "variables": {
            **proxies(),
            **{name: os.environ[name] for name in _SETTINGS if name in os.environ},
            "REPRO_DISK_BUDGET": f"{configured_budget()}B",
        },
        "files": {variable: content for variable, content in files.items() if content},
    }


def _with_netrc(index: Index) -> Index:
    login = None if index.username or index.password else get_netrc_auth(index.url)
    return replace(index, username=login[0], password=login[1]) if login else index
