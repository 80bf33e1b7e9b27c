"""Results in memory, wherever they came from: the store, a published file or an export."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from packaging.version import Version

from repro.registry.model import Attempt, Conclusion, ConclusionType, Placement, ReleaseList


@dataclass
class Records:
    attempts: list[Attempt] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)
    release_lists: list[ReleaseList] = field(default_factory=list)
    conclusions: list[Conclusion] = field(default_factory=list)
    """Those that answer what one case asks now, newest first."""

    def __add__(self, other: "Records") -> "Records":
        """Both, without duplicates. Of an attempt and its trimmed, published copy, `other`'s is kept."""
        return Records(
            list({_identity(attempt): attempt for attempt in self.attempts + other.attempts}.values()),
            list(dict.fromkeys(self.placements + other.placements)),
            self.release_lists + other.release_lists,
            self.conclusions + other.conclusions,
        )

    def release_list(self, package: str) -> ReleaseList | None:
        """Every release that any list names, as the newest of those lists describes it."""
        lists = sorted((ours for ours in self.release_lists if ours.package == package), key=lambda ours: ours.fetched)
        if len(lists) < 2:
            return lists[0] if lists else None
        releases = {Version(release.version): release for listed in lists for release in listed.releases}
        return lists[-1].model_copy(update={"releases": tuple(releases[version] for version in sorted(releases))})


def _identity(attempt: Attempt) -> tuple[object, ...]:
    """What trimming leaves alone. Cheaper than a digest, which matters for a large store."""
    run, evidence = attempt.run, attempt.evidence
    environment = run.environment
    installed = hash(
        (environment.python, frozenset(environment.packages.items()), *sorted(environment.sources.items()))
    )
    ended = (evidence.ending, evidence.exit_code, evidence.signal, *(error.types for error in evidence.exceptions))
    asked = (run.code, run.arguments, run.access, run.host, attempt.limits)
    return (attempt.finished, evidence.seconds, asked, installed, ended)


class StoredResults(Protocol):
    """What a look-up needs of the `Store`."""

    path: Path

    def codes(self) -> list[str]: ...
    def attempts_text(self, code: str) -> str: ...
    def results(self, code: str) -> Records: ...
    def records(self, code: str) -> Records: ...
    def record_rows(self, code: str, package: str) -> bytes: ...
    def conclusion_rows(self, model: type[Conclusion], question: str) -> bytes: ...
    def conclusions(self, model: type[ConclusionType], question: str) -> list[ConclusionType]: ...
