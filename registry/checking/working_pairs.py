"""What an upgrade does to the pairs of packages that have a grid."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from repro.registry.api.stack import ApiStack
from repro.registry.breakage.sides import Versions
from repro.registry.breakage.touching import Vocabulary
from repro.registry.code import ProjectCode
from repro.registry.grids import Grid
from repro.registry.grids.pairs import PairChange, pair_changes


@dataclass(frozen=True)
class PairFinding:
    change: PairChange
    breaks: bool
    """Whether it is new, and about the very releases that were asked for."""


def heeded_grids(grids: Iterable[Grid], ignored: Set[str], code: ProjectCode | None, stack: ApiStack) -> list[Grid]:
    """Less those of `ignored` pairs, such as `peft:transformers`, and those whose job the `code` never does."""
    vocabulary = Vocabulary(code, stack) if code else None
    return [
        grid
        for grid in grids
        if ignored.isdisjoint(map(":".join, (grid.packages, grid.packages[::-1])))
        and (vocabulary is None or vocabulary.meets_any(grid.workload.concerns))
    ]


def pair_findings(grids: Sequence[Grid], before: Versions, after: Versions, guessed: Set[str]) -> list[PairFinding]:
    """The `guessed` packages have the versions that an installer is expected to choose."""
    return [
        PairFinding(
            change, change.is_newly_failing and change.after.is_exact and guessed.isdisjoint(change.after.grid.packages)
        )
        for change in pair_changes(grids, before, after)
    ]
