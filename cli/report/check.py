"""The answer of `repro check`."""

from collections.abc import Iterator
from dataclasses import asdict

from repro.cli.report import check_cases, check_code, check_grids, check_install
from repro.cli.report.check_answer import answer_of
from repro.cli.report.model import Annotation, Block, Item, Paragraph, Report, Section
from repro.cli.terminal import Style
from repro.registry.breakage.conflicts import ImportConflict, PairConflicts
from repro.registry.breakage.requirements import ForcedMove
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
        blocks = [*check_cases.in_full(cases), *environment, *check_install.sections(check.install)]
        blocks += [*check_cases.advice(cases), faint]
        blocks += [Paragraph([_SUGGESTION])] if in_project else []
    else:
        blocks = [*check_code.lines(code), *check_cases.in_brief(cases, code.untouched), *environment, faint]
        blocks += check_code.furthest(code, cases)
    answer, status = answer_of(check, strict)
    data = check_cases.data(cases) | _environment_data(check) | check_grids.data(check.grids)
    data |= check_code.data(code) if code else check_install.data(check.install, check.held_back)
    return Report(answer, blocks, data=data, status=status, annotations=list(_annotations(check)))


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
        "for_another_python": check.for_another_python,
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
