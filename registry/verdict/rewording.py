"""Recognising a known bug in other words, as torch gives them on another device."""

import re
from collections.abc import Iterable, Sequence

from repro.registry.model import Evidence, Raised, Symptom, failures_of
from repro.registry.util import compiled_pattern
from repro.registry.verdict.learn import generalise, most_telling
from repro.registry.verdict.outcome import Outcome, judge


def reworded_pattern(evidence: Evidence, measured: Iterable[Evidence], symptoms: Sequence[Symptom]) -> str | None:
    """A pattern for the known wordings and this one, if it has the type and the place of a measured showing."""
    raised = _real_error(evidence)
    if raised is None or judge(evidence, symptoms).outcome is not Outcome.OTHER_ERROR:
        return None
    showings = (_real_error(known) for known in measured if judge(known, symptoms).outcome is Outcome.BUG)
    pattern = generalise(raised.message)
    if pattern is None or not any(known and _same_place(raised, known) for known in showings):
        return None
    either = "|".join([*(_scoped(symptom.match) for symptom in symptoms if symptom.match), pattern])
    try:
        compiled_pattern(either)
    except ValueError:  # Two of them name the same group.
        return pattern
    return either


def _real_error(evidence: Evidence) -> Raised | None:
    return next((most_telling(failure.chain) for failure in failures_of(evidence)), None)


def _same_place(one: Raised, other: Raised) -> bool:
    """By function and not by line, which moves between releases. The script's own statements do not move."""
    if not (one.frames and other.frames):
        return False
    here, there = ((raised.types[0], raised.frames[-1].module, raised.frames[-1].function) for raised in (one, other))
    return here == there and one.statements == other.statements


def _scoped(pattern: str) -> str:
    """Flags for a whole pattern are allowed only at its very start."""
    flags = re.match(r"\(\?([a-z]+)\)", pattern)
    return f"(?{flags[1]}:{pattern[flags.end() :]})" if flags else pattern
