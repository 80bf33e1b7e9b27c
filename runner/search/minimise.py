"""The smallest set of changes that flips an outcome: delta debugging, with trials that may be unable to tell."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

_T = TypeVar("_T")

Trial = Callable[[frozenset[_T]], bool | None]
"""Whether applying just these changes flips the outcome; None if that cannot be told."""
_Complaint = Callable[[frozenset[str]], str]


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


@dataclass(frozen=True)
class Cause:
    flipping: Sequence[str] = ()
    """Empty if no mix could tell."""
    tied: Sequence[str] = ()
    """Those cannot run without these, which therefore were not tested apart."""


def find_cause(units: list[str], subject: str, trial: Trial[str], complaint: _Complaint = lambda applied: "") -> Cause:
    """Of `units`, which all together flip the outcome, those that do.

    `complaint` gives the error of a trial that could not tell. It only chooses what to try first.
    """
    others = [unit for unit in units if unit != subject]
    if not others or (alone := trial(frozenset([subject]))):
        return Cause([subject])
    without = trial(frozenset(others))
    if alone is None and without is False:
        return Cause([subject])
    given = frozenset([] if without else [subject])
    asked_for = _asked_for(given, others, trial, complaint) if given and alone is None else []
    found = narrow(asked_for or others, lambda applied: trial(applied | given))
    smallest = given.union(found)
    if len(smallest) == 1:
        return Cause(found)
    flipping = essential(smallest, trial)
    if subject in smallest and trial(smallest - {subject}):
        return Cause(found)
    if not flipping and len(smallest) < len(units):
        flipping = sorted(given or smallest)
    return Cause(flipping, [unit for unit in sorted(smallest) if flipping and unit not in flipping])


def _asked_for(given: frozenset[str], others: list[str], trial: Trial[str], complaint: _Complaint) -> list[str]:
    """A release that cannot run usually names what it needs. Those packages, if with them it flips the outcome."""
    applied = given
    while trial(applied) is None:
        named = set(re.findall(r"[a-z0-9-]+", complaint(applied).lower().replace("_", "-"))) & set(others)
        if named <= applied:
            break
        applied |= named
    return sorted(applied - given) if trial(applied) else []


def smallest_flip(units: Sequence[str], added: frozenset[str], trial: Trial[str]) -> frozenset[str]:
    """Of `units`, which all together flip the outcome, a set from which none can be dropped."""
    # A new release often needs a new package. With those in place from the start, far more mixes can run.
    changed = [unit for unit in units if unit not in added]
    if not added or not changed or trial(added) is not False:
        return frozenset(narrow(units, trial))
    found = narrow(changed, lambda applied: trial(applied | added))
    if not trial(frozenset(found)):
        found += narrow(sorted(added), lambda applied: trial(applied.union(found)))
    return frozenset(narrow(found, trial))


def essential(smallest: frozenset[str], trial: Trial[str]) -> list[str]:
    """Those without which the rest runs and has the old outcome. The others are tied to them."""
    return [unit for unit in sorted(smallest) if trial(smallest - {unit}) is False]
