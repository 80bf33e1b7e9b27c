"""Rows of outcomes on one axis of releases, with every stretch in which nothing changes drawn as one column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from repro.registry.case import Case
from repro.registry.model import Release
from repro.registry.util import counted
from repro.registry.verdict import State, Stretch, stretches
from repro.site import paths
from repro.site.looks import LOOKS, Look


@dataclass(frozen=True)
class Track:
    """What to draw in one row."""

    title: str
    note: str
    href: str | None
    evidence: str
    """The path of the page that its cells open."""
    states: Mapping[str, State]
    case: Case | None = None


@dataclass(frozen=True)
class Column:
    first: str
    last: str
    yanked: bool


@dataclass(frozen=True)
class Bar:
    columns: int
    look: Look | None
    """None outside the range that the case covers."""
    releases: str
    words: str
    href: str


@dataclass(frozen=True)
class Timeline:
    columns: list[Column]
    rows: list[tuple[Track, list[Bar]]]

    @property
    def legend(self) -> list[Look]:
        used = {cell.look for _, cells in self.rows for cell in cells}
        return [look for look in LOOKS.values() if look in used]

    @property
    def has_yanked(self) -> bool:
        return any(column.yanked for column in self.columns)

    def labelled(self, room: int) -> range:
        """The positions of the columns that get a label where only so many fit. The newest always has one."""
        return range(len(self.columns) - 1, -1, -ceil(len(self.columns) / room))


def timeline_of(releases: Sequence[Release], tracks: Sequence[Track]) -> Timeline:
    versions = [release.version for release in releases]
    position = {version: number for number, version in enumerate(versions)}
    rows = [(track, _stretches(versions, track)) for track in tracks]
    starts = {position[stretch.releases[0]] for _, row in rows for stretch in row} | {0, len(versions)}
    starts |= {position[release.version] + step for release in releases if release.yanked for step in (0, 1)}
    columns = [Column(versions[a], versions[b - 1], releases[a].yanked) for a, b in pairwise(sorted(starts))]
    return Timeline(columns, [(track, [_bar(track, stretch, columns) for stretch in row]) for track, row in rows])


def _stretches(versions: Sequence[str], track: Track) -> list[Stretch]:
    states = {version: track.states.get(version, State.NOT_RUN) for version in versions}
    return stretches(states, lambda version: (version in track.states, states[version].outcome))


def _bar(track: Track, stretch: Stretch, columns: Sequence[Column]) -> Bar:
    versions, width = stretch.releases, sum(column.first in stretch.states for column in columns)
    label = versions[0] if len(versions) == 1 else f"{versions[0]} \N{EN DASH} {versions[-1]}"
    if versions[0] not in track.states:
        return Bar(width, None, label, "outside the range of this case" if track.states else "not run", "")
    look = LOOKS[State(stretch.outcome or State.NOT_RUN)]
    words = look.words
    if stretch.inferred:
        look = LOOKS[State(f"inferred-{stretch.outcome}")]
        words += f", {stretch.inferred} of {counted(len(versions), 'release')} inferred"
    return Bar(width, look, label, words, paths.link(track.evidence, (stretch.measured or versions)[0]))
