"""Rerunning both sides of each boundary, and what to do when the runs disagree. Pure, like the search.

A run that shows the bug proves it; a pass proves nothing if the bug is flaky. So once any runs disagree, the rate of
the bug is measured beside each boundary, and the passing side must pass so often that luck is ruled out.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Protocol

from repro.registry.errors import Inconclusive
from repro.registry.verdict import Outcome, Transition, Verdict, prevailing, tally
from repro.registry.verdict.transitions import find_transitions
from repro.runner.search.line import Strategy, search

RERUNS_WITH_BUG = 3
RERUNS_WITHOUT = 3
"""Of the ways to split six reruns, this lets the fewest flaky bugs pass for steady ones at the worst failure rate."""
CONFIDENCE = 0.99
RATE_RUNS = 20
MIN_PASSES_IF_FLAKY = 24
"""A rate that was measured too high by luck must not make a few passes enough."""
MAX_RUNS_OF_ONE_RELEASE = 100
MAX_RUNS = 500

# The doubt is split between the rate's lower bound and the run of passes.
_DOUBT = (1 - CONFIDENCE) / 2
_Z_SCORE = 2.576
_QUICK_CHECK_RUNS = 10
_RUNS_AT_A_TIME = 4


class Samples(Protocol):
    @property
    def seen(self) -> Mapping[str, Sequence[Verdict]]:
        """Every run so far of each release, stored ones included."""

    def sample(self, totals: Mapping[str, int], steps_left: int) -> None:
        """Runs those releases until each has that many runs."""


class TooFlaky(Inconclusive):
    def __init__(self, why: str) -> None:
        super().__init__(f"The bug is flaky: {why}.", "Make the script repeat its check until it fails.")


def locate(releases: Sequence[str], samples: Samples, strategy: Strategy) -> list[Transition]:
    """The transitions, once reruns have confirmed them. Raises TooFlaky if no number of reruns would."""

    def verdicts() -> dict[str, Verdict]:
        return {release: prevailing(runs) for release, runs in samples.seen.items()}

    def probe(batch: Sequence[str], steps_left: int) -> dict[str, Verdict]:
        samples.sample(dict.fromkeys(batch, 1), steps_left)
        return verdicts()

    while True:
        transitions = find_transitions(releases, search(releases, probe, strategy, verdicts()))
        if confirmed(transitions, samples, strategy.expected or {}):
            return transitions


def confirmed(transitions: list[Transition], samples: Samples, expected: Mapping[str, Outcome]) -> bool:
    """True if the transitions need no more runs. Otherwise it makes some, which may overturn them."""
    seen = samples.seen
    if not disagreements(seen):
        totals = _steady_totals(transitions, seen, expected)
    elif (totals := _flaky_totals(transitions, seen)) and sum(len(runs) - 1 for runs in seen.values()) >= MAX_RUNS:
        raise TooFlaky(f"{MAX_RUNS} reruns did not settle it")
    if totals:
        samples.sample(totals, sum(total - len(seen[release]) for release, total in totals.items()))
    return not totals


def disagreements(seen: Mapping[str, Sequence[Verdict]]) -> dict[str, dict[Outcome, int]]:
    return {release: dict(counts) for release, runs in seen.items() if len(counts := tally(runs)) > 1}


def _sides(transition: Transition) -> tuple[str, str]:
    """With the bug, and without."""
    assert transition.before is not None
    return (transition.before, transition.at) if transition.kind == "fixed" else (transition.at, transition.before)


def _steady_totals(
    transitions: list[Transition], seen: Mapping[str, Sequence[Verdict]], expected: Mapping[str, Outcome]
) -> dict[str, int]:
    totals: dict[str, int] = {}
    boundaries_at = Counter(_sides(transition)[0] for transition in transitions if transition.before is not None)
    for transition in transitions:
        if transition.before is None:
            totals.setdefault(transition.at, 2)
            continue
        bug, passing = _sides(transition)
        published = expected.get(bug) is Outcome.BUG and expected.get(passing) is Outcome.PASS
        # A lone release with the bug is how a rare bug looks too, and only its own reruns can tell the two apart.
        shift = 1 if boundaries_at[bug] > 1 else 0
        totals[bug] = max(totals.get(bug, 0), 1 + (1 if published else RERUNS_WITH_BUG + shift))
        totals[passing] = max(totals.get(passing, 0), 1 + (1 if published else RERUNS_WITHOUT - shift))
    short = {release: total for release, total in totals.items() if len(seen[release]) < total}
    return {release: total for release, total in short.items() if not prevailing(seen[release]).is_settled}


def _flaky_totals(transitions: list[Transition], seen: Mapping[str, Sequence[Verdict]]) -> dict[str, int]:
    sides = [_sides(transition) for transition in transitions if transition.before is not None]
    # Most false passes are found out within a few runs, so those come before the costly measuring of a rate.
    if quick := {passing: _more(seen[passing]) for _, passing in sides if len(seen[passing]) < _QUICK_CHECK_RUNS}:
        return quick
    if rates := {bug: RATE_RUNS for bug, _ in sides if len(seen[bug]) < RATE_RUNS}:
        return rates
    totals = {}
    for bug, passing in sides:
        shown = tally(seen[bug])[Outcome.BUG]
        needed = passes_needed(shown, len(seen[bug]))
        missing = needed - tally(seen[passing])[Outcome.PASS]
        if missing > 0 and len(seen[passing]) + missing > MAX_RUNS_OF_ONE_RELEASE:
            raise TooFlaky(
                f"at {bug} it shows in {shown} of {len(seen[bug])} runs, too few to tell that {passing} is free of it"
            )
        if missing > 0:
            totals[passing] = min(len(seen[passing]) + missing, _more(seen[passing]))
    return totals


def _more(runs: Sequence[Verdict]) -> int:
    return len(runs) + _RUNS_AT_A_TIME


def passes_to_trust(failing: Sequence[Verdict]) -> int:
    """How many passes in a row show that an environment is free of the bug seen in those runs."""
    counts = tally(failing)
    return passes_needed(counts[Outcome.BUG], len(failing)) if len(counts) > 1 else 1


def passes_needed(shown: int, runs: int) -> int:
    """How many passes in a row rule out a bug that showed in `shown` of `runs` runs next door."""
    rate, spread = shown / runs, _Z_SCORE**2 / runs
    # Wilson's lower bound.
    lowest = (rate + spread / 2 - math.sqrt(spread * (rate * (1 - rate) + spread / 4))) / (1 + spread)
    return max(MIN_PASSES_IF_FLAKY, math.ceil(math.log(_DOUBT) / math.log(1 - lowest)))
