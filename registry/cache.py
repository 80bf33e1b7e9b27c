"""What look-ups have worked out before, kept on disk for as long as everything that it came from stays the same."""

import hashlib
import io
import pickle
import sys
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import packaging
import pydantic
import regex

from repro.registry.errors import ReproError
from repro.registry.filesystem import Home
from repro.registry.model import Release
from repro.registry.util import MIB, read_bytes
from repro.registry.util.patterns import any_search_timed_out

Inputs = Callable[[], Iterable[bytes]]
"""Gives all that a value depends on, apart from repro's own code."""

_T = TypeVar("_T")
_MAX_INPUT_BYTES = 512 * MIB
_SEAL_BYTES = hashlib.sha256().digest_size


class LookupCache:
    """One file for each kind of value and case, which begins with a digest of its inputs and of the value itself.

    So a stale, damaged or half-written file is simply a miss, and writing needs no lock. The values are pickled,
    which trusts the folder as far as the environments and bytecode beside it are trusted. Make one for each look-up.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shared: dict[Hashable, bytes] = {}

    @classmethod
    def locate(cls) -> Self:
        return cls(Home.locate().lookups)

    def recalled(self, kind: type[_T], name: str, inputs: Inputs) -> _T | None:
        return self._read(kind, name, key) if (key := _key(inputs)) else None

    def remembered(self, kind: type[_T], name: str, inputs: Inputs, work: Callable[[], _T]) -> _T:
        """What `work` returns."""
        if (key := _key(inputs)) is None:
            return work()
        if (known := self._read(kind, name, key)) is not None:
            return known
        value = work()
        self._shared.clear()
        # The inputs may have changed meanwhile, and a pattern that ran out of time here may not do so next time.
        if _key(inputs) == key and not any_search_timed_out():
            with suppress(OSError):
                path, pickled = self._path(kind, name), _pickled(value)
                self._folder.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)  # Never through a link.
                path.write_bytes(_digest([key, pickled]) + pickled)
        return value

    def shared_input(self, name: Hashable, inputs: Inputs) -> bytes:
        """A digest of inputs that many values have, so that those are read once."""
        if name not in self._shared:
            self._shared[name] = _digest(inputs())
        return self._shared[name]

    def _read(self, kind: type[_T], name: str, key: bytes) -> _T | None:
        path = self._path(kind, name)
        try:
            content = path.read_bytes() if path.is_file() else b""
        except OSError:
            return None
        seal, pickled = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return cast(_T, pickle.loads(pickled)) if seal == _digest([key, pickled]) else None

    def _path(self, kind: type, name: str) -> Path:
        return self._folder / f"{name}.{kind.__name__.lower()}"


def content_of(path: Path) -> bytes:
    """As an input. A missing file differs from an empty one."""
    return b"=" + read_bytes(path, _MAX_INPUT_BYTES) if path.is_file() else b""


def _key(inputs: Inputs) -> bytes | None:
    """None if they cannot be read. The work itself then says why."""
    try:
        return _digest([_own_code(), *inputs()])
    except (OSError, ReproError):
        return None


def _digest(parts: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.digest()


@cache
def _own_code() -> bytes:
    """Any change to how cases are read or judged empties the cache, with no version number to forget."""
    sources = sorted(Path(__file__).parent.rglob("*.py"), key=str)
    versions = [sys.version, packaging.__version__, pydantic.VERSION, regex.__version__]
    return _digest([*(path.read_bytes() for path in sources), *map(str.encode, versions)])


def _pickled(value: object) -> bytes:
    pickler = pickle.Pickler(content := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {Release: _by_reference}
    pickler.dump(value)
    return content.getvalue()


def _by_reference(release: Release) -> tuple[Any, ...]:
    """Every case about a package has its releases, and building them anew for each would be most of the loading."""
    return _release, (release.model_dump_json(exclude_defaults=True),)


@cache
def _release(text: str) -> Release:
    return Release.model_validate_json(text)
