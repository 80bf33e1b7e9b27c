"""The files of a wheel or a source archive, within limits."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple

from repro.registry.errors import InputError
from repro.registry.util import MIB, format_size

MAX_FILE_BYTES = 5 * MIB
MAX_SOURCE_BYTES = 300 * MIB
MAX_FILES = 100_000
MAX_RATIO = 100
"""Python source shrinks about five times when it is packed."""

_PACKAGING = re.compile(
    r"(?:src/)?[^/]+\.(?:dist|egg)-info/(METADATA|PKG-INFO|entry_points\.txt|requires\.txt|top_level\.txt)"
)
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


class PackedFile(NamedTuple):
    path: str
    """As it would be installed."""
    size: int
    checksum: int
    read: Callable[[], bytes]


class ReleaseFiles(NamedTuple):
    members: Sequence[PackedFile]
    packaging: dict[str, str]
    """The text of the files that describe it, by their names."""


@contextmanager
def opened(file: IO[bytes], filename: str) -> Iterator[ReleaseFiles]:
    """Raises InputError, with a reason to put after the archive's name, for one that cannot be read."""
    try:
        if filename.endswith((".whl", ".zip")):
            with zipfile.ZipFile(file) as archive:
                yield _archive(_zip_members(archive), filename)
        else:
            yield _archive(list(_tar_members(file)), filename)
    except _DAMAGED as error:
        raise InputError(f"it is damaged ({error})") from error


def _is_read(path: str) -> bool:
    return path.endswith((".py", ".pyi", ".txt", "METADATA", "PKG-INFO"))


def _zip_members(archive: zipfile.ZipFile) -> list[PackedFile]:
    # In the order of their bytes, so that a download by ranges moves only forwards.
    infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
    if len(infos) > MAX_FILES:
        raise InputError(f"it has more than {MAX_FILES:,} files")
    sources = [info for info in infos if info.filename.endswith((".py", ".pyi")) and info.file_size <= MAX_FILE_BYTES]
    unpacked = sum(info.file_size for info in sources)
    if unpacked > min(MAX_SOURCE_BYTES, MAX_FILE_BYTES + MAX_RATIO * sum(info.compress_size for info in sources)):
        largest = max(sources, key=lambda info: info.file_size).filename
        raise InputError(f"{largest} and its other Python files would unpack to {format_size(unpacked)}")
    return [PackedFile(info.filename, info.file_size, info.CRC, partial(_unzip, archive, info)) for info in infos]


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # Of the other methods, Python unpacks all that it is given at once, whatever size is asked for.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{info.filename} is packed in a way that installers do not use")
    with archive.open(info) as member:
        return member.read(MAX_FILE_BYTES + 1)


def _tar_members(file: IO[bytes]) -> Iterator[PackedFile]:
    unpacked = 0
    with tarfile.open(fileobj=file, mode="r|gz") as archive:
        for number, info in enumerate(archive):
            unpacked += info.size
            if unpacked > MAX_SOURCE_BYTES or number > MAX_FILES:
                raise InputError(f"it is past {format_size(MAX_SOURCE_BYTES)} or {MAX_FILES:,} files at {info.name}")
            wanted = info.isfile() and _is_read(info.name) and info.size <= MAX_FILE_BYTES
            content = member.read() if wanted and (member := archive.extractfile(info)) else b""
            yield PackedFile(info.name, info.size, zlib.crc32(content), partial(bytes, content))


def _archive(members: Sequence[PackedFile], filename: str) -> ReleaseFiles:
    if filename.endswith(".whl"):
        members = [member._replace(path=re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", member.path)) for member in members]
        return ReleaseFiles(members, _packaging(members))
    members = [member._replace(path=member.path.partition("/")[2]) for member in members]
    packaging = _packaging(members)
    if "top_level.txt" not in packaging:
        raise InputError("only building it would show which of its files are installed")
    installed = re.compile(rf"(?:src/)?((?:{'|'.join(map(re.escape, packaging['top_level.txt'].split()))})[/.].*)")
    found = ((member, installed.fullmatch(member.path)) for member in members)
    return ReleaseFiles([member._replace(path=path[1]) for member, path in found if path], packaging)


def _packaging(members: Sequence[PackedFile]) -> dict[str, str]:
    found = {}
    for member in members:
        if named := _PACKAGING.fullmatch(member.path):
            if member.size > MAX_FILE_BYTES:
                raise InputError(f"{member.path} is larger than {format_size(MAX_FILE_BYTES)}")
            found[named[1]] = member.read().decode(errors="replace")
    return found
