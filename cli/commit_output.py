"""What `repro bisect --commits` prints."""

from dataclasses import asdict
from typing import Any

from repro.cli import markdown
from repro.cli.bisect_output import bisection_json
from repro.cli.bisect_report import evidence_sections, rerun_command
from repro.cli.bisect_words import headline as release_headline
from repro.cli.probing import Probing
from repro.cli.terminal import OUTCOME_WORDS, note, print_answer, say
from repro.registry.case import Target
from repro.registry.commit_boundary import CommitBoundary, short
from repro.registry.util.words import counted
from repro.registry.verdict import Outcome
from repro.runner.commits.bisecting import CommitBisection

_SUSPECTS_LISTED = 8


def print_commits(result: CommitBisection, as_progress: bool = False) -> None:
    write = note if as_progress else say
    print_answer(write, f"{result.case}: {_headline(result)}", result.inconclusive, _findings(result))
    write((f"  {counted(result.probes, 'probe')} run now.", "dim"))
    write()


def commits_json(result: CommitBisection) -> dict[str, Any]:
    described = {"subject", "committed", "pull_request", "merged_by"}
    return {
        "case": result.case,
        "package": result.package,
        "probes": result.probes,
        "transitions": [
            asdict(each.transition) | {"cause": [result.package]} | each.model_dump(mode="json", include=described)
            for each in result.boundaries
        ],
        "symptom_changes": [],
        "inconclusive": result.inconclusive and result.inconclusive.message,
        "learned": result.learned and result.learned.plain(),
        "flaky": result.flaky,
        "confidence": result.confidence,
        "notes": result.notes,
        "commits": [
            {
                "commit": commit,
                "outcome": each.verdict.outcome,
                "runs": len(each.attempts),
                "detail": each.verdict.detail,
            }
            for commit, each in result.readings.items()
        ],
        "release_search": result.releases and bisection_json(result.releases),
    }


def commits_markdown(result: CommitBisection, target: Target, probing: Probing) -> str:
    parts = [f"### {markdown.text(f'{result.case}: {_headline(result)}')}"]
    parts += ["\n".join(f"- {markdown.text(line)}" for line in lines)] if (lines := _findings(result)) else []
    rows = [
        [short(commit), OUTCOME_WORDS[each.verdict.outcome], str(len(each.attempts)), each.verdict.detail[:120]]
        for commit, each in result.readings.items()
    ]
    parts += [markdown.table(["Commit", "Outcome", "Runs", "Detail"], rows)] if rows else []
    sides = [result.readings[side] for each in result.boundaries for side in (each.before, each.at)]
    parts += evidence_sections(sides, target)
    for each in result.boundaries:
        options = [("--pkg", result.package), ("--repo", "."), ("--from", each.first), ("--to", each.last)]
        command = rerun_command("bisect", target, options, ["--commits"], probing)
        parts += ["To run it again, in a clone:", markdown.block(command, "sh")]
    return "\n\n".join(parts) + "\n"


def _headline(result: CommitBisection) -> str:
    if result.inconclusive:
        return f"cannot tell. {result.inconclusive.message}"
    return "; ".join(boundary.headline for boundary in result.boundaries) + "."


def _findings(result: CommitBisection) -> list[str]:
    lines = [f"Symptom learned: {result.learned}"] if result.learned else []
    if result.releases and not result.releases.inconclusive:
        lines.append(f"In releases: {release_headline(result.releases)}")
    for boundary in result.boundaries:
        lines += _boundary_lines(result, boundary)
    if result.confidence:
        flaky = ", ".join(map(short, result.flaky))
        lines.append(f"It is flaky at {flaky}. Passes were repeated up to {result.confidence:.0%} confidence.")
    return lines + result.notes


def _boundary_lines(result: CommitBisection, boundary: CommitBoundary) -> list[str]:
    lines = [f"{boundary.at} {boundary.subject} ({boundary.committed:%Y-%m-%d})"]
    if boundary.merged_by:
        lines.append(f"Merged by {short(boundary.merged_by)}.")
    lines.append(f"{_side(result, boundary.before)}; {_side(result, boundary.at)}.")
    if boundary.untestable:
        why = f"{short(boundary.untestable[-1])}: {result.readings[boundary.untestable[-1]].verdict.detail}"
        lines.append(f"Gap: {_listed(boundary.untestable)} could not be tested. {why}")
    if boundary.not_run:
        lines.append(f"Gap: {_listed(boundary.not_run)} may be the one too, and did not run.")
    return lines


def _side(result: CommitBisection, commit: str) -> str:
    reading = result.readings[commit]
    agreeing = sum(verdict.outcome is reading.verdict.outcome for verdict in reading.verdicts)
    what = "has the bug" if reading.verdict.outcome is Outcome.BUG else "passes"
    return f"{short(commit)} {what} in {agreeing} of {counted(len(reading.verdicts), 'run')}"


def _listed(commits: tuple[str, ...]) -> str:
    rest = len(commits) - _SUSPECTS_LISTED
    return ", ".join(map(short, commits[:_SUSPECTS_LISTED])) + f" and {rest} more" * (rest > 0)
