"""The answer of `repro matrix`."""

from typing import Any

from repro.cli.report.model import Block, Item, Report, Section, Table
from repro.cli.report.strip import strip
from repro.registry.errors import Inconclusive, ReproError
from repro.registry.history import verdict_sentence
from repro.registry.util import counted, without_credentials
from repro.runner.matrix import Cell, Matrix


def matrix_report(result: Matrix, publishing: bool) -> Report:
    changes = [_change(cell) for cell in result.cells if cell.changed]
    totals = f"{counted(len(result.cells), 'new result')} from {counted(result.probes, 'probe')}"
    blocks: list[Block] = [Item(f"{totals}; {result.already_known} were known.")]
    blocks += [Item(f"Skipped: {why}") for why in result.skipped.values()]
    blocks += [Item(f"Not fit to publish: {case}. {_why(error)}") for case, error in result.withheld.items()]
    if changes:
        blocks.append(Section("Changed outcomes", [Table(["Case", "Release", "Was", "Now", "Detail"], changes)]))
    for history in result.histories:
        heading = f"{_name(history.case.id, history.variant)} ({history.case.package}): {verdict_sentence(history)}"
        blocks.append(Section(heading, [strip(history.releases, history.verdicts, history.states)], folded=True))
    # A boundary in doubt is no reason to fail a run that was only to measure.
    errors = (error for error in result.withheld.values() if publishing or not isinstance(error, Inconclusive))
    answer = f"{counted(len(changes), 'outcome')} changed." if changes else "No outcome changed."
    return Report(answer, blocks, data=_data(result), error=next(errors, None))


def _data(result: Matrix) -> dict[str, Any]:
    cells = [
        {
            "case": cell.case,
            "variant": cell.variant,
            "package": cell.package,
            "release": cell.release,
            "outcome": cell.verdict.outcome,
            "detail": cell.verdict.detail,
            "previous": cell.previous,
            "changed": cell.changed,
            "forked": cell.forked,
        }
        for cell in result.cells
    ]
    return {
        "results": cells,
        "probes": result.probes,
        "already_known": result.already_known,
        "skipped": result.skipped,
        "withheld": {case: _why(error) for case, error in result.withheld.items()},
    }


def _change(cell: Cell) -> list[str]:
    release = f"{cell.package} {cell.release}"
    return [_name(cell.case, cell.variant), release, str(cell.previous), cell.verdict.outcome, cell.verdict.detail]


def _why(error: ReproError) -> str:
    return without_credentials(error.message.partition("\n")[0])


def _name(case: str, variant: str | None) -> str:
    return f"{case} [{variant}]" if variant else case
