"""What a release's page shows. Every count of a release's cases, on any page, is the length of one of its lists."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from repro.registry.history import Profile
from repro.registry.model import Device, Release
from repro.registry.verdict import State, Transition

AFFECTED = ("broke", "appeared", "still")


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
        return change_in_words(self.transition.kind, self.transition.exact)


def change_in_words(kind: str, is_exact: bool) -> str:
    """What comes before the release or the commit, such as "Fixed in"."""
    if kind == "appeared":
        return "First seen in"
    return f"{kind.capitalize()} in" if is_exact else f"{'Broken' if kind == 'broke' else kind.capitalize()} by"


@dataclass(frozen=True)
class ReleaseRow:
    profile: Profile
    device: Device
    state: State
    event: OutcomeChange | None

    @property
    def group(self) -> str:
        if self.event:
            return self.event.transition.kind
        if self.state is State.OTHER_ERROR:
            return "crashed"
        return "still" if self.state.affected else "passes" if self.state.passes else "untested"


@dataclass(frozen=True)
class ReleasePage:
    package: str
    release: Release
    previous: str | None
    next: str | None
    groups: dict[str, list[ReleaseRow]]
    """By broke, appeared, still, crashed, fixed, untested and passes. Each case is in one, by its main device."""
    also_on_gpu: list[ReleaseRow]

    def count(self, *groups: str) -> int:
        return sum(len(self.groups.get(group, ())) for group in groups)

    @property
    def affected(self) -> int:
        return self.count(*AFFECTED)

    @property
    def conditional(self) -> int:
        """Of the affected cases, those that need certain versions of another package."""
        tables = (row.profile.case.table for group in AFFECTED for row in self.groups.get(group, ()))
        return sum(bool(table.applies_to_others) for table in tables)


def release_pages(
    package: str, releases: Sequence[Release], profiles: Sequence[Profile], events: Iterable[OutcomeChange]
) -> Iterator[ReleasePage]:
    changes = {(event.profile.case.id, event.device, event.transition.at): event for event in events}
    versions = [None, *(release.version for release in releases), None]
    for position, release in enumerate(releases):
        groups, also_on_gpu = defaultdict(list), []
        for profile in (profile for profile in profiles if not profile.case.table.repository):
            for device, states in profile.states.items():
                state = states.get(release.version, State.NOT_RUN)
                row = ReleaseRow(profile, device, state, changes.get((profile.case.id, device, release.version)))
                if device == profile.device:
                    groups[row.group].append(row)
                elif device == "cuda" and state is not State.NOT_RUN:
                    also_on_gpu.append(row)
        yield ReleasePage(package, release, versions[position], versions[position + 2], dict(groups), also_on_gpu)
