"""The first sentences of `repro check`'s answer, and the exit status that goes with them."""

from collections.abc import Sequence

from repro.cli.report import check_code, check_grids, check_install
from repro.cli.report.check_cases import crash_errors, untested_cases
from repro.cli.status import Status
from repro.registry.checking import Check
from repro.registry.checking.examination import CodeCheck
from repro.registry.checking.project import ProjectCheck
from repro.registry.checking.standing import Impact
from repro.registry.util import counted, some_of


def answer_of(check: ProjectCheck, strict: bool) -> tuple[str, Status]:
    answer, status = _with_code(check, check.code, strict) if check.code else _without_code(check, strict)
    sentences = [answer]
    if releases := check.for_another_python:
        sentences.append(f"Python {check.cases.after.python} cannot install {some_of(releases, 2)}.")
    if status is Status.ANSWERED and check.unknown_versions:
        sentences.append(
            f"No exact version of {some_of(check.unknown_versions, 3)} is stated, which may hide a failure."
        )
    if status is not Status.UNEXPECTED and (doubt := check_grids.doubt(check.grids)):
        sentences.append(doubt)
    if check.held_back:
        sentences.append(check_install.held_back(check.held_back))
    return " ".join(sentences), status


def _without_code(check: ProjectCheck, strict: bool) -> tuple[str, Status]:
    if claims := check_grids.claims(check.grids):
        return f"This upgrade {', and '.join([*_hit_claims(check.cases), *claims])}.", Status.UNEXPECTED
    failing = (pair.conflicts[0] for pair in check.pairs)
    packages = list(dict.fromkeys(found.package for found in failing if found.at_import and found.breaks))
    doubts = ["it cannot be installed as asked"] if check.unmet else []
    doubts += [f"it breaks the import of {some_of(packages, 3)}"] if packages else []
    if check.forced_unknown:
        doubts.append(f"no result covers {some_of(check.forced_unknown, 2)} after a move that it forces")
    forced_hits = [impact.profile.case.id for impact in check.forced_hits]
    return _of_cases(check.cases, strict, doubts, forced_hits)


def _with_code(check: ProjectCheck, code: CodeCheck, strict: bool) -> tuple[str, Status]:
    breaking = [finding for finding in code.findings if finding.breaks]
    certain = check_code.count_lines(finding for finding in breaking if finding.certain)
    likely = check_code.count_lines(breaking) - certain
    packages = list(dict.fromkeys(pair.conflicts[0].package for pair in check.pairs if pair.conflicts[0].breaks))
    claims = [f"breaks {certain} of your lines{f' (and likely {likely} more)' if likely else ''}"] if certain else []
    claims += [f"breaks imports in {some_of(packages, 3)}"] if packages else []
    claims += _hit_claims(check.cases) + check_grids.claims(check.grids)
    if check.breaks:
        likely_too = [f"likely breaks {likely} of your lines"] if likely and not certain else []
        return f"This upgrade {', and '.join([*claims, *likely_too])}.", Status.UNEXPECTED
    if obstacle := check_code.obstacle(code):
        return f"This upgrade could not be checked in full, because {obstacle}.", Status.INCONCLUSIVE
    of_cases, status = _of_cases(check.cases, strict)
    if status is not Status.ANSWERED:
        return of_cases, status
    if check.unmet:
        return f"These versions cannot be installed together: {check.unmet[0]}.", status
    if likely:
        return f"This upgrade likely breaks {likely} of your lines, but none for certain.", status
    return "Nothing that repro can read or has measured breaks your code in this upgrade.", status


def _hit_claims(check: Check) -> list[str]:
    unsure = check.unknown_before
    sure = [name for name in check.names("newly_hit") if name not in unsure]
    claims = [f"starts breaking {some_of(sure, 3)}"] if sure else []
    return claims + ([f"hits {some_of(unsure, 3)} (unknown before)"] if unsure else [])


def _of_cases(
    check: Check, strict: bool, other_doubts: Sequence[str] = (), forced_hits: Sequence[str] = ()
) -> tuple[str, Status]:
    """The `other_doubts`, and the cases that only forced moves hit, change the words and not the status."""
    if claims := _hit_claims(check):
        return f"This upgrade {', and '.join(claims)}.", Status.UNEXPECTED
    if check.unread:
        lines = some_of([f"`{line.text}`" for line in check.unread], 2)
        return f"This upgrade could not be checked, because {lines} could not be read.", Status.INCONCLUSIVE
    if check.failed_to_verify:
        return "This upgrade could not be verified.", Status.INCONCLUSIVE
    crashes, untested = crash_errors(check), untested_cases(check)
    doubts = [f"the script of {some_of(list(crashes), 2)} crashes after it"] if crashes else []
    doubts += [f"no result covers {counted(len(untested), 'case')}"] if untested else []
    status = Status.INCONCLUSIVE if strict and doubts else Status.ANSWERED
    crashing = [_beside(impact) for impact in check.upgrade.conditional if impact.crash is not None]
    doubts += [f"the script of {some_of(crashing, 2)} crashes after it"] if crashing else []
    hit = [_beside(impact) for impact in check.upgrade.conditional if impact.change == "newly_hit"]
    # What an environment on this machine does not list, it does not have.
    if hit and check.before.interpreter is None:
        doubts.append(f"it would hit {some_of(hit, 2)}")
    doubts = [*other_doubts, *doubts]
    if forced_hits:
        return f"This upgrade forces a move that hits {', and '.join([some_of(forced_hits, 3), *doubts])}.", status
    return f"This upgrade newly hits no known case{', but ' if doubts else ''}{', and '.join(doubts)}.", status


def _beside(impact: Impact) -> str:
    return f"{impact.profile.case.id} (beside {' and '.join(impact.only_if)})"
