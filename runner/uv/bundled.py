"""uv's resolver on a bundle's pages. A file that is missing there says nothing about a release."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from repro.runner.host.process import Stop
from repro.runner.index.bundle import NOT_BUNDLED, Bundle
from repro.runner.index.settings import Index, IndexSettings
from repro.runner.uv.command import Uv
from repro.runner.uv.failure import Refusal

_UNREAD = re.compile(r"/index/([\w.-]+)/([^\s/`]+\.(?:whl|tar\.gz|zip|tar\.bz2))")


class _Unread(Exception):
    """Its arguments are a package and one of its files."""


class BundledUv(Uv):
    def __init__(self, bundle: Bundle, cache: Path, stop: Stop) -> None:
        super().__init__(IndexSettings((Index(f"{bundle.index.as_uri()}/"),)), cache, stop)
        self._bundle = bundle

    def run(self, *arguments: str | Path, files: Mapping[str, str] | None = None) -> str | Refusal:
        given = ((files or {}).get(name, "").splitlines() for name in ("requirements.in", "constraints.txt"))
        self._bundle.expect(*given)
        while True:
            try:
                return super().run(*arguments, files=files)
            except _Unread as unread:
                package, filename = unread.args
                if not self._bundle.supply(package, filename):
                    return Refusal(f"{NOT_BUNDLED} {filename}.")

    def _refusal(self, stderr: str) -> Refusal:
        if unread := _UNREAD.search(stderr):
            raise _Unread(unread[1], unquote(unread[2]))
        return super()._refusal(stderr)
