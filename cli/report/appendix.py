"""Blocks for the appendix of a report: the evidence that a reader elsewhere needs."""

from collections.abc import Iterable, Mapping

from repro.cli.report.model import Block, Section, Table, Verbatim
from repro.cli.terminal import OUTCOME_WORDS
from repro.registry.case import BareScript, Target
from repro.registry.util import redact, shorten, trim
from repro.registry.verdict import Outcome, Reading
from repro.runner.projects import CommandTarget


def readings_table(title: str, readings: Mapping[str, Reading]) -> list[Block]:
    rows = []
    for label, reading in readings.items():
        python, detail = reading.environment.python if reading.environment else "", shorten(reading.verdict.detail, 120)
        rows.append([label, OUTCOME_WORDS[reading.outcome], str(len(reading.attempts)), python, detail])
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
        blocks.append(Section("The failure", [Verbatim([output])], folded=True))
        blocks += requirements_file("Its environment", failing)
    document = target.document if isinstance(target, BareScript) else None
    if isinstance(target, CommandTarget) and not document:
        return blocks
    source = document.standalone if document else target.script.source
    if isinstance(target, BareScript) and target.selector is not None:
        # What the user wrote, and not the driver that runs their tests.
        source = target.script.files[target.relative_path].decode(errors="replace")
    return [*blocks, Section("The script", [Verbatim([redact(source)], "python")], folded=True)]
