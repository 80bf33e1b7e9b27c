"""The release of one package at which the outcome flips, with everything else changed as little as possible."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from repro.registry.model import Change, Environment, Recipe, Release
from repro.registry.verdict import Pin, Reading, Transition, avoiding, states_of
from repro.runner.experiment import Experiment
from repro.runner.index.releases import ReleaseFinder
from repro.runner.measure.mixes import Mixes
from repro.runner.measure.sampler import NamedPlans, Sampler
from repro.runner.planning import COMPANIONS, Plan, Planner, Request, Resolved, is_part_of_torch
from repro.runner.planning.dependencies import Dependencies
from repro.runner.search.steps import ChangeGraph

_STRIDDEN = 12
"""Among so few releases, it costs little more to move back from the failing one than to halve them."""


@dataclass(frozen=True)
class BreakingRelease:
    transition: Transition
    readings: dict[str, Reading]
    """In order from the working version to the failing one."""
    moved_with: tuple[str, ...]
    """Packages that had to change at that release too, and that no mix could clear."""
    pin: Pin | None = None


def locate_release(
    planner: Planner,
    ends: Sampler[str],
    change: Change,
    passing: Resolved,
    failing: Resolved,
    fixed: Collection[str],
    dependencies: Dependencies | None = None,
    least: Resolved | None = None,
) -> BreakingRelease | None:
    """`passing` and `failing` differ in that change and what must move with it. `fixed` never move to suit a release.

    With `dependencies`, a release is first tried in the first of `least`, `failing` and `passing` that meets its
    requirements. `least` lacks what the failing version requires. It is where the resolver starts from, since beside
    versions that are too new for a release, it would go back to ancient ones that declare no limits.
    """
    package, old, new = change.package, change.old, change.new
    assert old and new
    experiment = replace(ends.experiment, package=package)

    def plans(version: str) -> Iterator[Plan]:
        among_failing = None
        if version == old and least:
            yield least
        if version in (old, new):
            yield passing if version == old else failing
        # A torch release cannot run on another's CUDA libraries.
        elif package != "torch":
            among_failing = failing.with_versions({package: version})
            mixes = (around.with_versions({package: version}) for around in (least or failing, failing, passing))
            if fitting := next((mix for mix in mixes if not dependencies or dependencies.fits(package, mix)), None):
                yield fitting
            among_failing = None if fitting == among_failing else among_failing
        if version != new:
            yield freeing_conflicts(planner, experiment, (least or failing).environment, version, fixed)
        # Many a release runs beside versions that it declares unfit.
        if among_failing:
            yield among_failing

    sampler = Sampler(ends.prober, NamedPlans(plans, f"{package} "), experiment)
    versions = releases_between(planner.releases, package, old, new)
    transition = sampler.breaking_point(versions, striding=len(versions) <= _STRIDDEN)
    if transition is None or transition.before is None:
        return None
    before, at = sampler.plan(transition.before), sampler.plan(transition.at)
    mixes = Mixes(ends.prober, experiment, before, at)
    moved: Sequence[str] = list(mixes.changes)
    if not sampler.readings[transition.at].flaky:
        moved = _moved(mixes, package, dependencies.graph(before, at) if dependencies else None)
        if package not in moved:
            return None
    readings = {version: sampler.readings[version] for version in versions if version in sampler.readings}
    listed = {release.version: release for release in planner.releases.listed(package).releases}
    releases = [
        listed.get(version) or Release(version=version) for version in sorted({*listed, *versions}, key=Version)
    ]
    states = states_of([release for release in releases if release.version in versions], sampler.verdicts)
    moved_with = tuple(unit for unit in moved if unit != package)
    # Whichever of them is the cause, a pin is enough if the last release that passes keeps the others back.
    is_enough = all(
        dependencies and not dependencies.fits(package, mixes.plan(frozenset([unit]))) for unit in moved_with
    )
    pin = avoiding(package, releases, states, inclusive=True) if is_enough else None
    return BreakingRelease(transition, readings, moved_with, pin)


def _moved(mixes: Mixes, package: str, graph: ChangeGraph | None) -> Sequence[str]:
    """Of the changes across a boundary, those that no mix could clear."""
    if graph is None:
        cause = mixes.cause(package)
        return [*cause.flipping, *cause.tied] if cause.flipping else list(mixes.changes)
    found = mixes.isolate(graph, [package])
    causes = sorted(unit for cause in found.causes for unit in cause)
    return [*causes, package] if package in found.flipping and package not in causes else causes


def releases_between(finder: ReleaseFinder, package: str, old: str, new: str) -> list[str]:
    low, high = sorted(Version(Version(end).public) for end in (old, new))
    listed = [Version(release.version) for release in finder.listed(package).releases]
    inner = [str(version) for version in listed if low < version < high and not version.is_prerelease]
    return [old, *(inner if Version(old) < Version(new) else reversed(inner)), new]


def freeing_conflicts(
    planner: Planner, experiment: Experiment, around: Environment, version: str, fixed: Collection[str]
) -> Plan:
    """For a release that cannot run among these versions: those that the resolver objects to become of its time."""
    package, finder = experiment.package, planner.releases
    assert package is not None
    cutoff = finder.cutoff(package, finder.release(package, Version(version).public))
    held = {name: pinned for name, pinned in around.packages.items() if name != package and name not in around.sources}
    with_torch = {name for name in held if package == "torch" and (name in COMPANIONS or is_part_of_torch(name))}

    def request(freed: set[str]) -> Request:
        loose = freed | with_torch
        recipe = Recipe(python=around.python).requiring(sorted(loose & experiment.recipe.names))
        recipe = recipe.holding({name: held[name] for name in held.keys() - loose} | {package: version})
        return Request(recipe, cutoff, package, experiment.archives)

    return planner.plan_freeing(request, held.keys() - with_torch - set(fixed))
