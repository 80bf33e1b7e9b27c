"""How each state is drawn and named. Every one has a symbol and words, so that none rests on colour."""

from dataclasses import dataclass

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
DEVICES = {"cpu": "CPU", "cuda": "GPU"}
KINDS = {
    "library-bug": "Library bug",
    "breaking-change": "Breaking change",
    "usage-error": "Usage error",
    "numerics": "Inherent numerics",
}
