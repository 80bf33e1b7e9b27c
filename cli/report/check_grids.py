"""The part of `repro check`'s answer that comes from the grids."""

from collections.abc import Iterator, Sequence

from repro.cli.report.grid import nearest_working_items
from repro.cli.report.model import Annotation, Item, Line, Section
from repro.cli.terminal import Style
from repro.registry.checking.working_pairs import PairFinding
from repro.registry.grids.data import cell_data
from repro.registry.grids.pairs import PairStanding
from repro.registry.util import one_line, some_of


def claims(findings: Sequence[PairFinding]) -> list[str]:
    broken = [_named(finding.change.after) for finding in findings if finding.breaks]
    return [f"breaks {some_of(broken, 2)}"] if broken else []


def doubt(findings: Sequence[PairFinding]) -> str | None:
    likely = [_named(found.change.after) for found in findings if found.change.is_newly_failing and not found.breaks]
    return f"It likely breaks {some_of(likely, 2)}." if likely else None


def sections(findings: Sequence[PairFinding]) -> Iterator[Section]:
    changes = [finding.change for finding in findings]
    failing = [
        Item(
            f"{_sentence(change.after)}{'' if change.is_newly_failing else ', as the old pair did'}",
            _details(change.after),
        )
        for change in changes
        if change.after.cell.state.affected
    ]
    yield Section([("Pairs that do not work together", Style.BAD)], failing)
    working = [
        Item(
            f"{_sentence(change.after)}{', where the old pair failed' if change.is_fixed else ''}",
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
            "failing-pair", "error" if finding.breaks else "warning", f"{_sentence(after)}: {after.cell.error}"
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
            "nearest": change.after.nearest_working() if change.after.cell.is_ruled_out else {},
        }

    return {"grids": list(map(one, findings))}


def _named(standing: PairStanding) -> str:
    return " with ".join(map(" ".join, zip(standing.grid.packages, standing.stated, strict=True)))


def _sentence(standing: PairStanding) -> str:
    cell = standing.cell
    basis = cell.knowledge if standing.is_exact else f"{cell.knowledge} at {' with '.join(standing.pair)}"
    verb = "works" if cell.state.passes else "fails"
    return f"{_named(standing)} {'' if standing.is_exact else 'likely '}{verb} ({basis})"


def _details(standing: PairStanding) -> list[Line]:
    job = f'in the workload "{one_line(standing.grid.workload.table.title)}": {standing.cell.error}'
    return [job, *nearest_working_items(standing)]
