"""What the install step is given of the user's network settings."""

import os
import re
import ssl
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from repro.registry.util import MIB, read_bytes
from repro.runner.backends.containers.messages import OFFLINE_MOUNT
from repro.runner.environments.disk import configured_budget
from repro.runner.index.logins import logged_in
from repro.runner.index.network import NetworkSettings
from repro.runner.index.settings import IndexSettings
from repro.runner.uv import NETWORK_VARIABLES

_SETTINGS = (
    *("UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES", "UV_CONCURRENT_DOWNLOADS"),
    *("UV_PYTHON_DOWNLOADS", "UV_PYTHON_INSTALL_MIRROR"),
)
BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


def proxies() -> dict[str, str]:
    return {name: os.environ[name] for name in NETWORK_VARIABLES if "PROXY" in name.upper() and name in os.environ}


def authorities() -> str:
    """The user's own CA bundle, if any. Only certificates: such a file may hold a private key too."""
    network = NetworkSettings.discover()
    bundles = [os.environ.get(name) for name in BUNDLE_VARIABLES]
    bundles += [ssl.get_default_verify_paths().cafile] if network.system_authorities else []
    files = [*map(Path, filter(None, bundles)), *network.authority_files]
    readable = [path for path in files if path.is_file() and os.access(path, os.R_OK)]
    found = (pem for path in readable for pem in _CERTIFICATE.findall(read_bytes(path, 16 * MIB).decode("latin-1")))
    return "".join(f"{certificate}\n" for certificate in dict.fromkeys(found))


def install_settings(settings: IndexSettings) -> dict[str, Any]:
    """The installer's first message. It holds credentials."""
    files = {"SSL_CERT_FILE": authorities()}
    network = NetworkSettings.discover()
    if network.client_certificate:
        files["SSL_CLIENT_CERT"] = read_bytes(Path(network.client_certificate), MIB).decode("latin-1")
    indexes = tuple(logged_in(index, network) for index in settings.indexes)
    return {
        "indexes": asdict(replace(settings, indexes=indexes, dates_from=()))
        | {"bundle": settings.bundle and OFFLINE_MOUNT},
        "variables": {
            **proxies(),
            **{name: os.environ[name] for name in _SETTINGS if name in os.environ},
            **({"UV_INSECURE_HOST": " ".join(network.insecure_hosts)} if network.insecure_hosts else {}),
            "REPRO_DISK_BUDGET": f"{configured_budget()}B",
        },
        "files": {variable: content for variable, content in files.items() if content},
    }
