"""What the reports of all searches share."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from repro.cli.report.model import Block, Item, Paragraph, Report, Section, Table, Verbatim, pin_item
from repro.cli.status import Status
from repro.cli.terminal import OUTCOME_WORDS, Style
from repro.registry.case import BareScript, Target
from repro.registry.catalog import builtin_folder
from repro.registry.model.change import Change
from repro.registry.util.text import redact, shorten, trim
from repro.registry.util.words import counted, some_of
from repro.registry.verdict import Outcome
from repro.registry.verdict.learn import learned_in_words
from repro.registry.verdict.outcome import tally
from repro.registry.verdict.reading import Reading
from repro.runner.measure.result import SearchResult


def search_report(
    result: SearchResult,
    answer: str,
    facts: Iterable[str],
    *,
    data: Mapping[str, object],
    appendix: Sequence[Block],
    pin: str | None = None,
    picture: Sequence[Block] = (),
) -> Report:
    """`answer` follows the name of the target, and is used only if the search could tell."""
    doubt = result.inconclusive
    lines = [doubt.remedy] if doubt and doubt.remedy else []
    lines += [f"Symptom learned: {learned_in_words(result.learned)}"] if result.learned else []
    lines += facts
    if result.confidence and not doubt:
        lines.append(
            f"The bug is flaky, so passes were repeated until each holds with {result.confidence:.0%} confidence."
        )
    blocks = [*map(Item, lines), *picture, probes_run(result.probes), *([pin_item(pin)] if pin else [])]
    common = {
        "case": result.case,
        "probes": result.probes,
        "inconclusive": doubt and doubt.message,
        "learned": result.learned and result.learned.plain(),
        "confidence": result.confidence,
    }
    return Report(
        f"{result.case}: cannot tell. {doubt.message}" if doubt else f"{result.case} {answer}.",
        blocks,
        data={**common, **data},
        appendix=appendix,
        status=Status.INCONCLUSIVE if doubt else Status.ANSWERED,
        took_long=True,
    )


def probes_run(count: int) -> Item:
    return Item([(f"{counted(count, 'probe')} run now.", Style.FAINT)])


def how_often(label: str, reading: Reading) -> str:
    what = "has the bug" if reading.outcome is Outcome.BUG else "passes"
    return f"{label} {what} in {tally(reading.verdicts)[reading.outcome]} of {counted(len(reading.verdicts), 'run')}"


def gap(untestable: Mapping[str, Reading]) -> str:
    last = list(untestable)[-1]
    why = shorten(untestable[last].verdict.detail, 160)
    return f"{some_of(list(untestable), 6)} could not be tested. At {last}: {why}"


def tied(changes: Iterable[Change]) -> str:
    return f"That change does not run without these, so they were not tested apart: {', '.join(map(str, changes))}."


def readings_table(title: str, readings: Mapping[str, Reading]) -> list[Block]:
    rows = [
        [
            label,
            OUTCOME_WORDS[reading.outcome],
            str(len(reading.attempts)),
            reading.environment.python if reading.environment else "",
            shorten(reading.verdict.detail, 120),
        ]
        for label, reading in readings.items()
    ]
    return [Table([title, "Outcome", "Runs", "Python", "Detail"], rows)] if rows else []


def requirements_file(title: str, reading: Reading | None) -> list[Block]:
    if reading is None or reading.environment is None:
        return []
    environment, host = reading.environment, reading.attempts[0].run.host
    pins = [f"{name}=={version}" for name, version in environment.packages.items() if name not in environment.sources]
    where = f"# Python {environment.python}, {host.platform}, {host.device} ({host.processor})"
    return [Section(title, [Verbatim([where, *sorted(pins)])], folded=True)]


def failure_and_script(readings: Iterable[Reading], target: Target) -> list[Block]:
    """The first failure among `readings` with its environment, and the script."""
    blocks: list[Block] = []
    failing = next((reading for reading in readings if reading.outcome is Outcome.BUG), None)
    if failing and failing.evidence:
        output = trim(failing.evidence.output, 4000) or failing.verdict.detail
        blocks += [
            Section("The failure", [Verbatim([output])], folded=True),
            *requirements_file("Its environment", failing),
        ]
    source = target.script.source
    if isinstance(target, BareScript) and target.selector is not None:
        # What the user wrote, and not the driver that runs their tests.
        source = target.script.files[target.relative_path].decode(errors="replace")
    return [*blocks, Section("The script", [Verbatim([redact(source)], "python")], folded=True)]


def rerun(command: str, target: Target, words: Sequence[str], where: str = "") -> list[Block]:
    """For someone else's machine, so it names the script by its file name alone."""
    named = target.id if target.path.parent == builtin_folder() else target.path.name
    if isinstance(target, BareScript) and target.selector is not None:
        named = target.relative_path + target.selector
    return [
        Paragraph([f"To run it again{where}:"]),
        Verbatim([redact(shlex.join(["repro", command, named, *words]))], "sh"),
    ]
