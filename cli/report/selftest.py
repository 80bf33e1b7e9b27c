"""The answer of `repro selftest`."""

from collections.abc import Mapping
from pathlib import Path

from repro.cli.report.model import Item, Report
from repro.cli.status import Status
from repro.cli.terminal import Style
from repro.registry.util import counted
from repro.runner.selftest import SelfTest

_MARKS = {True: ("as expected  ", Style.GOOD), False: ("unexpected   ", Style.BAD)}


def selftest_report(result: SelfTest, record: Mapping[str, object], file: Path) -> Report:
    place = result.card.model if result.card else "the CPU"
    unexpected = sum(not step.is_as_expected for step in result.steps)
    answer = f"{unexpected} of {counted(len(result.steps), 'step')} did not end as expected on {place}."
    if result.fault or result.passed:
        answer = "No probe could start." if result.fault else f"Every step ended as expected on {place}."
    items = [Item([_MARKS[step.is_as_expected], (step.name, Style.STRONG)], [step.detail]) for step in result.steps]
    items.append(Item(["Wrote ", (str(file), Style.CODE), ". Please attach it to an issue, whatever it says."]))
    status = Status.ANSWERED if result.passed else Status.UNEXPECTED
    return Report(answer, items, data=record, status=status, error=result.fault, took_long=True)
