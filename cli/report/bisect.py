"""The answer of `repro bisect`."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from packaging.version import Version

from repro.cli.report.model import Block, Item, Paragraph, Report
from repro.cli.report.search import failure_and_script, gap, how_often, readings_table, rerun, search_report, tied
from repro.cli.report.strip import strip
from repro.cli.terminal import Style
from repro.registry.case import Case, Target
from repro.registry.model.release import Release
from repro.registry.util.words import counted, span
from repro.registry.verdict import Outcome
from repro.registry.verdict.reading import Reading
from repro.registry.verdict.states import State, states_of
from repro.runner.bisecting import Bisection, Boundary


def bisect_report(result: Bisection, target: Target, words: Sequence[str]) -> Report:
    """`words` are the options with which someone else gets the same answer."""
    picture: list[Block] = [strip(result.releases, result.verdicts)] if result.readings else []
    if isinstance(target, Case) and target.table.workarounds and not result.inconclusive:
        show = shlex.join(["repro", "show", target.id])
        picture.append(Item([f"Workarounds ({', '.join(target.table.workarounds)}): ", (show, Style.CODE)]))
    tried = {
        _label(result, version): result.readings[version] for version in _versions(result) if version in result.readings
    }
    sides = [side for found in result.boundaries for side in (found.transition.before, found.transition.at) if side]
    appendix = [
        *readings_table(result.package, tried),
        Paragraph(["Each ran beside the other packages of its release day. Releases not listed were not run."]),
        *failure_and_script((result.readings[side] for side in sides), target),
        *rerun("bisect", target, words),
    ]
    return search_report(
        result,
        boundaries_in_words(result),
        _facts(result),
        data=_data(result),
        appendix=appendix,
        pin=result.pin,
        picture=picture,
    )


def boundaries_in_words(result: Bisection) -> str:
    clauses = [_clause(result.package, boundary) for boundary in result.boundaries]
    answer = " and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
    if result.boundaries and result.boundaries[-1].transition.kind != "fixed":
        affected = (version for version, verdict in result.verdicts.items() if verdict.outcome is Outcome.BUG)
        answer += f", and no release fixes it, up to {max(affected, key=Version)}"
    return answer


def _clause(package: str, boundary: Boundary) -> str:
    transition = boundary.transition
    if transition.kind == "appeared":
        return f"has the bug from {package} {transition.at}"
    causes = [change.package for change in boundary.cause]
    blame = f" (through {' and '.join(causes)})" if causes and package not in causes else ""
    verb = "broke" if transition.kind == "broke" else "was fixed"
    return f"{verb} {'by' if transition.untestable else 'in'} {package} {transition.at}{blame}"


def _facts(result: Bisection) -> Iterator[str]:
    for boundary in result.boundaries:
        yield from _boundary_facts(result, boundary)
    yield from (f"The symptom changes at {change.at}: {change.new}" for change in result.symptom_changes)
    for release, counts in result.flaky.items():
        runs = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        yield f"It is flaky at {release}: {runs} in {sum(counts.values())} runs."
    told = [version for version, verdict in result.verdicts.items() if verdict.outcome.decisive]
    versions = _versions(result)
    if result.boundaries and (beyond := versions[max(map(versions.index, told)) + 1 :]):
        tried = {version: result.readings[version] for version in beyond if version in result.readings}
        yield f"Nothing is known of {span(beyond)}. {gap(tried) if tried else 'They were not run.'}"


def _boundary_facts(result: Bisection, boundary: Boundary) -> Iterator[str]:
    transition = boundary.transition
    sides = (
        how_often(_label(result, side), result.readings[side]) for side in (transition.before, transition.at) if side
    )
    yield f"{'; '.join(sides)}."
    if transition.before is None:
        yield f"No earlier release {'that was tried' if transition.not_run else 'in the range'} passes."
    if transition.untestable:
        yield gap({version: result.readings[version] for version in transition.untestable})
    if transition.not_run:
        yield f"{counted(len(transition.not_run), 'release')} before it were not run; --exhaustive runs them."
    if boundary.cause:
        own = any(change.package == result.package for change in boundary.cause)
        changes = " together with ".join(map(str, boundary.cause))
        yield f"The cause at {transition.at} is {changes}{'' if own else f', not {result.package}'}."
    elif transition.before:
        yield f"The cause at {transition.at} is unknown: other packages changed too, and could not be tested apart."
    if boundary.tied:
        yield tied(boundary.tied)


def _versions(result: Bisection) -> list[str]:
    return [release.version for release in result.releases]


def _label(result: Bisection, version: str) -> str:
    yanked = any(release.yanked for release in result.releases if release.version == version)
    return f"{version} (yanked)" if yanked else version


def _data(result: Bisection) -> dict[str, object]:
    states = states_of(_versions(result), result.verdicts)
    return {
        "package": result.package,
        "transitions": [
            asdict(boundary.transition)
            | {
                "cause": [change.package for change in boundary.cause],
                "tied": [change.package for change in boundary.tied],
            }
            for boundary in result.boundaries
        ],
        "symptom_changes": [asdict(change) for change in result.symptom_changes],
        "flaky": result.flaky,
        "pin": result.pin,
        "releases": [
            _release(release, states[release.version], result.readings.get(release.version))
            for release in result.releases
        ],
    }


def _release(release: Release, state: State, reading: Reading | None) -> dict[str, object]:
    return {
        "version": release.version,
        "yanked": release.yanked,
        "outcome": state.outcome,
        "inferred": state.inferred,
        "runs": len(reading.attempts) if reading else 0,
        "python": reading.environment.python if reading and reading.environment else None,
        "detail": reading.verdict.detail if reading else "",
    }
