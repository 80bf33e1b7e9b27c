"""What the reports of all searches share."""

from collections.abc import Iterable, Mapping, Sequence

from repro.cli.report.model import Block, Item, Report, pin_item
from repro.cli.status import Status
from repro.cli.terminal import Style
from repro.registry.model import Change
from repro.registry.util import counted, shorten, some_of
from repro.registry.verdict import Outcome, Pin, Reading, learned_in_words, tally
from repro.runner.measure import SearchResult


def search_report(
    result: SearchResult,
    answer: str,
    facts: Iterable[str],
    data: Mapping[str, object],
    appendix: Sequence[Block] = (),
    advice: Sequence[Block] = (),
    picture: Sequence[Block] = (),
) -> Report:
    """`answer` follows the name of the target, and is used only if the search could tell."""
    reason = result.inconclusive
    learned = f"Symptom learned: {learned_in_words(result.learned)}" if result.learned else None
    test = f"The failing test: {result.test}" if result.test not in (None, result.case) else None
    lines = [reason.remedy if reason else None, test, learned, *facts]
    if result.confidence and not reason:
        lines.append(f"The bug is flaky, so passes were repeated until each is {result.confidence:.0%} certain.")
    blocks = [*map(Item, filter(None, lines)), *picture, probes_run(result.probes), *advice]
    answer = f"{result.case}: cannot tell. {reason.message}" if reason else f"{result.case} {answer}."
    status = Status.INCONCLUSIVE if reason else Status.ANSWERED
    return Report(answer, blocks, data=data, appendix=appendix, status=status, took_long=True)


def search_data(result: SearchResult) -> dict[str, object]:
    return {
        "case": result.case,
        "test": result.test,
        "probes": result.probes,
        "inconclusive": result.inconclusive and result.inconclusive.message,
        "learned": result.learned and result.learned.plain(),
        "confidence": result.confidence,
    }


def probes_run(count: int) -> Item:
    return Item([(f"{counted(count, 'probe')} run now.", Style.FAINT)])


def how_often(sides: Mapping[str, Reading]) -> str:
    clauses = []
    for label, reading in sides.items():
        what, runs = "has the bug" if reading.outcome is Outcome.BUG else "passes", reading.verdicts
        clauses.append(f"{label} {what} in {tally(runs)[reading.outcome]} of {counted(len(runs), 'run')}")
    return f"{'; '.join(clauses)}."


def gap(untestable: Mapping[str, Reading]) -> str:
    last = list(untestable)[-1]
    why = shorten(untestable[last].verdict.detail, 160)
    return f"{some_of(list(untestable), 6)} could not be tested. At {last}: {why}"


def tied(changes: Iterable[Change]) -> str:
    return f"That change does not run without these, so they were not tested apart: {', '.join(map(str, changes))}."


def advice_items(upgrade: Pin | None, pin: Pin | None) -> list[Block]:
    return [pin_item(found, label) for label, found in (("Upgrade first", upgrade), ("Pin", pin)) if found]


def advice_data(upgrade: Pin | None, pin: Pin | None) -> dict[str, object]:
    remarks = pin.remarks if pin else ()
    return {"pin": pin and pin.requirement, "pin_remarks": remarks, "upgrade": upgrade and upgrade.requirement}
