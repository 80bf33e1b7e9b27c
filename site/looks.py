"""How each state is drawn and named. Every one has a symbol and words, so that none rests on colour."""

from dataclasses import dataclass

from repro.registry.grids import GridCell
from repro.registry.verdict import State


@dataclass(frozen=True)
class Look:
    css: str
    symbol: str
    words: str


LOOKS = {
    State.BUG: Look("bug", "✕", "affected"),
    State.INFERRED_BUG: Look("bug inferred", "✕", "affected, inferred"),
    State.PASS: Look("pass", "✓", "passes"),
    State.INFERRED_PASS: Look("pass inferred", "✓", "passes, inferred"),
    State.OTHER_ERROR: Look("other-error", "!", "fails another way"),
    State.UNAVAILABLE: Look("unavailable", "ø", "cannot be tested"),
    State.NOT_RUN: Look("not-run", "?", "not run"),
}
GRID_LOOKS = {
    "works": Look("pass measured", "✓", "measured to work"),
    "inferred to work": Look("pass", "o", "inferred to work"),
    "fails": Look("bug measured", "✕", "measured to fail"),
    "inferred to fail": Look("bug", "x", "inferred to fail"),
    "read": Look("bug read", "r", "read to fail"),
    "declared": Look("refused", "\N{EN DASH}", "refused by requirements"),
    "cannot tell": Look("other-error", "!", "cannot tell"),
    "unknown": Look("not-run", "?", "unknown"),
}
DEVICES = {"cpu": "CPU", "cuda": "GPU"}
KINDS = {
    "library-bug": "Library bug",
    "breaking-change": "Breaking change",
    "usage-error": "Usage error",
    "numerics": "Inherent numerics",
}


def grid_look(cell: GridCell) -> Look:
    if cell.knowledge in GRID_LOOKS:
        return GRID_LOOKS[cell.knowledge]
    if cell.state.passes:
        return GRID_LOOKS["inferred to work" if cell.state.inferred else "works"]
    if cell.state.affected:
        return GRID_LOOKS["inferred to fail" if cell.state.inferred else "fails"]
    return GRID_LOOKS["cannot tell"]
