"""Blocks for the appendix of a report: the evidence that a reader elsewhere needs."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from repro.cli.report.model import Block, Paragraph, Section, Table, Verbatim
from repro.cli.terminal import OUTCOME_WORDS
from repro.registry.case import BareScript, Target
from repro.registry.catalog import builtin_folder
from repro.registry.util import redact, shorten, trim
from repro.registry.util.secrets import shown_arguments
from repro.registry.verdict import Outcome, Reading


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
    own = words.index("--") if "--" in words else len(words)  # The script's arguments follow.
    line = redact(shlex.join(["repro", command, named, *words[:own], *shown_arguments(words[own:])]))
    return [Paragraph([f"To run it again{where}:"]), Verbatim([line], "sh")]
