"""The functions that take longer in one profile than in another. Pure."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from repro.registry.util import counted

_OWN_SHARE = 0.05
_INCLUSIVE_SHARE = 0.25
"""Of all the time that was added. Less is taken for noise."""

Function = tuple[str, str]
"""A file, and a qualified name in it."""


@dataclass(frozen=True)
class Cost:
    calls: int = 0
    own: float = 0
    inclusive: float = 0


Costs = Mapping[Function, Cost]


@dataclass(frozen=True)
class Growth:
    function: Function
    before: Cost
    after: Cost

    @property
    def words(self) -> str:
        before, after = self.before, self.after
        calls = f", over {counted(after.calls, 'call')}" + (
            f" and not {before.calls:,}" if before.calls not in (0, after.calls) else ""
        )
        own = f"its own time is {after.own:.3f} s against {before.own:.3f} s"
        return f"{own}, and with what it calls {after.inclusive:.3f} s against {before.inclusive:.3f} s{calls}"


def read_profiles(runs: Sequence[Sequence[str]]) -> list[Costs]:
    """For each side, from what its runs wrote: the least that each function took, since noise only adds."""
    parsed = [[_processes(artifact) for artifact in side] for side in runs]
    # Before Python 3.11, a method is not named with its class.
    is_qualified = all(process["python"] >= [3, 11] for side in parsed for run in side for process in run)
    profiles: list[Costs] = []
    for side in parsed:
        costs = [_costs(run, is_qualified) for run in side]
        shared = set.intersection(*map(set, costs))
        profiles.append({key: min((run[key] for run in costs), key=lambda cost: cost.inclusive) for key in shared})
    return profiles


def grown(fast: Costs, slow: Costs, changed: Collection[Function]) -> list[Growth]:
    """Best first. A function whose code changed explains more than one that is merely called more often."""
    added = sum(cost.own for cost in slow.values()) - sum(cost.own for cost in fast.values())
    found = []
    for function, after in slow.items():
        before = fast.get(function, Cost())
        inclusive = function in changed and after.inclusive - before.inclusive >= _INCLUSIVE_SHARE * added
        if added > 0 and (inclusive or after.own - before.own >= _OWN_SHARE * added):
            found.append(Growth(function, before, after))
    return sorted(found, key=lambda one: (one.function not in changed, one.before.own - one.after.own, one.function))


def _processes(artifact: str) -> list[dict[str, Any]]:
    processes = []
    for line in artifact.splitlines():
        with suppress(ValueError):  # Two processes may have written at once.
            processes.append(json.loads(line))
    return processes


def _costs(processes: Sequence[Mapping[str, Any]], is_qualified: bool) -> dict[Function, Cost]:
    costs: defaultdict[Function, Cost] = defaultdict(Cost)
    for file, name, calls, own, inclusive in (row for process in processes for row in process["functions"]):
        # A comprehension or an inner function is part of the code of the function around it.
        outer, is_inner, _ = name.partition(".<locals>.")
        key = (file.removeprefix("<site-packages>/"), outer if is_qualified else outer.rpartition(".")[2])
        had = costs[key]
        costs[key] = Cost(
            had.calls + (0 if is_inner else calls), had.own + own, max(had.inclusive, inclusive, had.own + own)
        )
    return dict(costs)
