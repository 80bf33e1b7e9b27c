"""The part of `repro check`'s answer that comes from the grids."""

from collections.abc import Iterator, Sequence

from repro.cli.report.grid import nearest_working_items
from repro.cli.report.model import Annotation, Item, Line, Section
from repro.cli.terminal import Style
from repro.registry.checking.working_pairs import PairFinding
from repro.registry.grids.data import cell_data
from repro.registry.grids.pairs import PairChange, PairStanding
from repro.registry.grids.words import pair_in_words
from repro.registry.util import one_line, some_of


def claims(findings: Sequence[PairFinding]) -> list[str]:
    broken = [_named(finding.change.after) for finding in findings if finding.breaks]
    return [f"breaks {some_of(broken, 2)}"] if broken else []


def doubt(findings: Sequence[PairFinding]) -> str | None:
    changes = [found.change for found in findings if found.change.is_newly_failing and not found.breaks]
    likely = [_named(change.after) for change in changes if not change.unknown_before]
    unsure = [f"{_named(change.after)} {_verb(change.after)}" for change in changes if change.unknown_before]
    sentences = [f"It likely breaks {some_of(likely, 2)}."] if likely else []
    sentences += [f"After it, {some_of(unsure, 2)} (unknown before)."] if unsure else []
    moved = [found.change for found in findings]
    undecided = [_named(change.after) for change in moved if change.is_newly_undecided]
    sentences += [f"The workload passed before, and cannot tell for {some_of(undecided, 2)}."] if undecided else []
    still = [_named(pair.after) for pair in moved if pair.after.cell.state.affected and not pair.is_newly_failing]
    sentences += [f"A pair still fails: {some_of(still, 2)}."] if still else []
    return " ".join(sentences) or None


def sections(findings: Sequence[PairFinding]) -> Iterator[Section]:
    changes = [finding.change for finding in findings]
    failing = [
        Item(_sentence(found.change), _details(found)) for found in findings if found.change.after.cell.state.affected
    ]
    yield Section([("Pairs that do not work together", Style.BAD)], failing)
    undecided = [change.after for change in changes if change.is_newly_undecided]
    items = [Item(f"{_named(after)} ({_basis(after)})", [_in_workload(after)]) for after in undecided]
    yield Section([("Pairs for which the workload cannot tell", Style.WARNING)], items)
    working = [
        Item(
            _sentence(change),
            [f"only beside other packages of another day; first: {error}"]
            if (error := change.after.cell.first_error)
            else [],
        )
        for change in changes
        if change.after.cell.state.passes
    ]
    yield Section([("Pairs that work together", Style.GOOD)], working, folded=True)


def annotations(findings: Sequence[PairFinding]) -> Iterator[Annotation]:
    for finding in (finding for finding in findings if finding.change.is_newly_failing):
        after = finding.change.after
        yield Annotation(
            "failing-pair", "error" if finding.breaks else "warning", f"{_sentence(finding.change)}: {after.cell.error}"
        )


def data(findings: Sequence[PairFinding]) -> dict[str, object]:
    def one(finding: PairFinding) -> dict[str, object]:
        change, grid = finding.change, finding.change.after.grid
        cell = cell_data(grid, change.after.pair)
        return {key: cell[key] for key in ("versions", "state", "knowledge", "error")} | {
            "workload": grid.workload.id,
            "exact": change.after.is_exact,
            "before": change.before and change.before.cell.state,
            "breaks": finding.breaks,
            "nearest": finding.nearest,
            "unknown_before": change.unknown_before,
            "around": change.after.around,
        }

    return {"grids": list(map(one, findings))}


def _named(standing: PairStanding) -> str:
    return pair_in_words(standing.grid.packages, standing.stated)


def _verb(standing: PairStanding) -> str:
    return f"{'' if standing.is_exact else 'likely '}{'works' if standing.cell.state.passes else 'fails'}"


def _basis(standing: PairStanding) -> str:
    if standing.is_exact:
        return standing.cell.knowledge
    pairs = standing.around or [standing.pair]
    return ", and ".join(f"{standing.grid.cells[pair].knowledge} at {' with '.join(pair)}" for pair in pairs)


def _past(change: PairChange) -> str:
    before = change.before
    if change.unknown_before:
        return "; the old pair likely worked" if before and before.around else "; the old pair may have failed too"
    if not (before and before.cell.state.affected):
        return ""
    likely = "" if before.is_exact else "likely "
    return f", where the old pair {likely}failed" if change.is_fixed else f", as the old pair {likely}did"


def _sentence(change: PairChange) -> str:
    return f"{_named(change.after)} {_verb(change.after)} ({_basis(change.after)}){_past(change)}"


def _details(finding: PairFinding) -> list[Line]:
    standing = finding.change.after
    return [_in_workload(standing), *nearest_working_items(standing, finding.nearest)]


def _in_workload(standing: PairStanding) -> str:
    return f'in the workload "{one_line(standing.grid.workload.table.title)}": {standing.cell.error}'
