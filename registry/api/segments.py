"""The file in which releases are stored. It is written once, and later releases go into files of their own.

A segment is a zip file. Its table lists the releases, each with the release that it is described against. Its blocks
hold one line for each fact that differs: leaf, owner, the release's place in the table, and the fact. Names are sorted
by leaf, so that a question unpacks only the block that it needs. Imports and messages have a block each.
"""

import io
import json
import lzma
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

from repro.registry.api.facts import COMMANDS, EXTRAS, IMPORTS, MESSAGE_MARK, REQUIREMENTS, Facts, Key
from repro.registry.errors import InputError
from repro.registry.util import write_atomically

FORMAT = 1
_TABLE = "table.json"
_BLOCK_BYTES = 400_000


@dataclass(frozen=True)
class ReadRelease:
    version: str
    base: str | None
    date: str | None = None
    yanked: bool = False
    modules: Sequence[str] = ()
    """Its top-level modules."""
    refused: str = ""
    """Why nothing of it could be read."""


Topic = Literal["imports", "messages"]
Row = tuple[Key, str, str]
"""A key, a version, and the encoded fact from that version on."""


def differences(version: str, facts: Facts, base: Facts) -> Iterator[Row]:
    yield from ((key, version, fact.encode()) for key, fact in facts.items() if base.get(key) != fact)
    yield from ((key, version, "") for key in base.keys() - facts.keys())


def write_segment(folder: Path, releases: Sequence[ReadRelease], rows: Sequence[Row]) -> Path:
    places = {release.version: place for place, release in enumerate(releases)}

    def lines(some: Iterable[Row]) -> bytes:
        return "".join(f"{key.leaf}\t{key.owner}\t{places[version]}\t{fact}\n" for key, version, fact in some).encode()

    ordered = sorted(rows, key=lambda row: (_sorted_as(row[0].leaf), row[0], places[row[1]]))
    starts: list[str] = []
    blocks: list[bytearray] = []
    for _, group in groupby((row for row in ordered if not _topic(row[0])), lambda row: _sorted_as(row[0].leaf)):
        of_leaf = lines(group)
        if not blocks or len(blocks[-1]) + len(of_leaf) > _BLOCK_BYTES:
            starts.append(of_leaf.partition(b"\t")[0].decode())
            blocks.append(bytearray())
        blocks[-1].extend(of_leaf)
    table = {"format": FORMAT, "releases": list(map(asdict, releases)), "blocks": starts}
    table["packaging"] = sorted({key for key, _, _ in rows if key.owner in (COMMANDS, EXTRAS, REQUIREMENTS)})
    leaves = "\n".join(sorted({key.leaf for key, _, _ in rows if key.is_name}))
    members = {_TABLE: json.dumps(table).encode(), "leaves": leaves.encode()}
    members |= {str(number): bytes(content) for number, content in enumerate(blocks)}
    members |= {topic: lines(row for row in ordered if _topic(row[0]) == topic) for topic in ("imports", "messages")}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so the same releases give the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_LZMA)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{'-'.join(dict.fromkeys([releases[0].version, releases[-1].version]))}.zip"
    write_atomically(path, buffer.getvalue())
    return path


def _sorted_as(leaf: str) -> bytes:
    """As a block is searched, in which only ASCII letters lose their case."""
    return leaf.encode().lower()


def _topic(key: Key) -> Topic | None:
    return "messages" if key.leaf.startswith(MESSAGE_MARK) else "imports" if key.owner.startswith(IMPORTS) else None


class Segment:
    def __init__(self, path: Path) -> None:
        self.path = path
        table = json.loads(self._unpack(_TABLE))
        if table["format"] != FORMAT:
            raise InputError(f"{path} is in format {table['format']}, which this repro cannot read.", "Upgrade repro.")
        self.releases = [ReadRelease(**release) for release in table["releases"]]
        self.packaging_keys = [Key(*key) for key in table["packaging"]]
        self.starts = [_sorted_as(leaf) for leaf in table["blocks"]]
        """The first leaf of each block of names."""
        self._blocks: dict[str, list[bytes]] = {}

    def rows(self, leaf: str, owner: str | None = None) -> Iterator[Row]:
        """Those of one key or, without an `owner`, those of that leaf in any case."""
        wanted = [_sorted_as(leaf), *(() if owner is None else (leaf.encode(), owner.encode()))]

        def order(line: bytes) -> list[bytes]:
            spelt, of, _ = line.split(b"\t", 2)
            return [spelt.lower(), spelt, of][: len(wanted)]

        number = bisect_right(self.starts, wanted[0])
        lines = self.lines(str(number - 1)) if number else []
        first = bisect_left(lines, wanted, key=order)
        if first < len(lines) and order(lines[first]) == wanted:
            yield from map(self._row, lines[first : bisect_right(lines, wanted, first, key=order)])

    def all_rows(self) -> Iterator[Row]:
        for block in (*range(len(self.starts)), "imports", "messages"):
            yield from map(self._row, self._unpack(str(block)).splitlines())

    def rows_like(self, wanted: Callable[[bytes], object]) -> Iterator[Row]:
        """Those of the names whose line is `wanted`."""
        for block in range(len(self.starts)):
            yield from map(self._row, filter(wanted, self.lines(str(block))))

    def rows_on(self, topic: Topic, wanted: Callable[[bytes], object]) -> Iterator[Row]:
        """Those whose line is `wanted`. There are too many to decode them all."""
        return map(self._row, filter(wanted, self.lines(topic)))

    def leaves(self) -> list[str]:
        return self._unpack("leaves").decode().split()

    def lines(self, block: str) -> list[bytes]:
        """As they are stored. A block is named by its number or its topic."""
        if block not in self._blocks:
            self._blocks[block] = self._unpack(block).splitlines()
        return self._blocks[block]

    def _row(self, line: bytes) -> Row:
        leaf, owner, place, fact = line.decode().split("\t")
        return Key(leaf, owner), self.releases[int(place)].version, fact

    def _unpack(self, name: str) -> bytes:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return archive.read(name)
        except (OSError, KeyError, EOFError, zipfile.BadZipFile, lzma.LZMAError) as error:
            remedy = "If it is in repro's cache, delete its folder. Otherwise, install repro again."
            raise InputError(f"{self.path} is damaged: {error}.", remedy) from error
