"""The API history for a reader that is not Python: what each release changed, and the stored lines in small pieces."""

import gc
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from repro.registry.api.changes import ApiChange, packaging_changes
from repro.registry.api.fingerprints import opening
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.releases import Importers, ReleaseChanges, importers_in, release_changes

OPENINGS = "openings"
_COMPRESSION = 4  # Higher levels take twice as long, and save a twentieth.


@dataclass(frozen=True)
class PackagePieces:
    releases: list[ReleaseChanges]
    packaging: list[ApiChange]
    pieces: dict[str, bytes]
    """Lines of text, deflated. `2-7` is block 7 of the third segment, and `2-imports` its imports.

    `openings` has the beginning of each message's fingerprint, which says whether the messages are worth loading.
    """


def pieces_of(history: ApiHistory) -> Iterator[tuple[str, PackagePieces]]:
    """It unpacks everything, and so takes seconds. Only one package is held unpacked at a time."""
    importers = importers_in(ApiHistory(history.folders))
    for name in [package.name for package in history.packages()]:
        yield name, _without_collector(partial(_package_pieces, ApiHistory(history.folders), name, importers))


def _without_collector(work: partial[PackagePieces]) -> PackagePieces:
    """The collector would walk a million stored lines again and again, which doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return work()
    finally:
        if was_enabled:
            gc.enable()
            gc.collect()


def _package_pieces(history: ApiHistory, name: str, importers: Importers) -> PackagePieces:
    package = history.package(name)
    pieces = {piece: zlib.compress(b"\n".join(lines), _COMPRESSION) for piece, lines in _lines(package)}
    return PackagePieces(release_changes(history, package, importers), packaging_changes(package), pieces)


def _lines(package: PackageApi) -> Iterator[tuple[str, list[bytes]]]:
    for number, segment in enumerate(package.segments):
        for block in (*map(str, range(len(segment.starts))), "imports", "messages"):
            yield f"{number}-{block}", segment.lines(block)
    yield OPENINGS, sorted({opening(line) for segment in package.segments for line in segment.lines("messages")})
    yield "leaves", sorted(leaf.encode() for leaf in package.leaves())
