"""The smallest set of changes that flips an outcome: delta debugging, with trials that may be unable to tell."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

_T = TypeVar("_T")

Trial = Callable[[frozenset[_T]], bool | None]
"""Whether applying just these changes flips the outcome; None if that cannot be told."""


def narrow(changes: Sequence[_T], trial: Trial[_T]) -> list[_T]:
    """All of `changes` together are known to flip it. The result flips it, and no longer does less any one member."""
    flips = cache(trial)
    kept, parts = list(changes), 2
    while len(kept) > 1:
        chunks = [kept[len(kept) * part // parts : len(kept) * (part + 1) // parts] for part in range(parts)]
        if chunk := next((chunk for chunk in chunks if flips(frozenset(chunk))), None):
            kept, parts = chunk, 2
            continue
        rests = ([change for change in kept if change not in chunk] for chunk in chunks)
        if rest := next((rest for rest in rests if flips(frozenset(rest))), None):
            kept, parts = rest, max(2, parts - 1)
        elif parts == len(kept):
            break
        else:
            parts = min(len(kept), parts * 2)
    return kept
