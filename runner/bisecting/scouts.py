"""A quick first search, in forks that share one torch. It only tells the real search where to look."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from repro.registry.verdict import Verdict
from repro.runner.events import Remark
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe, ReleaseAxis, Sampler
from repro.runner.planning import Plan, Resolved
from repro.runner.planning.ladder import COMPANIONS, is_part_of_torch
from repro.runner.search.line import Strategy, is_finished, search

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
    anchors: Sequence[str]

    def candidates(self, experiment: Experiment, version: str) -> Iterator[Probe]:
        position = self.releases.versions.index
        nearest = min(self.anchors, key=lambda anchor: abs(position(anchor) - position(version)))
        plan, anchor = self._plan(version), self._plan(nearest)
        yield Probe(experiment, _holding(plan, anchor) if isinstance(plan, Resolved) else plan)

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


def scout(sampler: Sampler[str], axis: ReleaseAxis, strategy: Strategy) -> None:
    """Has the sampler run both sides of each change that scouts see. The real search then finds them done.

    That search still strides out from the start, since what the scouts hold may hide a change from them.
    """
    experiment, versions, start = sampler.experiment, axis.versions, strategy.start
    is_shareable = "torch" in sampler.plan(start).environment.packages and not _is_held(experiment.package or "")
    if not (is_shareable and sampler.prober.can_fork(experiment)) or len(versions) < _FEWEST_RELEASES:
        return
    if is_finished(versions, strategy, sampler.verdicts):
        return
    # No one torch and numpy suit releases that are years apart.
    held = _ScoutAxis(axis, experiment, anchors=[start, versions[len(versions) // 2]])
    scouts = Sampler(sampler.prober, held, replace(experiment, forking=True, scouting=True))
    sampler.sample(dict.fromkeys((side for sides in strategy.hinted for side in sides), 1))
    with suppress(_Recalled):
        search(
            versions,
            partial(_send, scouts, sampler, versions),
            replace(strategy, breaks=(), rough=True),
            sampler.verdicts,
        )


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
