"""uv ignores files without a date, so for planning it is shown the index's pages with the dates merged in."""

import json
import secrets
import threading
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from pypi_simple import DistributionPackage

from repro.registry.errors import HostFault, ReproError
from repro.registry.util import package_name
from repro.runner.host.process import Stop
from repro.runner.index.client import fetch_page
from repro.runner.index.dates import Dates
from repro.runner.index.settings import Index, IndexSettings
from repro.runner.uv.command import Uv
from repro.runner.uv.failure import Refusal


class DatedUv(Uv):
    """Only pages pass through it. Files come straight from the index, and probes never see it."""

    def __init__(self, settings: IndexSettings, dates: Dates, cache: Path, stop: Stop) -> None:
        self._server = _Server(settings, dates)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        # The real indexes follow, so that uv has their credentials for the files.
        super().__init__(replace(settings, indexes=(Index(self._server.url), *settings.indexes)), cache, stop)

    def run(self, *arguments: str | Path, files: Mapping[str, str] | None = None) -> str | Refusal:
        try:
            return super().run(*arguments, files=files)
        except HostFault as fault:
            for package, cause in list(self._server.faults.items()):
                if f"{self._server.url}{package}/" in fault.message:
                    raise cause from None
            raise

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _variables(self) -> dict[str, str]:
        variables = super()._variables()
        direct = ",".join(filter(None, [variables.get("NO_PROXY") or variables.get("no_proxy"), "127.0.0.1"]))
        return variables | {"NO_PROXY": direct, "no_proxy": direct}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, settings: IndexSettings, dates: Dates) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        # Others on this machine are not to read a private index with our credentials.
        self.prefix = f"/{secrets.token_hex(16)}/"
        self.url = f"http://127.0.0.1:{self.server_port}{self.prefix}"
        self.faults: dict[str, ReproError] = {}
        self._settings = settings
        self._dates = dates

    def page(self, package: str) -> dict[str, Any] | None:
        pages = (fetch_page(index, package) for index in self._settings.indexes)
        if (page := next((page for page in pages if page is not None), None)) is None:
            return None
        files = [_entry(file) for file in self._dates.merged(package, page.packages)]
        return {"meta": {"api-version": "1.1"}, "name": package, "files": files}

    def handle_error(self, request: object, client_address: object) -> None:
        """uv hangs up on pages that it no longer needs."""


def _entry(file: DistributionPackage) -> dict[str, Any]:
    # A release that the dates do not know is taken to be younger than they are.
    uploaded = file.upload_time or datetime.now(UTC)
    return {
        "filename": file.filename,
        "url": file.url,
        "hashes": file.digests,
        "requires-python": file.requires_python,
        "yanked": file.is_yanked,
        "core-metadata": file.metadata_digests or bool(file.has_metadata),
        **({"size": file.size} if file.size else {}),
        "upload-time": (uploaded if uploaded.tzinfo else uploaded.replace(tzinfo=UTC)).isoformat(),
    }


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        name = self.path.removeprefix(self.server.prefix).strip("/")
        try:
            page = self.server.page(package_name(name)) if self.path.startswith(self.server.prefix) else None
        except ReproError as fault:
            self.server.faults[name] = fault
            self.send_error(424)  # One that uv neither retries nor takes for a missing package.
            return
        body = json.dumps(page).encode()
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Only the command line prints."""
