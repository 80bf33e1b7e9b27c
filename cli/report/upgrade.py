"""The answer of `repro upgrade`."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from repro.cli.report.model import Block, Item, Paragraph, Report, Section, Table, Verbatim
from repro.cli.status import Status
from repro.registry.util import counted, some_of, span
from repro.runner.projects import ProjectCommand
from repro.runner.upgrading import HeldPackage, ProvenUpgrade, install_command


def upgrade_report(result: ProvenUpgrade, asked: ProjectCommand, written: Path | None) -> Report:
    if result.inconclusive and not result.packages:
        raise result.inconclusive
    rows = [[change.package, change.old or "absent", change.new or "absent"] for change in result.changes]
    table = [Table(["Package", "From", "To"], rows)] if rows else []
    return Report(
        _answer(result),
        [*map(_held_item, result.held), *_sections(result), *_taking_it(result, asked, written)],
        data=_data(result, written),
        appendix=table,
        status=Status.INTERRUPTED if result.interrupted else Status.ANSWERED,
        error=result.inconclusive,
        took_long=True,
    )


def _answer(result: ProvenUpgrade) -> str:
    moved, total = len(result.moves), counted(len(result.before), "package")
    if result.interrupted or result.inconclusive:
        return f"{'Interrupted. ' if result.interrupted else ''}So far, {moved} of {total} can move."
    if not (result.changes or result.held):
        return f"None of {total} can move further."
    verb = "moves" if moved == 1 else "move"
    return f"{moved} of {total} {verb}. {'Held back:' if result.held else 'None is held back.'}"


def _held_item(held: HeldPackage) -> Item:
    details = [f"{breakage.test.rpartition('::')[2]}: {breakage.words}" for breakage in held.breakages[1:3]]
    if held.failed_runs < held.runs:
        details.append(f"It fails in {held.failed_runs} of {held.runs} runs.")
    if needed := [f"{change.package} {change.new}" for change in held.moved_with if change.old and change.new]:
        details.append(f"It needs {some_of(needed, 4)}, which may be the cause.")
    later = [f"{len(held.also_failed)} failed too, up to {held.also_failed[-1]}"] if held.also_failed else []
    later += [f"{len(held.expected_to_fail)} would by reading"] if held.expected_to_fail else []
    later += [f"{len(held.unresolvable)} cannot be resolved with the rest"] if held.unresolvable else []
    details += [f"Of its other releases, {'; '.join(later)}."] if later else []
    if held.not_run:
        details.append(f"{len(held.not_run)} within {span(held.not_run)} were not run. --exhaustive runs them.")
    return Item(f"{held.package} {held.version}    {held.reason}", details)


def _sections(result: ProvenUpgrade) -> Iterator[Block]:
    if limited := [Item(f"{limit.package} {limit.version}    {limit.reason}") for limit in result.limited]:
        yield Section("Limited by requirements", limited)
    aside = [Item(f"{breakage.test} fails already: {breakage.words}") for breakage in result.failing_before]
    aside += [Item(f"{test} is flaky") for test in result.flaky]
    if aside:
        yield Section("Set aside, so they prove nothing", aside)
    if result.failed_once:
        names = some_of([test if test != "." else "The command" for test in result.failed_once], 5)
        yield Paragraph([f"{names} failed once in six runs of one set, which was taken for chance."])


def _taking_it(result: ProvenUpgrade, asked: ProjectCommand, written: Path | None) -> Iterator[Block]:
    if not result.packages:
        return
    lines = [f"With these versions, {result.case} {result.proof}. {counted(result.probes, 'probe')} run now."]
    lines += [f"Wrote {written}."] if written else []
    if written and result.changes and result.origin.endswith(".txt") and written.name not in result.origin:
        lines.append(
            f"{result.origin} still pins the old versions, so pip cannot take both. --write can update it too."
        )
    lines += ["Nothing was written. The same command resumes."] if result.interrupted else []
    yield Paragraph(lines)
    if result.changes:
        yield Section("To take them", [Verbatim([shlex.join(install_command(result, asked.root, written))], "sh")])


def _data(result: ProvenUpgrade, written: Path | None) -> dict[str, object]:
    return {
        "packages": dict(result.packages),
        "held": [
            {
                **asdict(held),
                "tests": held.tests,
                "reason": held.reason,
                "moved_with": {change.package: change.new for change in held.moved_with},
            }
            for held in result.held
        ],
        "limited": [asdict(limit) for limit in result.limited],
        "before": dict(result.before),
        "python": result.python,
        "set_aside": {"failing": [breakage.test for breakage in result.failing_before], "flaky": list(result.flaky)},
        "failed_once": list(result.failed_once),
        "passed_runs": result.passed_runs,
        "tests_passed": result.tests_passed,
        "probes": result.probes,
        "written": written and str(written),
        "interrupted": result.interrupted,
        "inconclusive": result.inconclusive and result.inconclusive.message,
    }
