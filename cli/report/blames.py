"""The part of `repro find` that tells of changes which were read from releases."""

from collections.abc import Sequence

from repro.cli.report.api import READ, change_data
from repro.cli.report.model import Block, Item, Paragraph, Section
from repro.registry.diagnosis import Blame

_SHOWN = 3


def blame_answer(blame: Blame) -> str:
    return f"{blame.sentence} {READ}." if blame.certain else f"A possible cause: {blame.sentence} {READ}."


def blame_blocks(blames: Sequence[Blame], first_is_answer: bool) -> list[Block]:
    others = blames[1 if first_is_answer else 0 : _SHOWN]
    blocks: list[Block] = [*map(Item, blames[0].remarks)] if first_is_answer else []
    if others:
        heading = "Also read from releases" if first_is_answer else "Read from releases, and not run"
        blocks.append(Section(heading, [Item(f"{blame.sentence}.", blame.remarks) for blame in others]))
    if {blame.too_new for blame in blames if not blame.certain} == {True, False}:
        blocks.append(Paragraph(["Your version decides which it is. Paste it with the error, or give --env."]))
    return blocks


def blame_data(blame: Blame) -> dict[str, object]:
    advice = {"too_new": blame.too_new, "pin": blame.pin, "advice": list(blame.advice), "certain": blame.certain}
    return {**change_data(blame.change), "knowledge": "read", **advice}
