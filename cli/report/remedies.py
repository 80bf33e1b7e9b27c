"""What to do about a case."""

from repro.cli.report.model import Block, Item, Line, Verbatim
from repro.cli.terminal import Style
from repro.registry.history import CaseAdvice
from repro.registry.util import one_line


def advice_blocks(advice: CaseAdvice) -> list[Block]:
    blocks: list[Block] = []
    for remedy in advice.remedies:
        line: Line = one_line(remedy.label)
        if remedy.requirement:
            line = [f"{one_line(remedy.label).removesuffix('.')}: ", (remedy.requirement, Style.CODE)]
        blocks += [Item(line, remedy.basis), *code_blocks(remedy.code, remedy.instead_of)]
    return blocks


def code_blocks(code: str, instead_of: str) -> list[Block]:
    """As a diff, if it replaces anything."""
    old, new = instead_of.strip("\n").splitlines(), code.strip("\n").splitlines()
    if old:
        return [Verbatim([*(f"- {line}" for line in old), *(f"+ {line}" for line in new)], "diff")]
    return [Verbatim(new, "python")] if new else []
