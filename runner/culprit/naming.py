"""From the changes that flip the outcome to the packages to blame, and the release of each."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from repro.registry.model import PYTHON_UNIT, Change
from repro.registry.verdict import Pin, undoing
from repro.runner.comparing import Contrasted
from repro.runner.culprit.omissions import Omissions
from repro.runner.measure import Mixes, Sampler
from repro.runner.measure.within import BreakingRelease, locate_release, releases_between
from repro.runner.planning import Planner, Resolved
from repro.runner.planning.dependencies import Dependencies
from repro.runner.reading.requirements import RequirementReader
from repro.runner.search.isolate import Isolated
from repro.runner.search.steps import ChangeGraph, Step
from repro.runner.session import Session

_Located = dict[str, BreakingRelease | None]


@dataclass(frozen=True)
class Culprit:
    change: Change
    located: BreakingRelease | None = None
    """None for Python, for a package that was added or removed, and where no single release could be told."""
    assumed: bool = False
    """One of the environments does not state it, so its version there is that of the environment's time."""
    step: Contrasted | None = None
    """For a measure, how its two sides compare."""

    @property
    def pin(self) -> Pin | None:
        return (self.located and self.located.pin) or undoing([self.change])


@dataclass(frozen=True)
class Naming:
    planner: Planner
    ends: Sampler[str]
    mixes: Mixes
    graph: ChangeGraph
    dependencies: Dependencies

    @classmethod
    def between(cls, session: Session, ends: Sampler[str], passing: Resolved, failing: Resolved, runs: int = 1) -> Self:
        reader = RequirementReader(session.indexes, session.store, session.observer)
        dependencies = Dependencies(reader, session.releases, session.prober.host.platform, session.stop)
        graph = dependencies.graph(passing, failing, ends.experiment.recipe.parsed())
        return cls(
            session.planner, ends, Mixes(ends.prober, ends.experiment, passing, failing, runs=runs), graph, dependencies
        )

    def culprits(
        self, found: Isolated, suspects: Sequence[str], omissions: Omissions
    ) -> tuple[list[Culprit], list[Change]]:
        """And the changes that are tied to them."""
        changes = self.mixes.changes
        omissions.refuse_unstated(found.flipping - found.required)
        located = self._releases(found, suspects)
        tied = [changes[unit] for unit in sorted(found.flipping - located.keys())]
        tied = [change for change in tied if not _breaks_without(change, located.values())]
        omissions.refuse_unstated([change.package for change in tied])
        return [Culprit(changes[unit], at, omissions.is_assumed(changes[unit])) for unit, at in located.items()], tied

    def _releases(self, found: Isolated, suspects: Sequence[str]) -> _Located:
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


def _breaks_without(change: Change, releases: Iterable[BreakingRelease | None]) -> bool:
    """Only later releases of the culprits need that change."""
    failing = [release.readings[release.transition.at].environment if release else None for release in releases]
    return all(
        environment and change.old == {**environment.packages, PYTHON_UNIT: environment.python}.get(change.package)
        for environment in failing
    )
