"""What the pages of a package and of its releases show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from packaging.version import Version

from repro.registry.checking.upgrade import known_releases
from repro.registry.history import Histories, Profile
from repro.registry.model import Device, Release
from repro.registry.verdict import State, Transition
from repro.site import paths
from repro.site.timeline import Timeline, Track, timeline_of


@dataclass(frozen=True)
class OutcomeChange:
    """A case's outcome changed at a release."""

    profile: Profile
    device: Device
    transition: Transition
    released: datetime | None
    measured: datetime

    @property
    def words(self) -> str:
        if self.transition.kind == "appeared":
            return "First seen in"
        return f"{self.transition.kind.capitalize()} {'in' if self.transition.exact else 'by'}"


@dataclass(frozen=True)
class PackagePage:
    name: str
    profiles: list[Profile]
    """The case that changed last comes first."""
    releases: list[Release]
    timelines: dict[Device, Timeline]
    events: list[OutcomeChange]
    """The newest release's first."""

    @property
    def by_commit(self) -> bool:
        """Whether all its cases live in a repository, so that no release or upgrade concerns them."""
        return all(profile.case.table.repository for profile in self.profiles)

    @property
    def newest(self) -> str | None:
        return self.releases[-1].version if self.releases else None

    def count_on(self, version: str) -> tuple[int, int]:
        """How many cases affect the release, and how many have no result for it."""
        states = [profile.states[profile.device].get(version, State.NOT_RUN) for profile in self.profiles]
        return sum(state.affected for state in states), sum(not (state.affected or state.passes) for state in states)


@dataclass(frozen=True)
class ReleaseRow:
    profile: Profile
    device: Device
    state: State
    event: OutcomeChange | None


@dataclass(frozen=True)
class ReleasePage:
    package: str
    release: Release
    previous: str | None
    next: str | None
    groups: dict[str, list[ReleaseRow]]
    """By broke, appeared, fixed, still, untested and passes."""

    def count(self, group: str) -> int:
        """Of cases: one may have a row for each device."""
        return len({row.profile.case.id for row in self.groups.get(group, ())})


def events_of(profile: Profile, histories: Histories) -> Iterator[OutcomeChange]:
    uploads = {release.version: release.uploaded for release in profile.releases}
    for device in profile.states:
        history = histories[None, device]
        for transition in history.transitions:
            measured = min(attempt.finished for attempt in history.measured[transition.at].attempts)
            yield OutcomeChange(profile, device, transition, uploads[transition.at], measured)


def package_page(name: str, profiles: Sequence[Profile], events: Sequence[OutcomeChange]) -> PackagePage:
    own = [event for event in events if event.profile.case.package == name]
    own.sort(key=lambda event: Version(event.transition.at), reverse=True)
    order = {case_id: n for n, case_id in enumerate(dict.fromkeys(event.profile.case.id for event in own))}
    about = [profile for profile in profiles if profile.case.package == name]
    about.sort(key=lambda profile: order.get(profile.case.id, len(order)))
    releases = known_releases(about, name)
    tracks = defaultdict(list)
    for profile in about:
        for device in _devices(profile):
            case = profile.case
            note = f"only with {', '.join(case.table.applies)}" if case.table.applies else ""
            evidence = paths.evidence(case.id, device)
            tracks[device].append(Track(case.table.title, note, paths.case(case.id), evidence, profile.states[device]))
    timelines = {device: timeline_of(releases, tracks[device]) for device in sorted(tracks) if releases}
    return PackagePage(name, about, releases, timelines, own)


def release_pages(package: PackagePage) -> Iterator[ReleasePage]:
    events = {(event.profile.case.id, event.device, event.transition.at): event for event in package.events}
    versions = [None, *(release.version for release in package.releases), None]
    for position, release in enumerate(package.releases):
        groups = defaultdict(list)
        for profile in package.profiles:
            for device in _devices(profile):
                state = profile.states[device].get(release.version, State.NOT_RUN)
                if device == profile.device or state is not State.NOT_RUN:
                    event = events.get((profile.case.id, device, release.version))
                    lasting = "still" if state.affected else "passes" if state.passes else "untested"
                    groups[event.transition.kind if event else lasting].append(
                        ReleaseRow(profile, device, state, event)
                    )
        yield ReleasePage(package.name, release, versions[position], versions[position + 2], dict(groups))


def _devices(profile: Profile) -> list[Device]:
    """A case that was only ever run on a GPU needs no empty row for the CPU."""
    return [
        device
        for device, states in profile.states.items()
        if device == profile.device or any(state is not State.NOT_RUN for state in states.values())
    ]
