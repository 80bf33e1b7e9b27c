"""The answer of `repro culprit`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from repro.cli.report.appendix import failure_and_script, readings_table, requirements_file
from repro.cli.report.comparisons import comparison_facts, comparisons_data, contrasted_data, differences_shown
from repro.cli.report.model import Block, Item, Report, Section, Table
from repro.cli.report.repeat import repeat_item, rerun, stored_probe
from repro.cli.report.search import advice_data, advice_items, gap, how_often, search_data, search_report
from repro.registry.case import Target
from repro.registry.model import PYTHON_UNIT, Change
from repro.registry.util import counted, some_of
from repro.runner.culprit.finding import Culprit, Finding

_REVERTING = {
    True: "Undoing {} makes {} pass.",
    False: "Undoing {} is not enough: other changes cause it too. Run again with the pin as --with.",
    None: "Undoing {} leaves an environment that cannot be tested, so more may have to go back.",
}
_LIKE_GOOD = "Undoing {} makes --bad like --good."


def culprit_report(result: Finding, target: Target, words: Sequence[str], measure_words: Sequence[str] = ()) -> Report:
    appendix: list[Block] = []
    for culprit in result.culprits:
        appendix += readings_table(culprit.change.package, culprit.located.readings if culprit.located else {})
    if rows := [[change.package, change.old or "absent", change.new or "absent"] for change in result.changes]:
        appendix.append(Section("All changes", [Table(["Package", "Working", "Failing"], rows)], folded=True))
    appendix += [*requirements_file("good.txt", result.good), *requirements_file("bad.txt", result.bad)]
    appendix += failure_and_script(filter(None, [result.bad]), target)
    appendix += rerun("culprit", target, ["--good", "good.txt", "--bad", "bad.txt", *measure_words, *words])
    answer = f"was broken by {' together with '.join(map(_named, result.culprits))}"
    if result.comparisons:
        answer = (
            f"changed its {result.comparisons.meter.measure.kind} with {' and '.join(map(_named, result.culprits))}"
        )
    sides = {
        f"{culprit.change.package} {side}": culprit.located.readings[side]
        for culprit in result.culprits
        if culprit.located
        for side in culprit.located.transition.sides
    }
    if result.culprits and result.good and result.bad and not sides:
        sides = {"--good": result.good, "--bad": result.bad}
    repeats: list[Block] = [repeat_item(side, target, [*stored_probe(seen), *words]) for side, seen in sides.items()]
    if result.comparisons:
        repeats = differences_shown({_named(culprit): culprit.step for culprit in result.culprits if culprit.step})
    advice = advice_items(result.upgrade, result.advice)
    return search_report(result, answer, _facts(result), _data(result), appendix, advice, repeats)


def all_tests_report(reports: Sequence[Report]) -> Report:
    """The answers for each failing test. For a program, the first is also the answer as a whole."""
    first, data = reports[0], {**reports[0].data, "results": [report.data for report in reports]}
    if len(reports) == 1:
        return replace(first, data=data)
    answers = [Item(report.answer) for report in reports]
    details = [Section(report.answer, report.blocks) for report in reports]
    status = max(report.status for report in reports)
    answer = f"{len(reports)} tests fail."
    appendix = [Section(report.answer, report.appendix, folded=True) for report in reports]
    return replace(first, answer=answer, blocks=[*answers, *details], data=data, appendix=appendix, status=status)


def _named(culprit: Culprit) -> str:
    if culprit.located is None:
        return str(culprit.change)
    transition = culprit.located.transition
    return f"{culprit.change.package} {transition.at}" + (
        " (or an untestable release before it)" if transition.untestable else ""
    )


def _facts(result: Finding) -> Iterator[str]:
    if result.culprits:
        changes = " and ".join(str(culprit.change) for culprit in result.culprits)
        among = f"Of {counted(len(result.changes), 'change')}"
        if result.comparisons:
            packages = dict.fromkeys(culprit.change.package for culprit in result.culprits)
            yield f"{among}, the difference comes from {' and '.join(packages)}."
        else:
            yield f"{among}, it takes {changes} to break the working environment."
        for culprit in result.culprits:
            yield from _culprit_facts(culprit)
        if result.tied:
            yield _tied(result.tied)
        reverting = _LIKE_GOOD if result.comparisons and result.reverting_fixes else _REVERTING[result.reverting_fixes]
        yield reverting.format(_undone(result), "this test" if result.test else "the failing environment")
    yield from comparison_facts(result.comparisons)
    for side, lines in result.left_out.items():
        yield from (f"Left out of --{side}: {line}" for line in lines if line.doubtful)


def _tied(changes: Sequence[Change]) -> str:
    listed = [str(change) for change in changes if change.old]
    if added := [change.package for change in changes if not change.old]:
        listed.append(f"the new {'package' if len(added) == 1 else 'packages'} {some_of(added, 4)}")
    return f"These have to move with it, so they were not tested apart: {', '.join(listed)}."


def _undone(result: Finding) -> str:
    changes = sorted(result.undone_with, key=lambda change: not (change.old and change.new))
    if changes:
        return f"that, with what has to go back too ({some_of([change.package for change in changes], 6)}),"
    return "that" if result.reverting_fixes is False else "that alone"


def _culprit_facts(culprit: Culprit) -> Iterator[str]:
    change = culprit.change
    if culprit.step:
        yield culprit.step.in_words(_named(culprit))
    if located := culprit.located:
        transition, readings = located.transition, located.readings
        if not culprit.step:
            yield f"{change.package} {how_often({side: readings[side] for side in transition.sides})}"
        if transition.untestable:
            yield gap({version: readings[version] for version in transition.untestable})
        if located.moved_with:
            yield f"{', '.join(located.moved_with)} had to change at that release too, and may be the cause."
    elif not (change.old and change.new):
        lacking = "--bad" if change.old else "--good"
        yield f"{lacking} has no {change.package}. If that is only a partial list, add it and run again."
    elif change.package != PYTHON_UNIT:
        yield f"Could not narrow this to one release of {change.package}."
    if culprit.assumed:
        yield f"Not both environments state {change.package}, so its version was taken from their dates."


def _data(result: Finding) -> dict[str, object]:
    return search_data(result) | {
        "culprits": [_culprit_json(culprit) for culprit in result.culprits],
        "tied": [_change_json(change) for change in result.tied],
        "undone_with": [_change_json(change) for change in result.undone_with],
        "changes": len(result.changes),
        **comparisons_data(result.comparisons),
        "reverting_fixes": result.reverting_fixes,
        **advice_data(result.upgrade, result.advice),
        "left_out": {side: [asdict(line) for line in lines] for side, lines in result.left_out.items()},
        "good": result.good.environment.plain() if result.good and result.good.environment else None,
        "bad": result.bad.environment.plain() if result.bad and result.bad.environment else None,
    }


def _change_json(change: Change) -> dict[str, object]:
    return {"package": change.package, "good": change.old, "bad": change.new}


def _culprit_json(culprit: Culprit) -> dict[str, object]:
    located = culprit.located
    return _change_json(culprit.change) | {
        "before": located and located.transition.before,
        "at": located and located.transition.at,
        "untestable": located.transition.untestable if located else [],
        "moved_with": located.moved_with if located else [],
        "assumed": culprit.assumed,
        **contrasted_data(culprit.step),
    }
