"""Which releases to try. Pure: an ordered list and a callback in, verdicts out.

From a release where the bug was seen it strides outwards in doubling steps, until a release passes or the range ends.
It then halves every stretch whose two ends differ, stepping round releases that cannot tell. Last, it tries both
sides of each major version and backport line. A pass that was uploaded after the bug above it may be a backported fix,
so the strides go on below it.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise

from repro.registry.verdict import Outcome, Verdict

UNTESTABLE_SAMPLE = 24
"""Beyond the bug's outermost sighting, a longer untestable stretch is sampled at this many places."""

BREAKS_TRIED = 8
"""From the bug's oldest sighting on, both sides of this many of the newest breaks are tried."""

ROUGH_STRIDE = 8

ProbeBatch = Callable[[Sequence[str], int], Mapping[str, Verdict]]
"""Given releases that may be tried side by side, and about how many steps are left."""


@dataclass(frozen=True, kw_only=True)
class Strategy:
    start: str
    width: int = 1
    """How many probes can run at once."""
    exhaustive: bool = False
    striding: bool = True
    """Without it, the ends are known to differ and the search only halves."""
    oldest: bool = True
    """Whether to try the first release even after an older pass was found. The last is always tried."""
    expected: Mapping[str, Outcome] | None = None
    """Releases next to boundaries that others found. They are tried first, and if all agree there is no striding."""
    hinted: Sequence[tuple[str, str]] = ()
    """Where reading expects the bug to end: a release with it, and the next one further from `start`, without.

    They are tried first. Where both are as expected, there is no striding in that direction.
    """
    breaks: Sequence[tuple[str, str]] = ()
    """Neighbours across which nothing is inferred, oldest first."""
    uploaded: Mapping[str, datetime] = field(default_factory=dict)
    """Of the releases whose dates are known."""
    rough: bool = False
    """For a search that only saves a later one its halving. It takes long strides, and looks no further than a pass."""


def search(
    releases: Sequence[str], probe: ProbeBatch, strategy: Strategy, known: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    """The verdicts from which `find_transitions` reads the answer. Given those as `known`, it probes nothing."""
    verdicts = dict(known)
    while True:
        state = _State(releases, verdicts, strategy)
        batch = state.next_batch()
        if not batch:
            return verdicts
        verdicts |= probe([releases[index] for index in batch], state.steps_left())


def is_finished(releases: Sequence[str], strategy: Strategy, known: Mapping[str, Verdict]) -> bool:
    return not _State(releases, known, strategy).next_batch()


def foreseen(
    releases: Sequence[str], strategy: Strategy, known: Mapping[str, Verdict], guesses: Mapping[str, Verdict]
) -> list[str]:
    """What the search will go on to try, if each release is like the nearest of the `guesses` that could tell."""
    told = [index for index, release in enumerate(releases) if release in guesses and guesses[release].outcome.decisive]

    def guess(batch: Sequence[str], steps_left: int) -> dict[str, Verdict]:
        nearest = (min(told, key=lambda index: abs(index - releases.index(release))) for release in batch)
        return {release: guesses[releases[index]] for release, index in zip(batch, nearest, strict=True)}

    return [release for release in search(releases, guess, replace(strategy, width=1), known) if release not in known]


class _State:
    def __init__(self, releases: Sequence[str], verdicts: Mapping[str, Verdict], strategy: Strategy) -> None:
        position = {release: index for index, release in enumerate(releases)}
        self._size = len(releases)
        self._strategy = strategy
        self._start = position[strategy.start]
        self._known = {position[release]: verdict for release, verdict in verdicts.items()}
        self._expected = {position[release]: outcome for release, outcome in (strategy.expected or {}).items()}
        self._hinted = [(position[failing], position[passing]) for failing, passing in strategy.hinted]
        self._breaks = [(position[older], position[newer]) for older, newer in strategy.breaks[-BREAKS_TRIED:]]
        self._uploaded = {position[release]: date for release, date in strategy.uploaded.items()}
        self._decisive = sorted(index for index, verdict in self._known.items() if verdict.outcome.decisive)

    def next_batch(self) -> list[int]:
        if self._strategy.exhaustive:
            return sorted(self._unknown(range(self._size)), key=lambda index: abs(index - self._start))
        if first := self._unknown(dict.fromkeys([*self._expected, self._start])):
            return first
        if hinted := self._unknown(dict.fromkeys(side for sides in self._hinted for side in sides)):
            return hinted
        strides = self._strides()
        ahead = {stride[0] for stride in strides}
        boundaries = [stretch for stretch in self._stretches(_outcome) if ahead.isdisjoint(stretch)]
        urgent = [*(stride[0] for stride in strides), *map(_middle, boundaries)]
        width = self._strategy.width
        if len(urgent) >= width:
            return urgent
        edges = [] if strides else self._edges()
        rewordings = [stretch for stretch in self._stretches(_symptom) if ahead.isdisjoint(stretch)]
        needed = [*urgent, *([] if strides else self._ends()), *edges, *map(_middle, rewordings)]
        if not needed:
            return self._beside_breaks()
        if urgent:
            # Spare cores go to the boundary first: it is what the user is waiting for.
            needed = self._widened(strides, boundaries, width) + needed
        elif len(needed) < width:
            needed = self._widened([], rewordings, width) + needed
        return list(dict.fromkeys(needed))[: width if urgent else None]

    def steps_left(self) -> int:
        if self._strategy.exhaustive:
            return self._size - len(self._known)
        halvings = sum(len(stretch).bit_length() for stretch in self._stretches(_outcome) + self._stretches(_symptom))
        return halvings + sum(map(len, self._strides())) + len(self._ends())

    def _widened(self, strides: list[list[int]], stretches: list[list[int]], width: int) -> list[int]:
        share = width // max(1, len(strides) + len(stretches)) or 1
        cuts = [stretch[len(stretch) * part // (share + 1)] for stretch in stretches for part in range(1, share + 1)]
        return [*(index for stride in strides for index in stride[:share]), *cuts]

    def _strides(self) -> list[list[int]]:
        return [*self._from_start(), *self._below_backports()]

    def _from_start(self) -> list[list[int]]:
        """For each direction in which no pass has been met, the places still to try, nearest first."""
        if not self._strategy.striding:
            return []
        if self._expected and all(self._known[i].outcome is o for i, o in self._expected.items() if i in self._known):
            return []
        passes = [index for index in self._decisive if self._known[index].outcome is Outcome.PASS]
        above = min((index for index in passes if index > self._start), default=self._size - 1)
        below = max((index for index in passes if index < self._start), default=0)
        limits = [limit for limit in (above, below) if not self._is_as_hinted(limit)]
        shortest = ROUGH_STRIDE if self._strategy.rough else 1
        far = ([i for i in doubling(self._start, limit) if abs(i - self._start) >= shortest] for limit in limits)
        return [places for stride in far if (places := self._unknown(stride))]

    def _below_backports(self) -> Iterator[list[int]]:
        """A pass that is younger than the break above it says nothing of the releases that came before that break."""
        passes = [index for index in self._decisive if self._known[index].outcome is Outcome.PASS]
        for passing, broken in pairwise(self._decisive):
            if passing not in passes or broken in passes or self._unknown(range(passing, broken)):
                continue
            earlier = self._before_backports(passing, broken)
            if earlier is None or earlier in passes:
                continue
            below = max((index for index in passes if index < earlier), default=0)
            if places := self._unknown(doubling(earlier, below) if earlier in self._known else [earlier]):
                yield places

    def _before_backports(self, passing: int, broken: int) -> int | None:
        """If `passing` was uploaded after `broken`, the newest release below it that was not, and that may tell."""
        dates = self._uploaded
        if passing not in dates or broken not in dates or dates[passing] <= dates[broken]:
            return None
        earlier = [index for index in reversed(range(passing)) if index in dates and dates[index] <= dates[broken]]
        return next((i for i in earlier[:UNTESTABLE_SAMPLE] if i not in self._known or i in self._decisive), None)

    def _is_as_hinted(self, passing: int) -> bool:
        edges = (sides for sides in self._hinted if sides[1] == passing)
        seen = ([self._known[side].outcome for side in sides if side in self._known] for sides in edges)
        return [Outcome.BUG, Outcome.PASS] in seen

    def _stretches(self, differ: Callable[[Verdict, Verdict], bool]) -> list[list[int]]:
        neighbours = pairwise(self._decisive)
        stretches = (self._unknown(range(a + 1, b)) for a, b in neighbours if differ(self._known[a], self._known[b]))
        return [stretch for stretch in stretches if stretch]

    def _beside_breaks(self) -> list[int]:
        """A backport may have a fix, or the bug, that its neighbours in version order lack."""
        sightings = [index for index in self._decisive if self._known[index].outcome is Outcome.BUG]
        if not sightings:
            return []
        inside = [sides for sides in self._breaks if sides[0] >= sightings[0] and sides[1] <= self._decisive[-1]]
        return self._unknown(dict.fromkeys(side for sides in inside for side in sides))

    def _ends(self) -> list[int]:
        if self._strategy.rough:
            return []
        return self._unknown([self._size - 1, *([0] if self._strategy.oldest else [])])

    def _edges(self) -> list[int]:
        """Past the outermost release that could tell.

        Beyond a bug, a pass may hide among the untestable. Above a pass, the advice to upgrade needs to know how far.
        """
        if not self._decisive:
            return []
        wanted = []
        lowest, highest = self._decisive[0], self._decisive[-1]
        for edge, beyond in ((highest, range(highest + 1, self._size)), (lowest, range(lowest - 1, -1, -1))):
            has_bug = self._known[edge].outcome is Outcome.BUG
            if not beyond or not (has_bug or beyond[0] > edge):
                continue
            if self._strategy.rough and (not has_bug or len(beyond) < ROUGH_STRIDE):
                continue
            nearest_tried = next((offset for offset, index in enumerate(beyond) if index in self._known), None)
            if nearest_tried is None:
                wanted.append(beyond[-1])
            elif nearest_tried:
                wanted.append(_middle(beyond[:nearest_tried]))
            elif has_bug:
                wanted += self._unknown(beyond[:: math.ceil(len(beyond) / UNTESTABLE_SAMPLE)])
        return wanted

    def _unknown(self, indexes: Iterable[int]) -> list[int]:
        return [index for index in indexes if index not in self._known]


def doubling(start: int, limit: int) -> Iterator[int]:
    step = 1
    while step < abs(limit - start):
        yield start + (step if limit > start else -step)
        step *= 2
    yield limit


def _middle(stretch: Sequence[int]) -> int:
    return stretch[len(stretch) // 2]


def _outcome(one: Verdict, other: Verdict) -> bool:
    return one.outcome is not other.outcome


def _symptom(one: Verdict, other: Verdict) -> bool:
    return one.outcome is other.outcome and one.symptom != other.symptom
