"""Rows of outcomes on one axis of releases, with every stretch in which nothing changes drawn as one column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from repro.registry.history.profile import State
from repro.registry.model.release import Release
from repro.registry.util.words import counted
from repro.site import paths
from repro.site.looks import LOOKS, Look

_MEASURED_AS = {State.INFERRED_BUG: State.BUG, State.INFERRED_PASS: State.PASS}


@dataclass(frozen=True)
class Track:
    """What to draw in one row."""

    title: str
    note: str
    href: str | None
    evidence: str
    """The path of the page that its cells open."""
    states: Mapping[str, State]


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


def timeline_of(releases: Sequence[Release], tracks: Sequence[Track]) -> Timeline:
    versions = [release.version for release in releases]
    runs = [_runs(versions, track) for track in tracks]
    starts = {start for each in runs for start, _ in each} | {0, len(versions)}
    starts |= {position + step for position, release in enumerate(releases) if release.yanked for step in (0, 1)}
    edges = {edge: number for number, edge in enumerate(sorted(starts))}
    return Timeline(
        [Column(versions[start], versions[end - 1], releases[start].yanked) for start, end in pairwise(edges)],
        [
            (track, [_cell(track, versions[start:end], edges[end] - edges[start]) for start, end in each])
            for track, each in zip(tracks, runs, strict=True)
        ],
    )


def _runs(versions: Sequence[str], track: Track) -> list[tuple[int, int]]:
    outcomes = (state and _MEASURED_AS.get(state, state) for state in map(track.states.get, versions))
    runs, start = [], 0
    for _, group in groupby(outcomes):
        end = start + len(list(group))
        runs.append((start, end))
        start = end
    return runs


def _cell(track: Track, versions: Sequence[str], columns: int) -> Bar:
    label = versions[0] if len(versions) == 1 else f"{versions[0]} \N{EN DASH} {versions[-1]}"
    if versions[0] not in track.states:
        return Bar(columns, None, label, "outside the range of this case" if track.states else "not run", "")
    states = [track.states[version] for version in versions]
    inferred = [state for state in states if state in _MEASURED_AS]
    words = LOOKS[_MEASURED_AS.get(states[0], states[0])].words
    if inferred:
        words += f", {len(inferred)} of {counted(len(states), 'release')} inferred"
    opened = next((version for version in versions if track.states[version] not in _MEASURED_AS), versions[0])
    return Bar(columns, LOOKS[(inferred or states)[0]], label, words, paths.link(track.evidence, opened))
