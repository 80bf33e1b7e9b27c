"""Which releases that were not run may be taken to behave like their measured neighbours."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from packaging.version import Version

from repro.registry.model import Release
from repro.registry.verdict.outcome import Outcome, Verdict


def infer(releases: Sequence[Release], verdicts: Mapping[str, Verdict]) -> dict[str, Outcome]:
    """Outcomes for releases that lie between two that agree. Never past either end, or across a failed control."""
    tried = [
        (index, verdicts[release.version]) for index, release in enumerate(releases) if release.version in verdicts
    ]
    limits = [(index, verdict) for index, verdict in tried if verdict.outcome.decisive or verdict.control_failed]
    return {
        release.version: older.outcome
        for (start, older), (end, newer) in pairwise(limits)
        if older.outcome is newer.outcome and older.outcome.decisive
        for release in releases[start + 1 : end]
        if release.version not in verdicts and _follows(releases[start], release) and _follows(release, releases[end])
    }


def line_breaks(releases: Sequence[Release]) -> Iterator[tuple[str, str]]:
    """Neighbours in version order across which nothing is inferred."""
    return ((older.version, newer.version) for older, newer in pairwise(releases) if not _follows(older, newer))


def _follows(older: Release, newer: Release) -> bool:
    """False across a major version, and where `older` is a backport, which may hold changes that `newer` lacks."""
    is_backport = older.uploaded and newer.uploaded and older.uploaded > newer.uploaded
    return Version(older.version).major == Version(newer.version).major and not is_backport
