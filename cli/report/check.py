"""The answer of `repro check`."""

from collections.abc import Iterator
from dataclasses import asdict

from repro.cli.report import check_cases, check_code, check_grids, check_install
from repro.cli.report.model import Annotation, Block, Item, Paragraph, Report, Section
from repro.cli.status import Status
from repro.cli.terminal import Style
from repro.registry.breakage.conflicts import ImportConflict, PairConflicts
from repro.registry.breakage.requirements import ForcedMove
from repro.registry.checking.examination import CodeCheck
from repro.registry.checking.project import ProjectCheck
from repro.registry.checking.standing import packages_of
from repro.registry.util import some_of

_SUGGESTION = "To see which of your own lines it breaks, add --code ."


def check_report(check: ProjectCheck, strict: bool, in_project: bool = False) -> Report:
    cases, code = check.cases, check.code
    environment = [section for section in _environment(check) if section.blocks]
    forced = {move.package for move in check.forced}
    basis = [*(check_code.basis(code) if code else ()), *check_cases.basis(cases, forced, brief=code is not None)]
    if check.unchecked:
        basis.insert(-1, f"The requirements of {some_of(check.unchecked, 4)} are not known, and were not checked.")
    faint = Paragraph([[(line, Style.FAINT)] for line in basis])
    blocks: list[Block]
    if code is None:
        answer, status = _answer_without_code(check, strict)
        blocks = [*check_cases.in_full(cases), *environment, *check_install.sections(check.install)]
        blocks += [*check_cases.advice(cases), faint]
        blocks += [Paragraph([_SUGGESTION])] if in_project else []
    else:
        answer, status = _answer(check, code, strict)
        blocks = [*check_code.lines(code), *check_cases.in_brief(cases, code.untouched), *environment, faint]
        blocks += check_code.furthest(code, cases)
    if status is not Status.UNEXPECTED and (doubt := check_grids.doubt(check.grids)):
        answer = f"{answer} {doubt}"
    if check.held_back:
        answer = f"{answer} {check_install.held_back(check.held_back)}"
    data = check_cases.data(cases) | _environment_data(check) | check_grids.data(check.grids)
    data |= check_code.data(code) if code else check_install.data(check.install, check.held_back)
    return Report(answer, blocks, data=data, status=status, annotations=list(_annotations(check)))


def _answer_without_code(check: ProjectCheck, strict: bool) -> tuple[str, Status]:
    if claims := check_grids.claims(check.grids):
        return f"This upgrade {', and '.join([*check_cases.hit_claims(check.cases), *claims])}.", Status.UNEXPECTED
    failing = (pair.conflicts[0] for pair in check.pairs)
    packages = list(dict.fromkeys(found.package for found in failing if found.at_import and found.breaks))
    doubts = ["it cannot be installed as asked"] if check.unmet else []
    doubts += [f"it breaks the import of {some_of(packages, 3)}"] if packages else []
    if check.forced_unknown:
        doubts.append(f"no result covers {some_of(check.forced_unknown, 2)} after a move that it forces")
    forced_hits = [impact.profile.case.id for impact in check.forced_hits]
    return check_cases.answer(check.cases, strict, doubts, forced_hits)


def _answer(check: ProjectCheck, code: CodeCheck, strict: bool) -> tuple[str, Status]:
    breaking = [finding for finding in code.findings if finding.breaks]
    certain = check_code.count_lines(finding for finding in breaking if finding.certain)
    likely = check_code.count_lines(breaking) - certain
    packages = list(dict.fromkeys(pair.conflicts[0].package for pair in check.pairs if pair.conflicts[0].breaks))
    claims = [f"breaks {certain} of your lines{f' (and likely {likely} more)' if likely else ''}"] if certain else []
    claims += [f"breaks imports in {some_of(packages, 3)}"] if packages else []
    claims += check_cases.hit_claims(check.cases) + check_grids.claims(check.grids)
    if check.breaks:
        likely_too = [f"likely breaks {likely} of your lines"] if likely and not certain else []
        return f"This upgrade {', and '.join([*claims, *likely_too])}.", Status.UNEXPECTED
    if obstacle := check_code.obstacle(code):
        return f"This upgrade could not be checked in full, because {obstacle}.", Status.INCONCLUSIVE
    of_cases, status = check_cases.answer(check.cases, strict)
    if status is not Status.ANSWERED:
        return of_cases, status
    if check.unmet:
        return f"These versions cannot be installed together: {check.unmet[0]}.", status
    if likely:
        return f"This upgrade likely breaks {likely} of your lines, but none for certain.", status
    return "Nothing that repro can read or has measured breaks your code in this upgrade.", status


def _environment(check: ProjectCheck) -> Iterator[Section]:
    gating = [pair for pair in check.pairs if pair.conflicts[0].at_import or pair.conflicts[0].reached]
    yield Section([("Cannot be installed together", Style.BAD)], [Item(str(unmet)) for unmet in check.unmet])
    yield Section("Also has to move", [_forced(move, check) for move in check.forced])
    yield Section([("Conflicts", Style.BAD)], list(map(_conflict, gating)))
    yield from check_grids.sections(check.grids)
    others = [_conflict(pair, brief=True) for pair in check.pairs if pair not in gating]
    where = "that your code does not load" if check.code else "that load only when they are used"
    yield Section(f"Conflicts in modules {where}", others, folded=True)


def _hit_by(move: ForcedMove, check: ProjectCheck) -> list[str]:
    return [impact.profile.case.id for impact in check.forced_hits if move.package in packages_of(impact.profile)]


def _forced(move: ForcedMove, check: ProjectCheck) -> Item:
    hits = [f"starts breaking {', '.join(names)}"] if (names := _hit_by(move, check)) and not check.code else []
    return Item(f"{move.package} {move.before} to {move.after or 'another release'}: {move.because}", hits)


def _conflict_sentence(pair: PairConflicts) -> str:
    worst = pair.conflicts[0]
    names = some_of([conflict.name for conflict in pair.conflicts], 2)
    importer, lacker = (f"{name} {pair.versions[name]}" for name in (worst.package, worst.needs))
    return f"{importer} imports {names}, which {lacker} lacks"


def _failing(worst: ImportConflict) -> str:
    if worst.at_import:
        return f"importing {worst.package} fails{'' if worst.new else ', as it did before'}"
    return f"{some_of(worst.modules, 1)} fails to import{', and your code loads it' if worst.reached else ''}"


def _conflict(pair: PairConflicts, brief: bool = False) -> Item:
    fitting = " or ".join(f"{name}=={version}" for name, version in pair.nearest.items())
    details = [_failing(pair.conflicts[0]), f"nearest that fits: {fitting or 'none among the releases that were read'}"]
    return Item(_conflict_sentence(pair), ["; ".join(details)] if brief else details)


def _environment_data(check: ProjectCheck) -> dict[str, object]:
    return {
        "forced": [asdict(move) | {"newly_hit": _hit_by(move, check)} for move in check.forced],
        "unknown_requirements": check.unchecked,
        "unmet": list(map(str, check.unmet)),
        "conflicts": [
            asdict(conflict) | {"versions": pair.versions, "nearest": pair.nearest}
            for pair in check.pairs
            for conflict in pair.conflicts
        ],
    }


def _annotations(check: ProjectCheck) -> Iterator[Annotation]:
    yield from check_code.annotations(check.code) if check.code else ()
    yield from (Annotation("unmet-requirement", "warning", str(unmet)) for unmet in check.unmet)
    for pair in check.pairs:
        if (worst := pair.conflicts[0]).breaks:
            yield Annotation(
                "conflict", "error" if check.code else "warning", f"{_conflict_sentence(pair)}: {_failing(worst)}"
            )
    yield from check_grids.annotations(check.grids)
    yield from check_cases.annotations(check.cases)
