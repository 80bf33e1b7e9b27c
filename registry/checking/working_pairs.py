"""What an upgrade does to the pairs of packages that have a grid."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from repro.registry.breakage.sides import Versions
from repro.registry.breakage.touching import Vocabulary
from repro.registry.grids import Grid
from repro.registry.grids.pairs import PairChange, pair_changes
from repro.registry.util import did_you_mean


@dataclass(frozen=True)
class PairFinding:
    change: PairChange
    breaks: bool
    """Whether it is certainly new, and about the very releases that were asked for."""
    nearest: Versions
    """If the pair is ruled out, the release of either that works with the other, and that no other grid bars."""


def heeded_grids(grids: Iterable[Grid], ignored: Set[str], vocabulary: Vocabulary | None) -> list[Grid]:
    """Less those of `ignored` pairs, such as `peft:transformers`, and those whose job the project's code never does."""
    return [
        grid
        for grid in grids
        if ignored.isdisjoint(map(":".join, (grid.packages, grid.packages[::-1])))
        and (vocabulary is None or vocabulary.meets_any(grid.workload.concerns))
    ]


def pair_findings(grids: Sequence[Grid], before: Versions, after: Versions, guessed: Set[str]) -> list[PairFinding]:
    """The `guessed` packages have the versions that an installer is expected to choose."""

    def finding(change: PairChange) -> PairFinding:
        now = change.after
        is_certain = now.is_exact and not change.unknown_before and guessed.isdisjoint(now.grid.packages)
        nearest = now.nearest_working(after, grids) if now.cell.is_ruled_out else {}
        return PairFinding(change, change.is_newly_failing and is_certain, nearest)

    return list(map(finding, pair_changes(grids, before, after)))


def unknown_pairs(ignored: Set[str], known: Set[str]) -> Iterator[str]:
    """A remark for each `ignored` pair that can set nothing aside."""
    for pair in sorted(ignored):
        names = pair.split(":")
        if len(names) != 2 or len(set(names) - {""}) != 2:
            yield f"There is no pair {pair} to ignore. Name two packages, as in peft:transformers."
        elif unknown := next((name for name in names if name not in known), None):
            suggestion = did_you_mean(unknown, known) or ""
            yield f"There is no pair {pair} to ignore: repro knows no package {unknown}. {suggestion}".strip()
