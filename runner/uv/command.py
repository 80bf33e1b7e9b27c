"""Calling uv with our settings and nobody else's."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import tomli_w
from uv import find_uv_bin

from repro.registry.errors import HostFault
from repro.runner.host.process import Stop, run_program
from repro.runner.index.bundle import Bundle
from repro.runner.index.network import NetworkSettings
from repro.runner.index.releases import LIST_LIFETIME
from repro.runner.index.settings import IndexSettings
from repro.runner.uv.failure import Refusal, read_failure, require_real_files

NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
)
# Any other UV_* variable could change what is resolved.
_INHERITED = (
    *NETWORK_VARIABLES,
    *("PATH", "HOME", "USER", "LANG", "TMPDIR", "NETRC", "XDG_DATA_HOME", "CC", "CXX", "LD_LIBRARY_PATH"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "PATHEXT", "PROCESSOR_ARCHITECTURE"),
    *("UV_CREDENTIALS_DIR", "UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES", "UV_CONCURRENT_DOWNLOADS"),
    *("UV_PYTHON_DOWNLOADS", "UV_PYTHON_INSTALL_DIR", "UV_PYTHON_INSTALL_MIRROR"),
)
TORCH_BUILDS = ("torch", "torchvision", "torchaudio")
# Old enough to build old sdists, and new enough to run on Python 3.12.
BUILD_TOOLS_DATE = datetime(2023, 11, 1, tzinfo=UTC)
# The last resort: setuptools 58 dropped use_2to3, and a recent wheel needs a recent setuptools.
OLDEST_TOOLS = "--build-constraints=tools.txt"
_OLDEST_TOOLS_FILES = {"tools.txt": "setuptools<58\nwheel<0.38"}
OLDEST_TOOLS_PYTHONS = ("3.11", "3.10", "3.9", "3.8")


class Uv:
    def __init__(self, settings: IndexSettings, cache: Path, stop: Stop) -> None:
        self.settings = settings
        self.cache = cache
        self.stop = stop

    def run(self, *arguments: str | Path, files: Mapping[str, str] | None = None) -> str | Refusal:
        """Its standard output. It runs in a folder of its own that holds `files`."""
        try:
            program = find_uv_bin()
        except FileNotFoundError as error:
            raise HostFault("The uv program is missing.", "Reinstall repro, which depends on it.") from error
        # Our own cache lifetime would win over --refresh.
        refreshing = any(str(argument).startswith("--refresh") for argument in arguments)
        tools = _OLDEST_TOOLS_FILES if OLDEST_TOOLS in arguments else {}
        ours = {"uv.toml": configuration(self.settings, refreshing), **tools}
        with tempfile.TemporaryDirectory(prefix="repro-uv-") as folder:
            for name, content in {**ours, **(files or {})}.items():
                Path(folder, name).write_text(content, encoding="utf-8")
            command = [program, "--config-file", "uv.toml", "--cache-dir", self.cache, *arguments]
            finished = run_program(command, self.stop, self._variables(), Path(folder))
        if finished.returncode != 0:
            return self._refusal(finished.stderr)
        require_real_files(finished.stderr)
        return finished.stdout

    def require(self, *arguments: str | Path) -> str:
        """For commands that resolve nothing, so that every failure is a fault."""
        result = self.run(*arguments)
        if isinstance(result, Refusal):
            raise HostFault(f"uv failed: {result.summary}")
        return result

    def _refusal(self, stderr: str) -> Refusal:
        return read_failure(stderr)

    def _variables(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        network, settings = NetworkSettings.discover(), self.settings
        if network.keyring and not (settings.offline or settings.bundle):
            from repro.runner.index.logins import logged_in  # Slow to import.

            # A keyring may need any of the user's variables, and uv gets few.
            settings = replace(settings, indexes=tuple(logged_in(index, network) for index in settings.indexes))
        # Only its log says that the resolver passed over a file that it could not read.
        return inherited | network.uv_variables | uv_variables(settings) | {"RUST_LOG": "uv_resolver=warn"}


def configuration(settings: IndexSettings, refreshing: bool = False) -> str:
    """A uv.toml for those indexes. It holds no credential: `uv_variables` has them."""
    if settings.bundle:
        return tomli_w.dumps({"no-index": True, "find-links": [str(Bundle(settings.bundle).wheels)]})
    # Many mirrors send no cache headers, and uv would then fetch every page for every release.
    caching = {"api": f"max-age={LIST_LIFETIME.total_seconds():.0f}", "files": "max-age=365000000, immutable"}
    if refreshing:
        del caching["api"]
    last = len(settings.indexes) - 1
    # With a final slash uv would not know the public index for its own, and would download what is cached again.
    indexes = [
        {"name": f"repro{number}", "url": index.url.rstrip("/"), "default": number == last, "cache-control": caching}
        | ({} if index.ignored_statuses is None else {"ignore-error-codes": index.ignored_statuses})
        for number, index in enumerate(settings.indexes)
    ]
    return tomli_w.dumps({"index": indexes})


def uv_variables(settings: IndexSettings) -> dict[str, str]:
    # Hard links keep a file's modification time, which lets environments share bytecode.
    variables = {"UV_LINK_MODE": "hardlink", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1", "NO_COLOR": "1"}
    if settings.offline:
        variables["UV_OFFLINE"] = "1"
    for number, index in enumerate(settings.indexes):
        for part, value in (("USERNAME", index.username), ("PASSWORD", index.password)):
            if value:
                variables[f"UV_INDEX_REPRO{number}_{part}"] = value
    return variables


def cutoff_arguments(cutoff: datetime, exceptions: Mapping[str, datetime | None]) -> Sequence[str]:
    """An exception of None exempts that package from any date."""
    return [
        f"--exclude-newer={_timestamp(cutoff)}",
        *(
            f"--exclude-newer-package={name}={_timestamp(date) if date else 'false'}"
            for name, date in exceptions.items()
        ),
    ]


def _timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
