"""A quick first search, in forks that share one torch. It only tells the real search where to look."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import call

from repro.registry.verdict import Verdict
from repro.runner.events import Remark
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe, ReleaseAxis, Sampler
from repro.runner.planning import Plan, Resolved
from repro.runner.planning.ladder import COMPANIONS, is_part_of_torch
from repro.runner.search.line import Strategy, foreseen, is_finished, search

_IMPORTED_BY_TORCH = {
    *("numpy", "sympy", "mpmath", "typing-extensions", "networkx", "jinja2", "markupsafe", "filelock", "fsspec"),
    *("tqdm", "dill", "optree", "packaging", "setuptools", "psutil", "pyyaml"),
}
"""Where they are installed. Environments that differ in any of them cannot share all of a fork server."""
_FEWEST_RELEASES = 12
_MOST_UNDECIDED = 6
"""With more scouts that cannot tell, the releases evidently do not work with what is held."""


class _Recalled(Exception):
    """The scouts are of no more use."""


@dataclass(frozen=True)
class _ScoutAxis:
    """Each release beside the packages of its day, but for torch and what it imports, which are an anchor's."""

    releases: ReleaseAxis
    plain: Experiment
    start: str

    @property
    def middle(self) -> str:
        return self.releases.versions[len(self.releases.versions) // 2]

    def candidates(self, experiment: Experiment, version: str) -> Iterator[Probe]:
        """No one torch suits releases that are years apart. A release works with a later one more often than not."""
        position, plan = self.releases.versions.index, self._plan(version)
        older, newer = sorted((self.start, self.middle), key=position)
        for anchor in dict.fromkeys((older if position(version) <= position(older) else newer, self.start)):
            yield Probe(experiment, _holding(plan, self._plan(anchor)) if isinstance(plan, Resolved) else plan)

    def label(self, version: str) -> str:
        return f"scouting {self.releases.label(version)}"

    def _plan(self, version: str) -> Plan:
        return next(self.releases.candidates(self.plain, version)).plan


def _holding(plan: Resolved, anchor: Plan) -> Resolved:
    if not isinstance(anchor, Resolved) or anchor.environment.python != plan.environment.python:
        return plan
    if "torch" in plan.environment.sources:  # It is a base's, or the user's own build, and so held already.
        return plan
    ours, theirs = plan.environment.packages, anchor.environment.packages
    held = {name: theirs[name] for name in theirs if is_part_of_torch(name) or (name in ours and _is_held(name))}
    return plan.without([name for name in ours if is_part_of_torch(name)]).with_versions(held)


def _is_held(package: str) -> bool:
    return package in _IMPORTED_BY_TORCH or package in COMPANIONS or is_part_of_torch(package)


def _scouts_for(sampler: Sampler[str], held: _ScoutAxis) -> Sampler[str] | None:
    experiment = sampler.experiment
    is_worth_it = len(held.releases.versions) >= _FEWEST_RELEASES and not _is_held(experiment.package or "")
    if not (is_worth_it and sampler.prober.can_fork(experiment)):
        return None
    return Sampler(sampler.prober, held, replace(experiment, forking=True, scouting=True))


def run_beside_a_scout(sampler: Sampler[str], axis: ReleaseAxis, first: str) -> None:
    """A search's first probe runs alone. A spare core meanwhile starts the server for the releases after it."""
    held, position = _ScoutAxis(axis, sampler.experiment, first), axis.versions.index
    is_due = sampler.width > 1 and first not in sampler.readings and position(first) < position(held.middle)
    if is_due and "torch" in sampler.experiment.recipe.names and (scouts := _scouts_for(sampler, held)):
        reads = [partial(sampler.read, first), partial(scouts.read, held.middle)]
        list(sampler.prober.in_parallel(call, reads, sampler.width))


def scout(sampler: Sampler[str], axis: ReleaseAxis, strategy: Strategy) -> None:
    """Has the sampler run both sides of each change that scouts see. The real search then finds them done.

    That search still strides out from the start, since what the scouts hold may hide a change from them.
    """
    versions, scouts = axis.versions, _scouts_for(sampler, _ScoutAxis(axis, sampler.experiment, strategy.start))
    has_torch = "torch" in sampler.plan(strategy.start).environment.packages
    if not (scouts and has_torch) or is_finished(versions, strategy, sampler.verdicts):
        return
    sampler.sample(dict.fromkeys((side for sides in strategy.hinted for side in sides), 1))
    rough = replace(strategy, breaks=(), rough=True)
    with suppress(_Recalled):
        seen = search(versions, partial(_send, scouts, sampler, versions), rough, sampler.verdicts)
        if sampler.width > 1 and scouts.readings:  # In one batch, no core waits for another.
            sampler.sample(dict.fromkeys(foreseen(versions, strategy, sampler.verdicts, seen), 1))


def _send(
    scouts: Sampler[str], plain: Sampler[str], versions: Sequence[str], batch: Sequence[str], steps_left: int
) -> dict[str, Verdict]:
    scouts.sample(dict.fromkeys(batch, 1), steps_left)
    told = {version: verdict for version, verdict in scouts.verdicts.items() if verdict.outcome.decisive}
    known = plain.verdicts | told
    neighbours = ((older, newer) for older, newer in pairwise(versions) if {older, newer} <= known.keys())
    changes = (sides for sides in neighbours if known[sides[0]].kind != known[sides[1]].kind)
    plain.sample(dict.fromkeys((side for sides in changes for side in sides), 1))
    for version, verdict in plain.verdicts.items():
        if version in told and told[version].kind != verdict.kind:
            wrong = f"A scout was wrong about {plain.axis.label(version)}"
            plain.prober.observer(Remark(f"{wrong}, so the search goes on without them."))
            raise _Recalled
    if len(scouts.readings) - len(told) > _MOST_UNDECIDED:
        raise _Recalled
    return scouts.verdicts
