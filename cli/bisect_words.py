"""A bisection in sentences, for the terminal and for reports."""

from collections.abc import Sequence

from repro.registry.util.text import shorten
from repro.registry.util.words import counted, span
from repro.registry.verdict import Outcome
from repro.registry.verdict.pins import avoiding
from repro.runner.bisecting import Bisection, Boundary
from repro.runner.measure.mixes import PYTHON_UNIT, Change


def headline(result: Bisection) -> str:
    if result.inconclusive:
        return f"cannot tell. {result.inconclusive.message}"
    clauses = [_clause(result, boundary) for boundary in result.boundaries]
    if result.boundaries[-1].transition.kind != "fixed":
        affected = [r.version for r in result.releases if _outcome(result, r.version) is Outcome.BUG]
        clauses.append(f"no release fixes it, up to {affected[-1]}")
    return "; ".join(clauses) + "."


def _clause(result: Bisection, boundary: Boundary) -> str:
    transition = boundary.transition
    if transition.kind == "appeared":
        return f"present from {result.package} {transition.at}"
    word = "by" if transition.untestable else "in"
    others = [change.package for change in boundary.cause]
    blame = f", through {' and '.join(others)}" if others and result.package not in others else ""
    return f"{transition.kind} {word} {result.package} {transition.at}{blame}"


def findings(result: Bisection) -> list[str]:
    lines = [f"Symptom learned: {result.learned}"] if result.learned else []
    for boundary in result.boundaries:
        lines += _boundary_lines(result, boundary)
    lines += [f"The symptom changes at {change.at}: {change.new}" for change in result.symptom_changes]
    for release, counts in result.flaky.items():
        runs = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        lines.append(f"It is flaky at {release}: {runs} in {sum(counts.values())} runs.")
    if result.confidence:
        lines.append(
            f"The passing side was repeated until each boundary holds with {result.confidence:.0%} confidence."
        )
    versions = [release.version for release in result.releases]
    told = [index for index, version in enumerate(versions) if (seen := _outcome(result, version)) and seen.decisive]
    if result.boundaries and (beyond := versions[told[-1] + 1 :]):
        lines.append(f"Nothing is known of {span(beyond)}. {_why_untestable(result, beyond)}")
    return lines


def _boundary_lines(result: Bisection, boundary: Boundary) -> list[str]:
    transition = boundary.transition
    at = _side(result, transition.at)
    if transition.before is None:
        lines = [f"No earlier release {'that was tried ' * bool(transition.not_run)}in the range passes; {at}."]
    else:
        lines = [f"{_side(result, transition.before)}; {at}."]
    if transition.untestable:
        why = _why_untestable(result, transition.untestable)
        lines.append(f"Gap: {_listed(transition.untestable)} could not be tested. {why}")
    if transition.not_run:
        lines.append(f"{counted(len(transition.not_run), 'release')} among those were not run; --exhaustive runs them.")
    if transition.before is not None:
        lines.append(f"Cause at {transition.at}: {_cause(result, boundary.cause)}")
    if boundary.tied:
        tied = ", ".join(map(describe_change, boundary.tied))
        lines.append(f"That does not run without these, so they could not be tested apart: {tied}.")
    return lines


def _side(result: Bisection, version: str) -> str:
    reading = result.readings[version]
    yanked = any(release.yanked for release in result.releases if release.version == version)
    agreeing = sum(verdict.outcome is reading.verdict.outcome for verdict in reading.verdicts)
    what = "has the bug" if reading.verdict.outcome is Outcome.BUG else "passes"
    return f"{version}{' (yanked)' * yanked} {what} in {agreeing} of {counted(len(reading.verdicts), 'run')}"


def _cause(result: Bisection, cause: Sequence[Change]) -> str:
    if not cause:
        return "unknown. Other packages differ across this boundary too, and no swap could tell them apart."
    changes = " together with ".join(describe_change(change) for change in cause)
    return (
        f"{changes}."
        if any(change.package == result.package for change in cause)
        else f"{changes}, not {result.package}."
    )


def describe_change(change: Change) -> str:
    return f"{change.package} {change.old or 'absent'} → {change.new or 'absent'}"


def _why_untestable(result: Bisection, versions: Sequence[str]) -> str:
    tried = [version for version in versions if version in result.readings]
    return f"{tried[-1]}: {shorten(result.readings[tried[-1]].verdict.detail, 160)}" if tried else "not run."


def _listed(versions: Sequence[str]) -> str:
    return ", ".join(versions) if len(versions) <= 4 else f"{len(versions)} releases from {span(versions)}"


def _outcome(result: Bisection, version: str) -> Outcome | None:
    return result.readings[version].verdict.outcome if version in result.readings else None


def pin(result: Bisection) -> str | None:
    """Of the package that flips the newest boundary, which is not always the one that was searched."""
    if not result.boundaries:
        return None
    last = result.boundaries[-1]
    if not last.cause or any(change.package == result.package for change in last.cause):
        return avoiding(result.package, [boundary.transition for boundary in result.boundaries], result.verdicts)
    fixed = last.transition.kind == "fixed"
    pins = [
        (f"{change.package}>={change.new}" if fixed else f"{change.package}<={change.old}")
        for change in last.cause
        if change.package != PYTHON_UNIT and (change.new if fixed else change.old)
    ]
    return " ".join(pins) or None
