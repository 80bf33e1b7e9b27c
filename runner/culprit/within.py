"""The release of one package at which the outcome flips, with everything else kept as still as it can be."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from packaging.version import Version

from repro.registry.model.evidence import Environment
from repro.registry.model.recipe import Recipe
from repro.registry.verdict import Outcome
from repro.registry.verdict.transitions import Transition
from repro.runner.culprit.bench import Bench, with_environment_of
from repro.runner.experiment import Experiment
from repro.runner.measure.mixes import Change, Swaps, differences
from repro.runner.measure.prober import Reading
from repro.runner.planning.ladder import COMPANIONS, is_part_of_torch
from repro.runner.planning.plan import Plan
from repro.runner.planning.planner import Request
from repro.runner.planning.stated import first_plan
from repro.runner.session import Session
from repro.runner.uv.failure import Refusal


@dataclass(frozen=True)
class BreakingRelease:
    transition: Transition
    readings: dict[str, Reading]
    """In order from the working version to the failing one."""
    moved_with: tuple[str, ...]
    """Packages that had to change at that release too, and that no swap could clear."""


def locate_release(
    session: Session, experiment: Experiment, change: Change, passing: Plan, failing: Plan, still: Collection[str]
) -> BreakingRelease | None:
    """`passing` and `failing` differ in that change alone. The packages in `still` never make way for a release."""
    package, old, new = change.package, change.old, change.new
    assert old and new and failing.environment
    experiment, around = replace(experiment, package=package), failing.environment

    def plans(version: str) -> Iterator[Plan]:
        if version in (old, new):
            yield passing if version == old else failing
        # A torch release cannot run on another's CUDA libraries.
        elif package != "torch":
            yield with_environment_of(
                failing, around.model_copy(update={"packages": around.packages | {package: version}})
            )
        if version != new:
            yield _making_way(session, experiment, around, version, still)

    bench = Bench(session, experiment, plans, package + " {}")
    versions = _between(session, package, old, new)
    transition = bench.breaking_point(versions)
    if transition is None or transition.before is None:
        return None
    before, at = bench.readings[transition.before], bench.readings[transition.at]
    assert before.environment and at.environment
    moved = [unit for unit in differences(before.environment, at.environment) if unit != package]
    if moved and bench.passes_to_trust(transition.at) == 1:
        cause = Swaps(session, experiment, before.plan, at.plan, Outcome.BUG).cause([package, *moved], package)
        if cause.flipping and package not in (*cause.flipping, *cause.tied):
            return None
        moved = [unit for unit in (*cause.flipping, *cause.tied) if unit != package] if cause.flipping else moved
    return BreakingRelease(
        transition, {each: bench.readings[each] for each in versions if each in bench.readings}, tuple(moved)
    )


def _between(session: Session, package: str, old: str, new: str) -> list[str]:
    low, high = sorted(Version(Version(each).public) for each in (old, new))
    listed = [Version(release.version) for release in session.releases.listed(package).releases]
    inner = [str(version) for version in listed if low < version < high and not version.is_prerelease]
    return [old, *(inner if Version(old) < Version(new) else reversed(inner)), new]


def _making_way(
    session: Session, experiment: Experiment, around: Environment, version: str, still: Collection[str]
) -> Plan:
    """For a release that cannot run among these versions: those that the resolver objects to become of its time."""
    package = experiment.package
    assert package is not None
    cutoff = session.releases.cutoff(package, session.releases.release(package, Version(version).public))
    held = {name: each for name, each in around.packages.items() if name != package and name not in around.sources}
    freed = held.keys() & COMPANIONS if package == "torch" else set()
    held = {name: each for name, each in held.items() if not (package == "torch" and is_part_of_torch(name))}
    while True:
        recipe = Recipe(python=around.python).requiring(sorted(freed & experiment.recipe.names))
        recipe = recipe.holding({name: each for name, each in held.items() if name not in freed} | {package: version})
        plan = first_plan(session, Request(recipe, cutoff, package, experiment.archives))
        objected = {name for name in held.keys() - freed - set(still) if Refusal(plan.refusal).mentions(name)}
        if not objected:
            return plan
        freed |= objected
