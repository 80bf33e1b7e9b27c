"""The user's settings for trusting an index and logging in to it, so that uv and our own requests use the same."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from repro.runner.index.settings import is_set, uv_tables


@dataclass(frozen=True)
class NetworkSettings:
    authorities_file: str = ""
    authorities_folders: str = ""
    """With these two, no other authority is trusted."""
    system_authorities: bool = False
    client_certificate: str = ""
    insecure_hosts: tuple[str, ...] = ()
    keyring: bool = False

    @classmethod
    def discover(cls) -> Self:
        tables = list(uv_tables())
        switches = [name for name in ("UV_SYSTEM_CERTS", "UV_NATIVE_TLS") if os.environ.get(name)]
        system = is_set(switches[0]) if switches else bool(_first(tables, "system-certs", "native-tls"))
        file, folders = os.environ.get("SSL_CERT_FILE", ""), os.environ.get("SSL_CERT_DIR", "")
        # uv reads neither variable, and many companies set no other.
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
        if bundle and not (file or system):
            file, folders = ("", folders or bundle) if Path(bundle).is_dir() else (bundle, folders)
        insecure = os.environ.get("UV_INSECURE_HOST", "").split()
        insecure += [str(host) for table in tables for host in table.get("allow-insecure-host", ())]
        sections = [section for table in tables for section in (table.get("pip", {}), table)]
        provider = os.environ.get("UV_KEYRING_PROVIDER") or _first(sections, "keyring-provider")
        certificate = os.environ.get("SSL_CLIENT_CERT", "")
        return cls(
            _absolute(file),
            _absolute(folders),
            system,
            _absolute(certificate),
            tuple(insecure),
            provider == "subprocess",
        )

    @property
    def uv_variables(self) -> dict[str, str]:
        variables = {
            "SSL_CERT_FILE": self.authorities_file,
            "SSL_CERT_DIR": self.authorities_folders,
            "UV_SYSTEM_CERTS": "1" if self.system_authorities else "",
            "SSL_CLIENT_CERT": self.client_certificate,
            "UV_INSECURE_HOST": " ".join(self.insecure_hosts),
            "UV_KEYRING_PROVIDER": "subprocess" if self.keyring else "",
        }
        return {name: value for name, value in variables.items() if value}

    @property
    def authority_files(self) -> list[Path]:
        files = [Path(self.authorities_file)] if self.authorities_file else []
        for folder in filter(None, self.authorities_folders.split(os.pathsep)):
            files += sorted(Path(folder).glob("*"))
        return list(dict.fromkeys(path.resolve() for path in files if path.is_file() and os.access(path, os.R_OK)))

    def is_insecure(self, url: str) -> bool:
        return any(_covers(host, url) for host in self.insecure_hosts)


def _covers(host: str, url: str) -> bool:
    """`host` is `*`, or a name with a scheme or a port where those must match too."""
    try:
        allowed, asked = urlsplit(host if "://" in host else f"//{host}"), urlsplit(url)
        same_port = allowed.port in (None, asked.port or 443)
    except ValueError:
        return False
    return host == "*" or (allowed.hostname == asked.hostname and same_port and allowed.scheme in ("", asked.scheme))


def _first(tables: list[dict[str, Any]], *keys: str) -> object:
    return next((table[key] for table in tables for key in keys if key in table), None)


def _absolute(paths: str) -> str:
    """uv runs in a folder of its own."""
    return os.pathsep.join(str(Path(path).absolute()) for path in paths.split(os.pathsep) if path)
