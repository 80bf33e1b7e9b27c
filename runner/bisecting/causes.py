"""Which package is to blame at a boundary, and what to do about it."""

from packaging.version import Version

from repro.registry.model import Change
from repro.registry.verdict import Outcome, State, Transition, avoiding, undoing
from repro.runner.bisecting.result import Bisection, Boundary
from repro.runner.experiment import Experiment
from repro.runner.measure import (
    Mixes,
    Prober,
    ReleaseAxis,
    Sampler,
)
from repro.runner.measure.remedies import adding, upgrading
from repro.runner.planning import Planner


def with_cause(
    transition: Transition, prober: Prober, experiment: Experiment, axis: ReleaseAxis, result: Bisection
) -> Boundary:
    if transition.before is None:
        return Boundary(transition)
    old, new = result.plans[transition.before], result.plans[transition.at]
    mixes = Mixes(prober, experiment, old, new, Outcome.PASS if transition.kind == "fixed" else Outcome.BUG)
    if result.flaky and len(mixes.changes) > 1:
        return Boundary(transition)  # One run of each mix would prove nothing.
    found, changes = mixes.cause(result.package), mixes.changes
    cause, tied = (tuple(changes[unit] for unit in units) for units in (found.flipping, found.tied))
    others = tuple(change for change in cause if change.package != result.package)
    if others and axis.decides(experiment, transition.before, transition.at, others):
        return Boundary(transition, (changes[result.package],), tied, others)
    return Boundary(transition, cause, tied)


def advise(result: Bisection, sampler: Sampler[str], planner: Planner, further: bool) -> None:
    """`further` allows more probes, to look for a better way out than a pin."""
    package, last = result.package, result.boundaries[-1]
    blamed = [change.package for change in last.cause] or [package]
    if package in blamed or last.transition.kind == "changed":
        result.advice = avoiding(package, planner.releases.listed(package).releases, result.states)
    else:
        backwards = [Change(change.package, change.new, change.old) for change in last.cause]
        result.advice = undoing(last.cause if last.transition.kind == "broke" else backwards)
    if further and last.transition.kind == "broke":
        newest = max((version for version, state in result.states.items() if state is State.BUG), key=Version)
        if dropped := [change for change in last.dependencies if change.new is None]:
            result.advice = adding(planner, sampler, newest, dropped) or result.advice
        else:
            result.upgrade = upgrading(planner, sampler, newest, blamed, sampler.experiment.recipe.held)
