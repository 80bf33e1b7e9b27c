"""Which of many changes flip an outcome, in a number of trials that grows with their logarithm.

It halves the ordered steps, so each mix meets the declared requirements. A mix that cannot tell is taken as one that
does not flip, and whatever it lacked is then found as one more step. Only at the end, among the few changes that are
left, does it try mixes that break a requirement, since those often run and then tell a cause from its companions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from repro.runner.search.minimise import Trial, essential, narrow, smallest_flip
from repro.runner.search.steps import ChangeGraph, Step

_LIKELIER = 4
"""How much likelier a new version is to be the cause than a package that comes or goes."""
_FEW = 3


@dataclass(frozen=True)
class Isolated:
    flipping: frozenset[str]
    """These were seen to flip it."""
    causes: Sequence[Step]
    """Without any one of them, the rest has the old outcome. Each is one change, or several that only run together."""
    required: frozenset[str]
    """Those that are in it only because the others require them. Alone, they have the old outcome."""


def isolate(graph: ChangeGraph, trial: Trial[str], suspects: Sequence[str] = ()) -> Isolated:
    """All the changes together are known to flip it, and none not to. `suspects` only choose what is tried first."""
    trial = cache(trial)
    core, required = _smallest(graph, trial, suspects)
    flipping = core | required
    alone = essential(core, lambda applied: trial(applied | required))
    steps = dict.fromkeys(graph.step_of(unit) & core for unit in sorted(core))
    together = [step for step in steps if step.isdisjoint(alone) and trial(flipping - step) is False]
    return Isolated(flipping, [*(frozenset([unit]) for unit in alone), *together] or [core], required)


def expected_trials(graph: ChangeGraph) -> int:
    """For one cause."""
    return (len(graph.steps()) - 1).bit_length() + (2 if len(graph.units) > 2 else 0)


def _smallest(graph: ChangeGraph, trial: Trial[str], suspects: Sequence[str]) -> tuple[frozenset[str], frozenset[str]]:
    """The changes that it takes, and those that they require."""
    suspects = [unit for unit in suspects if unit in graph.units]
    found = narrow(_flipping_steps(graph, trial, suspects), lambda steps: trial(graph.closure(_joined(steps))))
    core = _joined(found)
    required = graph.closure(core) - core
    for kept in dict.fromkeys([frozenset(), required & graph.added]):
        flips = trial(core | kept)
        if flips is False:  # So something that they require is a cause too.
            more, also_required = _smallest(graph.among(required - kept), _given(core | kept, trial), suspects)
            core, kept = core | more, kept | also_required
        if flips is not None:
            required = kept
            break
    if required and trial(required):
        return _smallest(graph.among(required), trial, suspects)
    if required and trial(required) is None:
        # What they require cannot run without them, so it cannot be cleared as a whole.
        core, required = core | (required - graph.added), required & graph.added
        if trial(required) is not False:
            return smallest_flip(sorted(core | required), graph.added & (core | required), trial), frozenset()
    return _thinned(core, _given(required, trial)), required


def _flipping_steps(graph: ChangeGraph, trial: Trial[str], suspects: Sequence[str]) -> list[Step]:
    """Each round finds the last step that it takes, given those that were found before."""
    steps, found = graph.steps(suspects), list[Step]()
    while steps:
        given = graph.closure(_joined(found))
        last = _last_needed(graph, steps, _given(given, trial), suspects)
        found.append(steps[last])
        given = graph.closure(_joined(found))
        steps = [step for step in steps[:last] if not step <= given]
        if trial(given):
            break
    return found


def _last_needed(graph: ChangeGraph, steps: Sequence[Step], trial: Trial[str], suspects: Sequence[str]) -> int:
    """The position of a step with which the beginning of the list flips it, and before which it does not."""
    ends = [position + 1 for position, step in enumerate(steps) if not step.isdisjoint(suspects)]
    hinted = [ends[0], ends[0] - 1, ends[-1], ends[-1] - 1] if ends else []
    one_sided = graph.added | graph.removed
    weight = [0, *accumulate(1 if step <= one_sided else _LIKELIER * min(len(step), _FEW) for step in steps)]
    low, high = 0, len(steps)
    while high - low > 1:
        halfway = min((abs(2 * weight[cut] - weight[low] - weight[high]), cut) for cut in range(low + 1, high))[1]
        cut = next((cut for cut in hinted if low < cut < high), halfway)
        low, high = (low, cut) if trial(_joined(steps[:cut])) else (cut, high)
    return low


def _thinned(core: frozenset[str], trial: Trial[str]) -> frozenset[str]:
    """Less what it flips without. Most parts of a step cannot run, so this tries fewer than `narrow` would."""
    while len(core) > 1:
        units = sorted(core)
        halves = [units[: len(units) // 2], units[len(units) // 2 :]] if len(units) > _FEW else []
        smaller = next(filter(trial, [*map(frozenset, halves), *(core - {unit} for unit in units)]), None)
        if smaller is None:
            break
        core = smaller
    return core


def _given(given: frozenset[str], trial: Trial[str]) -> Trial[str]:
    return lambda applied: trial(applied | given)


def _joined(steps: Iterable[Step]) -> frozenset[str]:
    return frozenset[str]().union(*steps)
