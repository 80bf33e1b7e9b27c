"""A quick first search, in forks that share one torch. It only tells the real search where to look."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from repro.registry.verdict import Outcome, Verdict
from repro.runner.events import Remark, StepsLeft
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe, ReleaseAxis, Sampler
from repro.runner.planning import Resolved
from repro.runner.planning.ladder import COMPANIONS, is_part_of_torch
from repro.runner.search.line import Strategy, search

_IMPORTED_BY_TORCH = {
    *("numpy", "sympy", "mpmath", "typing-extensions", "networkx", "jinja2", "markupsafe", "filelock", "fsspec"),
    *("tqdm", "dill", "optree", "packaging", "setuptools", "psutil", "pyyaml"),
}
"""Where they are installed. Environments that differ in any of them cannot share all of a fork server."""
_FEWEST_RELEASES = 12


class _Misled(Exception):
    """A plain run has contradicted a scout."""


@dataclass(frozen=True)
class _ScoutAxis:
    """Each release beside the packages of its day, but for torch and what it imports, which are the anchor's."""

    releases: ReleaseAxis
    anchor: Resolved

    def candidates(self, experiment: Experiment, version: str) -> Iterator[Probe]:
        plan = next(self.releases.candidates(experiment, version)).plan
        if isinstance(plan, Resolved):
            ours, theirs = plan.environment.packages, self.anchor.environment.packages
            own = {name: version for name, version in ours.items() if not is_part_of_torch(name)}
            held = {name: theirs[name] for name in theirs if is_part_of_torch(name) or (name in own and _is_held(name))}
            plan = plan.without(ours.keys() - own.keys()).with_versions(held)
        yield Probe(experiment, plan)

    def label(self, version: str) -> str:
        return f"scouting {self.releases.label(version)}"


def _is_held(package: str) -> bool:
    return package in _IMPORTED_BY_TORCH or package in COMPANIONS or is_part_of_torch(package)


def scouted_edges(sampler: Sampler[str], axis: ReleaseAxis, strategy: Strategy) -> list[tuple[str, str]]:
    """Where the failure at the start begins and ends, as `Strategy.hinted` takes it; nothing if scouts cannot help.

    The sampler has by then run both sides of each change that the scouts saw, plainly.
    """
    experiment, anchor = sampler.experiment, sampler.plan(strategy.start)
    is_shareable = "torch" in anchor.environment.packages and not _is_held(experiment.package or "")
    if not (is_shareable and sampler.prober.can_fork(experiment)) or len(axis.versions) < _FEWEST_RELEASES:
        return []
    scouting = replace(experiment, forking=True, scouting=True)
    scouts = _Scouts(Sampler(sampler.prober, _ScoutAxis(axis, anchor), scouting), sampler, axis.versions, strategy)
    try:
        search(axis.versions, scouts.probe, replace(strategy, breaks=()), scouts.verdicts)
    except _Misled as misled:
        sampler.prober.observer(Remark(f"A scout was wrong about {misled}, so the search goes on without them."))
        return []
    return _nearest_edges(axis.versions, sampler.verdicts, strategy.start)


class _Scouts:
    def __init__(self, forks: Sampler[str], plain: Sampler[str], versions: Sequence[str], strategy: Strategy) -> None:
        self.verdicts = {strategy.start: plain.verdicts[strategy.start]}
        self._forks, self._plain, self._versions = forks, plain, versions
        # The real search runs these whatever the scouts say.
        self._never_scouted = {versions[-1], *(versions[:1] if strategy.oldest else ())}
        self._never_scouted.update(side for sides in strategy.hinted for side in sides)

    def probe(self, batch: Sequence[str], steps_left: int) -> dict[str, Verdict]:
        plain = self._plain
        plain.prober.observer(StepsLeft(steps_left))
        self.verdicts |= dict(plain.prober.in_parallel(self._verdict, batch, plain.width))
        known = self.verdicts
        neighbours = (sides for sides in pairwise(self._versions) if known.keys() >= set(sides))
        changes = (sides for sides in neighbours if known[sides[0]].kind != known[sides[1]].kind)
        plain.sample(dict.fromkeys((side for sides in changes for side in sides), 1))
        for version, verdict in plain.verdicts.items():
            if version in known and known[version].kind != verdict.kind:
                raise _Misled(plain.axis.label(version))
        return known

    def _verdict(self, version: str) -> Verdict:
        if version not in self._never_scouted and (scouted := self._forks.read(version)).outcome.decisive:
            return scouted.verdict
        # The release may simply not work with what is held.
        return self._plain.read(version).verdict


def _nearest_edges(versions: Sequence[str], verdicts: dict[str, Verdict], start: str) -> list[tuple[str, str]]:
    edges, position = [], versions.index(start)
    for outwards in (versions[position:], versions[position::-1]):
        told = [version for version in outwards if version in verdicts and verdicts[version].outcome.decisive]
        edges += [sides for sides in pairwise(told) if verdicts[sides[1]].outcome is Outcome.PASS][:1]
    return edges
