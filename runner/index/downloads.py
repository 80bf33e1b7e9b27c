"""Reading a file that an index lists, without downloading more of it than is read."""

import hashlib
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import requests
from pypi_simple import DistributionPackage

from repro.registry.errors import HostFault, InputError
from repro.registry.util import MIB, format_size
from repro.runner.index.client import INDEX_REMEDY, TIMEOUT_SECONDS, session_for
from repro.runner.index.settings import Index

MAX_DOWNLOAD_BYTES = 4096 * MIB
_PART_BYTES = MIB
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")


@contextmanager
def remote_file(index: Index, file: DistributionPackage) -> Iterator[IO[bytes]]:
    """It comes by HTTP ranges as it is read, or whole where the server refuses those."""
    with session_for(index, file.url) as session:
        download = _Download(session, file)
        with download.request(0) as response:
            ranged = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
            if response.status_code == requests.codes.partial_content and ranged:
                parts: IO[bytes] = io.BufferedReader(_Parts(download, int(ranged[2])))
                download.keep(0, response)
            elif response.status_code == requests.codes.ok:
                parts = download.whole(response)
            else:
                with download.request(None) as response_without_range:
                    parts = download.whole(response_without_range)
        with parts:
            yield parts


def download_to(path: Path, index: Index, file: DistributionPackage) -> None:
    with session_for(index, file.url) as session:
        download = _Download(session, file)
        with download.request(None) as response, download.whole(response) as content, path.open("wb") as saved:
            shutil.copyfileobj(content, saved)


def size_of(index: Index, file: DistributionPackage) -> int:
    """0 if neither the page nor the server says."""
    if file.size:
        return file.size
    with session_for(index, file.url) as session, _Download(session, file).request(None) as response:
        length = response.headers.get("Content-Length", "")
        return int(length) if response.ok and length.isdecimal() else 0


def served_metadata(index: Index, file: DistributionPackage) -> str | None:
    """Its METADATA, where the index serves that as a file of its own."""
    if not file.has_metadata:
        return None
    with session_for(index, file.url) as session:
        try:
            response = session.get(file.metadata_url, timeout=TIMEOUT_SECONDS)
        except requests.RequestException:
            return None
    text = response.content.decode(errors="replace")
    return text if response.ok and re.search(r"(?mi)^Metadata-Version:", text) else None


class _Download:
    def __init__(self, session: requests.Session, file: DistributionPackage) -> None:
        self._session = session
        self._file = file
        self._parts: dict[int, bytes] = {}

    @contextmanager
    def request(self, start: int | None) -> Iterator[requests.Response]:
        # Ranges count the bytes as they are sent, so they must be sent as they are.
        headers = {"Accept-Encoding": "identity"}
        if start is not None:
            headers["Range"] = f"bytes={start}-{start + _PART_BYTES - 1}"
        try:
            with self._session.get(self._file.url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True) as response:
                yield response
        except requests.RequestException as error:
            raise self._fault(type(error).__name__) from None

    def part(self, start: int) -> bytes:
        if start not in self._parts:
            with self.request(start) as response:
                self.keep(start, response)
        return self._parts[start]

    def keep(self, start: int, response: requests.Response) -> None:
        ranged = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
        if response.status_code != requests.codes.partial_content or not ranged or int(ranged[1]) != start:
            raise self._fault(f"HTTP {response.status_code} for a part of it")
        content = b""
        for chunk in response.iter_content(_PART_BYTES):
            if len(content := content + chunk) > _PART_BYTES:
                break
        if len(content) != min(_PART_BYTES, int(ranged[2]) - start):
            raise self._fault("a part of it has the wrong length")
        self._parts = dict([*self._parts.items(), (start, content)][-16:])

    def whole(self, response: requests.Response) -> IO[bytes]:
        if response.status_code != requests.codes.ok:
            raise self._fault(f"HTTP {response.status_code}")
        saved, digest = tempfile.TemporaryFile(), hashlib.sha256()  # noqa: SIM115 (the caller closes it)
        try:
            for chunk in response.iter_content(_PART_BYTES):
                saved.write(chunk)
                digest.update(chunk)
                if saved.tell() > MAX_DOWNLOAD_BYTES:
                    raise InputError(f"it is larger than {format_size(MAX_DOWNLOAD_BYTES)}")
            if self._file.digests.get("sha256", digest.hexdigest()) != digest.hexdigest():
                raise self._fault("what came does not have the hash that the index states")
        except BaseException:
            saved.close()
            raise
        saved.seek(0)
        return saved

    def _fault(self, why: str) -> HostFault:
        return HostFault(f"Cannot download {self._file.filename} ({why}).", INDEX_REMEDY)


class _Parts(io.RawIOBase):
    def __init__(self, download: _Download, size: int) -> None:
        self._download = download
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        offset = self._position % _PART_BYTES
        content = self._download.part(self._position - offset)[offset : offset + len(buffer)]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
