"""What a package's page shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from packaging.version import Version

from repro.registry.api.package import PackageApi
from repro.registry.history import Histories, Profile
from repro.registry.model import Device, Release
from repro.registry.util import parse_requirement, parse_version
from repro.registry.verdict import State
from repro.site import paths
from repro.site.release_page import OutcomeChange, ReleasePage, release_pages
from repro.site.timeline import Timeline, Track, timeline_of

__all__ = ["OutcomeChange", "PackagePage", "events_of", "package_page"]


@dataclass(frozen=True)
class PackagePage:
    name: str
    profiles: list[Profile]
    """The case that changed last comes first. A package that was only read has none."""
    releases: list[Release]
    """Those that a case covers, and those that were read."""
    timelines: dict[Device, Timeline]
    events: list[OutcomeChange]
    """The newest release's first."""
    release_pages: dict[str, ReleasePage]
    involved_in: list[Profile]
    """Cases of other packages that happen only with certain versions of this one."""

    @property
    def by_commit(self) -> bool:
        """Whether all its cases live in a repository, so that no release or upgrade concerns them."""
        return bool(self.profiles) and all(profile.case.table.repository for profile in self.profiles)

    @property
    def newest(self) -> str | None:
        return self.releases[-1].version if self.releases else None

    @property
    def series(self) -> list[tuple[int, list[ReleasePage]]]:
        """By major version, newest first."""
        newest_first = reversed(self.release_pages.values())
        majors = groupby(newest_first, lambda page: parse_version(page.release.version).major)
        return [(major, list(pages)) for major, pages in majors]

    @property
    def off_the_timeline(self) -> list[Profile]:
        return [profile for profile in self.profiles if not profile.releases]

    def count_on(self, version: str) -> tuple[int, int]:
        """How many cases affect the release, and how many have no result for it."""
        page = self.release_pages[version]
        return page.affected, page.count("untested")


def events_of(profile: Profile, histories: Histories) -> Iterator[OutcomeChange]:
    uploads = {release.version: release.uploaded for release in profile.releases}
    for device in profile.states:
        history = histories[None, device]
        for transition in history.transitions:
            measured = min(attempt.finished for attempt in history.measured[transition.at].attempts)
            yield OutcomeChange(profile, device, transition, uploads[transition.at], measured)


def package_page(api: PackageApi, profiles: Sequence[Profile], events: Sequence[OutcomeChange]) -> PackagePage:
    name = api.name
    own = [event for event in events if event.profile.case.package == name]
    own.sort(key=lambda event: Version(event.transition.at), reverse=True)
    order = {case_id: n for n, case_id in enumerate(dict.fromkeys(event.profile.case.id for event in own))}
    about = [profile for profile in profiles if profile.case.package == name]
    about.sort(key=lambda profile: order.get(profile.case.id, len(order)))
    covered = {release.version: release for profile in about for release in profile.releases}
    releases = _in_order(_read_releases(api) | covered)
    tracks = defaultdict(list)
    for profile in (profile for profile in about if profile.releases):
        for device in _devices(profile):
            tracks[device].append(_track(profile, device))
    return PackagePage(
        name,
        about,
        releases,
        {device: timeline_of(_in_order(covered), tracks[device]) for device in sorted(tracks)},
        own,
        {page.release.version: page for page in release_pages(name, releases, about, own)},
        [
            profile
            for profile in profiles
            if profile.case.package != name
            and any(parse_requirement(condition).name == name for condition in profile.case.table.applies)
        ],
    )


def _in_order(releases: dict[str, Release]) -> list[Release]:
    return [releases[version] for version in sorted(releases, key=parse_version)]


def _read_releases(api: PackageApi) -> dict[str, Release]:
    return {
        read.version: Release(
            version=read.version,
            uploaded=datetime.fromisoformat(read.date).replace(tzinfo=UTC) if read.date else None,
            yanked=read.yanked,
        )
        for read in api.releases.values()
    }


def _track(profile: Profile, device: Device) -> Track:
    case = profile.case
    note = profile.verdict.headline if device == profile.device else ""
    evidence = paths.evidence(case.id, device)
    return Track(case.table.title, note, paths.case(case.id), evidence, profile.states[device], case)


def _devices(profile: Profile) -> list[Device]:
    """A case that was only ever run on a GPU needs no empty row for the CPU."""
    return [
        device
        for device, states in profile.states.items()
        if device == profile.device or any(state is not State.NOT_RUN for state in states.values())
    ]
