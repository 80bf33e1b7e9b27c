"""A package's Atom feed. Entries are dated by their release or commit, not by when they were measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from repro.registry.commit_boundary import short
from repro.registry.history import Histories, Profile
from repro.registry.model import Device
from repro.site.package_page import PackagePage
from repro.site.release_page import OutcomeChange, change_in_words


@dataclass(frozen=True)
class FeedEntry:
    profile: Profile
    device: Device
    kind: str
    at: str
    """A version or a commit."""
    words: str
    happened: datetime

    @property
    def id(self) -> str:
        case = self.profile.case
        return f"urn:repro:{case.package}:{quote(case.id)}:{self.device}:{self.kind}:{quote(self.at)}"


@dataclass(frozen=True)
class Feed:
    package: str
    entries: list[FeedEntry]
    updated: datetime


def commit_entries(profile: Profile, histories: Histories) -> Iterator[FeedEntry]:
    """Only for a case without releases: any other has an entry for the release that holds the commit."""
    if not profile.case.table.repository:
        return
    for history in histories.values():
        for found in history.commits:
            words = f"{change_in_words(found.kind, not found.gap)} {found.package} commit {short(found.at)}"
            yield FeedEntry(profile, found.device, found.kind, found.at, words, found.committed)


def feed_of(package: PackagePage, commits: Sequence[FeedEntry]) -> Feed:
    entries = [
        *map(_entry, package.events),
        *(entry for entry in commits if entry.profile.case.package == package.name),
    ]
    entries.sort(key=lambda entry: entry.happened, reverse=True)
    dates = [entry.happened for entry in entries] or [known for p in package.profiles if (known := p.last_measured)]
    return Feed(package.name, entries, max(dates, default=datetime.now(UTC)))


def _entry(event: OutcomeChange) -> FeedEntry:
    change = event.transition
    words = f"{event.words} {event.profile.case.package} {change.at}"
    return FeedEntry(event.profile, event.device, change.kind, change.at, words, event.released or event.measured)
