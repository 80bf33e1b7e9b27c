"""From the changes that flip the outcome to the packages to blame, and the release of each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from repro.registry.model import PYTHON_UNIT, Change
from repro.runner.measure import Mixes, Sampler
from repro.runner.measure.within import BreakingRelease, locate_release, releases_between
from repro.runner.planning import Planner, Resolved
from repro.runner.planning.dependencies import Dependencies
from repro.runner.search.isolate import Isolated
from repro.runner.search.steps import ChangeGraph, Step

_Located = dict[str, BreakingRelease | None]


@dataclass(frozen=True)
class Naming:
    planner: Planner
    ends: Sampler[str]
    mixes: Mixes
    graph: ChangeGraph
    dependencies: Dependencies

    def releases(self, found: Isolated, suspects: Sequence[str]) -> _Located:
        """For each change that is to blame. Reruns have confirmed all of them."""
        named: _Located = {}
        for cause in found.causes:
            located = self._within(cause, found, suspects)
            if not any(located.values()):
                self.mixes.confirm(found.flipping - cause, found.flipping)
            named |= located
        return dict(sorted(named.items()))

    def _within(self, cause: Step, found: Isolated, suspects: Sequence[str]) -> _Located:
        """Of packages that only run together, one may flip it at a release where the others stay as they are."""
        passing, failing = self.mixes.plan(found.flipping - cause), self.mixes.plan(found.flipping)
        least = self.mixes.plan(found.flipping - found.required - cause)
        fixed = {unit for other in found.causes if other != cause for unit in other}
        requires = {
            unit: {wanted.name for wanted in self.dependencies.required_by(unit, failing.environment)} for unit in cause
        }

        brings = ChangeGraph(sorted(cause), {unit: names & cause for unit, names in requires.items()})

        def rank(unit: str) -> tuple[int, int, str]:
            """A release chooses its dependencies, so the releases of whatever requires the others can all be run."""
            return sum(unit in names for names in requires.values()), [*suspects, unit].index(unit), unit

        located: _Located = dict.fromkeys(cause)
        for unit in sorted(cause, key=rank):
            change = self.mixes.changes[unit]
            if unit == PYTHON_UNIT or not (change.old and change.new):
                continue
            release = locate_release(self.planner, self.ends, change, passing, failing, fixed, self.dependencies, least)
            if release and cause.isdisjoint(release.moved_with):
                return {unit: release}
            if release and (companions := cause.intersection(release.moved_with)) <= brings.closure([unit]):
                return self._in_a_companion(unit, release, companions, failing) or {unit: release}
            located[unit] = release
        return located

    def _in_a_companion(
        self, package: str, release: BreakingRelease, companions: Collection[str], failing: Resolved
    ) -> _Located:
        """That release is not to blame if it passes beside the first release of a companion that it accepts."""
        readings, transition = release.readings, release.transition
        before, at = readings[transition.before or transition.at].environment, readings[transition.at].environment
        assert before
        assert at
        broken = Resolved(at, failing.cutoff)
        for name in sorted(before.packages.keys() & at.packages.keys() & set(companions) - {"torch"}):
            new = at.packages[name]
            versions = releases_between(self.planner.releases, name, before.packages[name], new)[1:-1]
            mixes = ((version, broken.with_versions({name: version})) for version in versions)
            fitting = (pair for pair in mixes if all(self.dependencies.fits(it, pair[1]) for it in (package, name)))
            if first := next(fitting, None):
                change = Change(name, first[0], new)
                located = locate_release(
                    self.planner, self.ends, change, first[1], broken, [package], self.dependencies
                )
                if located:
                    return {name: located}
        return {}
