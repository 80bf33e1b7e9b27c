"""What speaks against installing two releases together. `site/assets/upgrade/install.js` does the same."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import chain

from repro.registry.api.library import ApiHistory
from repro.registry.breakage.conflicts import ConflictFinder
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.breakage.sides import Versions, any_moves, as_read
from repro.registry.checking.check import Check, stated_versions
from repro.registry.checking.standing import CaseView, packages_of
from repro.registry.grids.pairs import standing_of
from repro.registry.grids.words import pair_in_words

_Pin = tuple[str, str]


class Care(IntEnum):
    """What counts against a pair. Each includes those before it."""

    FAILURES = 0
    GRID_DOUBTS = 1
    CASES = 2


class Objections:
    def __init__(
        self,
        history: ApiHistory,
        requirements: DeclaredRequirements,
        finder: ConflictFinder,
        views: Sequence[CaseView],
        check: Check,
    ) -> None:
        """`views` are the cases that the old versions do not hit."""
        self._history, self._requirements, self._finder = history, requirements, finder
        self._before, self._after = stated_versions(check.before), stated_versions(check.after)
        self._grids = check.grids
        self._given = {*self._before.items(), *((name, self._after[name]) for name in check.asked or ())}
        self._avoidable = [view for view in views if view.profile.advice.upgrade_helps]
        self.first = cache(self._first)

    def _first(self, one: _Pin, other: _Pin, care: Care) -> str | None:
        """Two releases that are installed together already draw none."""
        pair = dict(sorted([one, other]))
        if not any_moves(pair, self._before, pair):
            return None
        cases = self._cases(pair) if care >= Care.CASES else ()
        doubts = self._grid_doubts(pair) if care >= Care.GRID_DOUBTS else ()
        return next(chain(self._failures(pair), cases, doubts), None)

    def _failures(self, pair: Versions) -> Iterator[str]:
        yield from map(str, self._requirements.unmet(pair))
        for found in self._finder.conflicts(as_read(self._history, pair)):
            if found.at_import and not found.ignored:
                importer, lacker = (f"{name} {pair[name]}" for name in (found.package, found.needs))
                yield f"{importer} cannot be imported beside {lacker}"
        for grid in self._grids:
            if (standing := standing_of(grid, pair)) and standing.cell.state.affected:
                yield f"{_together(pair)} {'fails' if standing.is_exact else 'likely fails'}"

    def _cases(self, pair: Versions) -> Iterator[str]:
        # A release that was built for the very other one is above a mere suspicion.
        is_matched = any(self._requirements.pins_one_of(*pin, pair) for pin in pair.items())
        versions = {**self._after, **pair}
        for view in (view for view in self._avoidable if packages_of(view.profile) == pair.keys()):
            if view.standing(versions).hit if is_matched else view.may_hit(self._before, versions):
                yield f"{_together(pair)} is not clear of {view.profile.case.id}"

    def _grid_doubts(self, pair: Versions) -> Iterator[str]:
        # A last patch often does no more than declare a limit that its minor version always had.
        for grid in self._grids:
            if (standing := standing_of(grid, pair)) and (patch := standing.refusing_patch):
                yield f"{_together(pair)} is in doubt, as {patch} refuses that pair"
        # A release that is neither in use nor asked for is our choice, and so has to be inside the working region.
        given = [(name, version) for name, version in pair.items() if (name, version) in self._given]
        for grid in self._grids if len(given) < len(pair) else ():
            if set(grid.packages) == pair.keys() and all(grid.stand_in(*pin) for pin in given):
                standing = standing_of(grid, pair)
                if not (standing and standing.cell.state.passes):
                    yield f"{_together(pair)} is not known to work"


def _together(pair: Versions) -> str:
    return pair_in_words(pair, pair.values())
