"""The cells of a grid at which a case is known to show its bug. The workload may well meet it too."""

from collections.abc import Iterable, Iterator

from repro.registry.case import Case
from repro.registry.grids import Grid, Pair
from repro.registry.history import history_of
from repro.registry.knowledge import records_for
from repro.registry.records import StoredResults
from repro.registry.verdict import Outcome, stretches


def suspect_pairs(grid: Grid, cases: Iterable[Case], store: StoredResults) -> Iterator[list[Pair]]:
    """For each stretch of releases that a case affects, where the case is about one package and holds the other."""
    for case in (case for case in cases if case.package in grid.packages):
        other = grid.other(case.package)
        if held := grid.stand_in(other, case.recipe().held.get(other)):
            states = history_of(case, records_for(case, store), device=grid.device).states
            for stretch in (stretch for stretch in stretches(states) if stretch.outcome is Outcome.BUG):
                affected = (version for version in grid.versions(case.package) if version in stretch.states)
                yield [grid.pair({case.package: version, other: held}) for version in affected]
