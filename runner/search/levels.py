"""Finding every place at which a measured value changes. Pure: comparisons come from callbacks.

Between two points that differ, one place is found by halving, where each point tried is only told to be like the first
or not. Its two sides are then compared anew, and so are the stretches on either side of it. That finds the other steps,
and also puts right a halving that noise sent the wrong way.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Generic, Protocol, TypeVar

from repro.runner.search.line import UNTESTABLE_SAMPLE, doubling

MAX_STEPS = 20


class Compared(Protocol):
    @property
    def differs(self) -> bool | None:
        """None where it cannot tell."""


Point = TypeVar("Point")
Seen = TypeVar("Seen", bound=Compared)


@dataclass(frozen=True)
class Span(Generic[Point, Seen]):
    first: Point
    last: Point
    comparison: Seen


@dataclass
class StepSearch(Generic[Point, Seen]):
    """Each list is in the order of the points."""

    compare: Callable[[Point, Point], Seen]
    narrow: Callable[[Point, Point, Seen], tuple[Point, Point] | None]
    """Two neighbours between those points, of which the second is the first that seems unlike the start."""
    found: list[Span[Point, Seen]] = field(default_factory=list)
    level: list[Span[Point, Seen]] = field(default_factory=list)
    """Stretches whose ends are the same."""
    unplaced: list[Span[Point, Seen]] = field(default_factory=list)
    """Their ends differ, and no two neighbours within them were seen to."""
    undecided: list[Span[Point, Seen]] = field(default_factory=list)

    def between(self, first: Point, last: Point, known: Seen | None = None) -> None:
        if first == last:
            return
        whole = Span(first, last, known or self.compare(first, last))
        if not whole.comparison.differs:
            (self.undecided if whole.comparison.differs is None else self.level).append(whole)
            return
        had = len(self.found), len(self.unplaced)
        if had[0] < MAX_STEPS and (sides := self.narrow(first, last, whole.comparison)):
            self.between(first, sides[0])
            step = Span(*sides, self.compare(*sides))  # Anew, so that one unlucky comparison reports nothing.
            {True: self.found, False: self.level, None: self.undecided}[step.comparison.differs].append(step)
            self.between(sides[1], last)
        if len(self.found) == had[0]:
            self.unplaced[had[1] :] = [whole]


def halve(line: Sequence[Point], has_changed: Callable[[Point], bool | None]) -> tuple[Point, Point]:
    """The first point has not changed and the last has. `has_changed` gives None for a point that cannot be tested."""
    low, high = 0, len(line) - 1
    untestable: set[int] = set()
    while stretches := [
        list(run) for tried, run in groupby(range(low + 1, high), untestable.__contains__) if not tried
    ]:
        edges = [stretch for stretch in stretches if stretch[0] == low + 1 or stretch[-1] == high - 1]
        if not edges and len(untestable) >= UNTESTABLE_SAMPLE:
            break
        longest = max(edges or stretches, key=len)
        middle = longest[len(longest) // 2]
        changed = has_changed(line[middle])
        if changed is None:
            untestable.add(middle)
        else:
            low, high = (low, middle) if changed else (middle, high)
    return line[low], line[high]


def strides(outwards: Sequence[Point], is_testable: Callable[[Point], bool]) -> Iterator[Point]:
    """Testable points at doubling distances from the first, and then the farthest that can be found."""
    reached = 0
    for index in doubling(0, len(outwards) - 1):
        if index and is_testable(outwards[index]):
            reached = index
            yield outwards[index]
    if reached < len(outwards) - 1:
        farthest, _ = halve(range(reached, len(outwards)), lambda index: not is_testable(outwards[index]))
        if farthest != reached:
            yield outwards[farthest]


def through(steps: StepSearch[Point, Seen], anchors: Sequence[Point], known: Span[Point, Seen]) -> None:
    """Between each two of the `anchors`. `known` has been compared already."""
    for ends in pairwise(anchors):
        steps.between(*ends, known.comparison if ends == (known.first, known.last) else None)
