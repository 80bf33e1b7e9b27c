"""What `repro matrix` prints."""

from typing import Any

from repro.cli import markdown
from repro.cli.strip import strip_lines
from repro.cli.terminal import say
from repro.registry.errors import ReproError
from repro.registry.history.summary import verdict_sentence
from repro.registry.util.text import without_credentials
from repro.registry.util.words import counted
from repro.runner.matrix import Cell, Matrix


def print_matrix(result: Matrix) -> None:
    for history in result.histories:
        say(
            (_name(history.case.id, history.variant), "bold"), f" ({history.case.package}): {verdict_sentence(history)}"
        )
        if history.measured:
            for spans in strip_lines(history.releases, history.verdicts):
                say("    ", *spans)
    for cell in result.cells:
        if cell.changed:
            say(("Changed: ", "bold"), "{}, {}: was {}, now {}. {}".format(*_change(cell)))
    for line in _totals(result):
        say(line)


def matrix_markdown(result: Matrix) -> str:
    changes = [_change(cell) for cell in result.cells if cell.changed]
    table = markdown.table(["Case", "Release", "Was", "Now", "Detail"], changes) if changes else "No outcome changed."
    return "\n\n".join(["### Changed outcomes", table, *map(markdown.text, _totals(result))])


def matrix_json(result: Matrix) -> dict[str, Any]:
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


def _totals(result: Matrix) -> list[str]:
    new = f"{counted(len(result.cells), 'new result')} from {counted(result.probes, 'probe')}"
    return [
        *(f"Skipped: {why}" for why in result.skipped.values()),
        *(f"Not fit to publish: {case}. {_why(error)}" for case, error in result.withheld.items()),
        f"{new}; {result.already_known} were known.",
    ]


def _why(error: ReproError) -> str:
    return without_credentials(error.message.partition("\n")[0])


def _name(case: str, variant: str | None) -> str:
    return f"{case} [{variant}]" if variant else case
