"""Reading one release."""

import re
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from repro.registry.api.facts import COMMANDS, EXTRAS, PYTHON_RANGE, REQUIREMENTS, Fact, Facts, Key
from repro.registry.errors import InputError
from repro.registry.util import format_size
from repro.runner.reading.archives import MAX_FILE_BYTES, PackedFile, ReleaseFiles
from repro.runner.reading.linking import link
from repro.runner.reading.modules import read_module
from repro.runner.reading.source import ModuleSource

_MODULE_FILE = re.compile(r"((?:[^\W\d]\w*/){0,30}[^\W\d]\w*)(?:\.(py|pyi)|(?:\.[\w-]+)?\.(?:so|pyd))")
_SCRIPT_FILE = re.compile(r"[^/]+\.data/scripts/([\w.-]+)")
_PLAIN_NAME = re.compile(r"[\w.-]+")


class ReleaseFacts(NamedTuple):
    facts: Facts
    refused_files: list[str]
    """A sentence for each file that was newly found unreadable."""


class ReleaseReader:
    """Give it a package's releases in order: a file that the release before had too is not read again."""

    def __init__(self) -> None:
        self._previous: dict[tuple[str, int, int], ModuleSource] = {}

    def read(self, archive: ReleaseFiles) -> ReleaseFacts:
        sources: dict[tuple[str, int, int], ModuleSource] = {}
        refused = []
        for member in archive.members:
            if named := _MODULE_FILE.fullmatch(member.path):
                same = member.path, member.size, member.checksum
                sources[same] = self._previous.get(same) or _read_file(member, named[1], named[2])
                if sources[same].fact.dynamic == "unread" and same not in self._previous:
                    refused.append(sources[same].fact.text)
        self._previous = sources
        # Where a module is there twice, Python takes a package first, then compiled code.
        ordered = sorted(sources.values(), key=lambda source: (source.is_package, source.fact.dynamic == "compiled"))
        scripts = (found[1] for member in archive.members if (found := _SCRIPT_FILE.fullmatch(member.path)))
        commands = {Key(name, COMMANDS): Fact("value") for name in scripts}
        return ReleaseFacts(link(ordered) | commands | dict(_packaging_facts(archive.packaging)), refused)


def _read_file(member: PackedFile, path: str, suffix: str | None) -> ModuleSource:
    name = path.removesuffix("/__init__").replace("/", ".")
    source = ModuleSource(name, is_package=path.endswith("/__init__"), is_stub=suffix == "pyi")
    if suffix is None:
        source.fact = Fact("module", dynamic="compiled")
        return source
    if member.size > MAX_FILE_BYTES:
        why = f"is larger than {format_size(MAX_FILE_BYTES)}"
    else:
        content = member.read()
        try:
            read_module(source, content)
        except (RecursionError, MemoryError):
            why = "is nested too deeply"
        except (SyntaxError, ValueError, LookupError) as error:
            line = f" at line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
            why = f"is not valid Python {sys.version_info[0]}.{sys.version_info[1]}{line}"
        else:
            return source
    return ModuleSource(
        name, source.is_package, source.is_stub, Fact("module", f"{member.path} {why}", dynamic="unread")
    )


class _Described(metadata.Distribution):
    """The standard library's reader of a distribution's metadata, over texts that are not on disk."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: str | PathLike[str]) -> Path:
        return Path(path)


def _packaging_facts(texts: Mapping[str, str]) -> Iterator[tuple[Key, Fact]]:
    if not texts.keys() & {"METADATA", "PKG-INFO"}:
        raise InputError("it has no METADATA")
    described = _Described(texts)
    try:
        commands = [point.name for point in described.entry_points if point.group in ("console_scripts", "gui_scripts")]
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError("its entry_points.txt is malformed") from error
    extras = map(canonicalize_name, described.metadata.get_all("Provides-Extra") or ())
    for owner, names in ((COMMANDS, commands), (EXTRAS, extras)):
        yield from ((Key(name, owner), Fact("value")) for name in names if _PLAIN_NAME.fullmatch(name))
    for pythons in described.metadata.get_all("Requires-Python") or ():
        yield PYTHON_RANGE, Fact("value", ",".join(sorted(str(pythons).replace(" ", "").split(","))))
    required: dict[str, set[str]] = {}
    for line in described.requires or ():
        try:
            requirement = Requirement(str(line))
        except (InvalidRequirement, RecursionError):
            continue  # No installer would take it either.
        # Without a direct address, which published data must not hold.
        requirement.name, requirement.url = canonicalize_name(requirement.name), None
        required.setdefault(requirement.name, set()).add(str(requirement))
    yield from ((Key(name, REQUIREMENTS), Fact("value", "\n".join(sorted(lines)))) for name, lines in required.items())
