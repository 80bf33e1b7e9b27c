"""The answer of `repro bisect`."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise

from packaging.version import Version

from repro.cli.report.appendix import failure_and_script, readings_table
from repro.cli.report.comparisons import (
    CHANGED_OUTPUT,
    comparison_facts,
    comparisons_data,
    differences_shown,
    point_data,
    step_data,
    step_in_words,
    verb_for,
)
from repro.cli.report.model import Block, Item, Paragraph, Report, Section, Verbatim, command_span
from repro.cli.report.plot import plot
from repro.cli.report.repeat import repeat_item, rerun
from repro.cli.report.search import advice_data, advice_items, gap, how_often, search_data, search_report, tied
from repro.cli.report.strip import strip
from repro.registry.case import Case, Target
from repro.registry.model import Change, Release
from repro.registry.util import counted, option_words, span
from repro.registry.verdict import Outcome, Reading
from repro.runner.bisecting import Bisection, Boundary, Scope

_BUILD_ERROR_LINES = 12


def bisect_report(
    result: Bisection, target: Target, scope: Scope, words: Sequence[str], measure_words: Sequence[str] = ()
) -> Report:
    """`words` are the options, other than those of `scope`, with which someone else gets the same answer."""
    picture: list[Block] = [strip(result.releases, result.verdicts)] if result.readings else []
    if found := result.comparisons:
        picture = [*differences_shown(found.steps), plot(found, _labels(result), result.readings)]
    # `repro run` would build with older tools where today's fail.
    for side, plan in ({} if _is_about_a_build(result) else result.plans).items():
        at = option_words(("--pkg", result.package), ("--at", side), ("--rung", plan.rung))
        picture.append(repeat_item(side, target, [*at, *words]))
    picture += _build_error(result)
    if isinstance(target, Case) and target.table.workarounds and not result.inconclusive:
        show = command_span("show", target.id)
        picture.append(Item([f"Workarounds ({', '.join(target.table.workarounds)}): ", show]))
    searched = option_words(("--pkg", result.package), ("--bad", scope.bad), ("--from", scope.first))
    searched += [*option_words(("--good", scope.good)), *measure_words]
    searched += option_words(("--to", scope.last), ("--exhaustive", scope.exhaustive), ("--pre", scope.prereleases))
    appendix = [
        *readings_table(result.package, _labelled(result, result.states)),
        Paragraph(["Each ran beside the other packages of its release day. Releases not listed were not run."]),
        *failure_and_script((result.readings[side] for side in result.plans), target),
        *rerun("bisect", target, [*searched, *words]),
    ]
    answer, data = boundaries_in_words(result), bisect_data(result)
    return search_report(
        result, answer, _facts(result), data, appendix, advice_items(result.upgrade, result.advice), picture
    )


def _is_about_a_build(result: Bisection) -> bool:
    return result.experiment is not None and any(symptom.install for symptom in result.experiment.symptoms)


def _build_error(result: Bisection) -> list[Block]:
    unbuilt = [(version, seen.evidence) for version, seen in result.readings.items() if seen.outcome is Outcome.BUG]
    if not (_is_about_a_build(result) and unbuilt and (evidence := unbuilt[0][1])):
        return []
    lines = textwrap.dedent("\n".join(evidence.output.strip().split("\n")[-_BUILD_ERROR_LINES:])).split("\n")
    return [Section(f"Building {result.package} {unbuilt[0][0]} with today's tools ends in", [Verbatim(lines)])]


def boundaries_in_words(result: Bisection) -> str:
    clauses = [_clause(result, boundary) for boundary in result.boundaries]
    clauses[1:] = [
        clause.replace(CHANGED_OUTPUT, "again", 1) if previous.startswith(CHANGED_OUTPUT) else clause
        for previous, clause in pairwise(clauses)
    ]
    answer = " and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
    told = [version for version, verdict in result.verdicts.items() if verdict.outcome.decisive]
    if result.boundaries and result.verdicts[max(told, key=Version)].outcome is Outcome.BUG:
        newest = max([*told, *(result.comparisons.likenesses if result.comparisons else ())], key=Version)
        # A measure is compared only at the releases that are tried, and may have come back between two of them.
        answer += f", and no release {'that was tried ' if result.comparisons else ''}fixes it, up to {newest}"
    return answer


def _clause(result: Bisection, boundary: Boundary) -> str:
    package, transition = result.package, boundary.transition
    if transition.kind == "appeared":
        return f"has the bug from {package} {transition.at}"
    causes = _names(boundary.cause)
    blame = f" (through {' and '.join(causes)})" if causes and package not in causes else ""
    verb = verb_for(transition, result.comparisons, transition.at)
    return f"{verb} {'by' if transition.untestable else 'in'} {package} {transition.at}{blame}"


def _facts(result: Bisection) -> Iterator[str]:
    for boundary in result.boundaries:
        yield from _boundary_facts(result, boundary)
    if idle := [version for version in result.plans if (seen := result.readings.get(version)) and seen.left_gpu_idle]:
        yield f"At {', '.join(idle)} it fails before it uses the GPU, so that is no GPU result and is not stored."
    yield from comparison_facts(result.comparisons)
    yield from (f"The symptom changes at {change.at}: {change.new}" for change in result.symptom_changes)
    for release, counts in result.flaky.items():
        runs = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        yield f"It is flaky at {release}: {runs} in {sum(counts.values())} runs."
    compared = result.comparisons.likenesses if result.comparisons else {}
    told = [version for version, verdict in result.verdicts.items() if verdict.outcome.decisive or version in compared]
    versions = list(result.states)
    if result.boundaries and (beyond := versions[max(map(versions.index, told)) + 1 :]):
        tried = _labelled(result, beyond)
        yield f"Nothing is known of {span(beyond)}. {gap(tried) if tried else 'They were not run.'}"


def _boundary_facts(result: Bisection, boundary: Boundary) -> Iterator[str]:
    transition = boundary.transition
    if result.comparisons:
        yield step_in_words(result.comparisons, transition.at, f"{result.package} {transition.at}")
    else:
        yield how_often(_labelled(result, transition.sides))
    if transition.before is None:
        yield f"No earlier release {'that was tried' if transition.not_run else 'in the range'} passes."
    if transition.untestable:
        yield gap(_labelled(result, transition.untestable))
    if transition.not_run:
        yield f"{counted(len(transition.not_run), 'release')} before it were not run; --exhaustive runs them."
    if boundary.dependencies:
        yield f"The cause is that {boundary.dependency_words(result.package)}."
    elif boundary.cause:
        own = result.package in _names(boundary.cause)
        changes = " together with ".join(map(str, boundary.cause))
        yield f"The cause at {transition.at} is {changes}{'' if own else f', not {result.package}'}."
    elif transition.before:
        yield f"The cause at {transition.at} is unknown: other packages changed too, and could not be tested apart."
    if boundary.tied:
        yield tied(boundary.tied)


def _labels(result: Bisection) -> dict[str, str]:
    return {release.version: release.version + (" (yanked)" if release.yanked else "") for release in result.releases}


def _labelled(result: Bisection, versions: Iterable[str]) -> dict[str, Reading]:
    """Those that were tried."""
    labels = _labels(result)
    return {labels[tried]: result.readings[tried] for tried in versions if tried in result.readings}


def bisect_data(result: Bisection) -> dict[str, object]:
    states = result.states

    def release_data(release: Release, reading: Reading | None) -> dict[str, object]:
        return {
            "version": release.version,
            "yanked": release.yanked,
            "outcome": states[release.version].outcome,
            "inferred": states[release.version].inferred,
            "runs": len(reading.attempts) if reading else 0,
            "python": reading.environment.python if reading and reading.environment else None,
            "detail": reading.verdict.detail if reading else "",
            "left_gpu_idle": bool(reading and reading.left_gpu_idle),
        } | point_data(result.comparisons, release.version)

    return search_data(result) | {
        "package": result.package,
        "transitions": [
            asdict(found.transition)
            | {"cause": _names(found.cause), "tied": _names(found.tied)}
            | {
                "dropped": [c.package for c in found.dependencies if c.old],
                "added": [c.package for c in found.dependencies if c.new],
            }
            | step_data(result.comparisons, found.transition.at)
            for found in result.boundaries
        ],
        **comparisons_data(result.comparisons),
        "symptom_changes": [asdict(change) for change in result.symptom_changes],
        "flaky": result.flaky,
        **advice_data(result.upgrade, result.advice),
        "releases": [release_data(release, result.readings.get(release.version)) for release in result.releases],
    }


def _names(changes: Iterable[Change]) -> list[str]:
    return [change.package for change in changes]
