"""What `repro culprit` prints."""

from dataclasses import asdict
from typing import Any

from packaging.version import Version

from repro.cli import markdown
from repro.cli.bisect_report import evidence_sections, rerun_command
from repro.cli.bisect_words import describe_change
from repro.cli.probing import Probing
from repro.cli.terminal import OUTCOME_WORDS, note, print_answer, say
from repro.registry.case import Target
from repro.registry.util.words import counted
from repro.registry.verdict import Outcome
from repro.runner.culprit.finding import Culprit, Finding
from repro.runner.measure.mixes import PYTHON_UNIT
from repro.runner.measure.prober import Reading


def print_finding(result: Finding, as_progress: bool = False) -> None:
    write = note if as_progress else say
    print_answer(write, f"{result.case}: {_headline(result)}", result.inconclusive, _findings(result))
    write((f"  {counted(result.probes, 'probe')} run now.", "dim"))
    if pins := _pins(result):
        write("  Pin: ", (pins, "bold"))


def finding_json(result: Finding) -> dict[str, Any]:
    return {
        "case": result.case,
        "culprits": [_culprit_json(each) for each in result.culprits],
        "tied": [{"package": each.package, "good": each.old, "bad": each.new} for each in result.tied],
        "changes": len(result.changes),
        "reverting_fixes": result.reverting_fixes,
        "pin": _pins(result),
        "left_out": {side: [asdict(each) for each in lines] for side, lines in result.left_out.items()},
        "good": result.good.environment.plain() if result.good and result.good.environment else None,
        "bad": result.bad.environment.plain() if result.bad and result.bad.environment else None,
        "learned": result.learned and result.learned.plain(),
        "confidence": result.confidence,
        "probes": result.probes,
        "inconclusive": result.inconclusive and result.inconclusive.message,
    }


def _culprit_json(culprit: Culprit) -> dict[str, Any]:
    change, located = culprit.change, culprit.located
    return {
        "package": change.package,
        "good": change.old,
        "bad": change.new,
        "before": located and located.transition.before,
        "at": located and located.transition.at,
        "untestable": located.transition.untestable if located else [],
        "moved_with": located.moved_with if located else [],
        "assumed": culprit.assumed,
    }


def finding_markdown(result: Finding, target: Target, probing: Probing) -> str:
    parts = [f"### {markdown.text(f'{result.case}: {_headline(result)}')}"]
    parts += ["\n".join(f"- {markdown.text(line)}" for line in lines)] if (lines := _findings(result)) else []
    parts += [f"Pin: {markdown.code(pins)}"] if (pins := _pins(result)) else []
    for culprit in result.culprits:
        if culprit.located:
            rows = [
                [version, OUTCOME_WORDS[each.verdict.outcome], str(len(each.attempts)), each.verdict.detail[:120]]
                for version, each in culprit.located.readings.items()
            ]
            parts.append(markdown.table([markdown.text(culprit.change.package), "Outcome", "Runs", "Detail"], rows))
    if result.changes:
        rows = [[each.package, each.old or "absent", each.new or "absent"] for each in result.changes]
        parts.append(markdown.details("All changes", markdown.table(["Package", "Working", "Failing"], rows)))
    for name, reading in (("good.txt", result.good), ("bad.txt", result.bad)):
        if reading and (environment := reading.environment):
            listed = [f"{name}=={v}" for name, v in environment.packages.items() if name not in environment.sources]
            parts.append(
                markdown.details(name, markdown.block("\n".join([f"# Python {environment.python}", *sorted(listed)])))
            )
    parts += evidence_sections([result.bad] if result.bad else [], target)
    command = rerun_command("culprit", target, [("--good", "good.txt"), ("--bad", "bad.txt")], [], probing)
    return "\n\n".join([*parts, "To run it again:", markdown.block(command, "sh")]) + "\n"


def _headline(result: Finding) -> str:
    if result.inconclusive:
        return f"cannot tell. {result.inconclusive.message}"
    named = [
        f"{each.change.package} {each.located.transition.at}"
        + (" (or an untestable release before it)" if each.located.transition.untestable else "")
        if each.located
        else describe_change(each.change)
        for each in result.culprits
    ]
    return f"broken by {' together with '.join(named)}."


def _findings(result: Finding) -> list[str]:
    lines = [f"Symptom learned: {result.learned}"] if result.learned else []
    if result.culprits:
        changes = " and ".join(describe_change(each.change) for each in result.culprits)
        lines.append(
            f"Of {counted(len(result.changes), 'change')}, it takes {changes} to break the working environment."
        )
    for culprit in result.culprits:
        lines += _culprit_lines(culprit)
    if result.tied:
        lines.append(f"That cannot run without {', '.join(map(describe_change, result.tied))}, which went along.")
    if result.culprits:
        lines.append(
            {
                True: "Undoing that alone makes the failing environment pass.",
                False: "Undoing that is not enough: other changes cause it too. Run again with the pin as --with.",
                None: "Undoing that alone leaves an environment that cannot be tested, so more may have to go back.",
            }[result.reverting_fixes]
        )
    if result.confidence and result.culprits:
        lines.append(
            f"The bug is flaky. Passes were repeated until each holds with {result.confidence:.0%} confidence."
        )
    for side, left_out in result.left_out.items():
        lines += [f"Left out of --{side}: {each}" for each in left_out if each.doubtful]
    return lines


def _culprit_lines(culprit: Culprit) -> list[str]:
    change, lines = culprit.change, []
    if located := culprit.located:
        transition = located.transition
        sides = (f"{each} {_runs(located.readings[each])}" for each in (transition.before, transition.at) if each)
        lines.append(f"{change.package} {'; '.join(sides)}.")
        if transition.untestable:
            why = located.readings[transition.untestable[-1]].verdict.detail
            lines.append(f"Gap: {', '.join(transition.untestable)} could not be tested. {why}")
        if located.moved_with:
            lines.append(f"{', '.join(located.moved_with)} had to change at that release too, and may be the cause.")
    elif change.package != PYTHON_UNIT and change.old and change.new:
        lines.append(f"No single release of {change.package} could be told apart.")
    elif not (change.old and change.new):
        lacking = "--bad" if change.old else "--good"
        lines.append(f"{lacking} has no {change.package}. If that is only a partial list, add it and run again.")
    if culprit.assumed:
        lines.append(f"Not both environments state {change.package}, so its version was taken from their dates.")
    return lines


def _runs(reading: Reading) -> str:
    agreeing = sum(verdict.outcome is reading.verdict.outcome for verdict in reading.verdicts)
    what = "passes" if reading.verdict.outcome is Outcome.PASS else "has the bug"
    return f"{what} in {agreeing} of {counted(len(reading.verdicts), 'run')}"


def _pins(result: Finding) -> str | None:
    pins = []
    for culprit in result.culprits:
        change, located = culprit.change, culprit.located
        if located and change.old and change.new and not located.moved_with:
            towards_good = "<=" if Version(change.old) < Version(change.new) else ">="
            pins.append(f"{change.package}{towards_good}{located.transition.before}")
        elif change.package != PYTHON_UNIT and change.old:
            pins.append(f"{change.package}=={change.old}")
    return " ".join(pins) or None
