"""The changes between two environments at which output, time or memory takes a step."""

from dataclasses import replace

from repro.registry.errors import Inconclusive
from repro.registry.model import Change
from repro.registry.util import some_of
from repro.runner.comparing import Contender, Contrasted, contender_at, meter_for, required_at
from repro.runner.culprit.naming import Culprit, Naming
from repro.runner.culprit.omissions import Omissions
from repro.runner.experiment import Experiment
from repro.runner.measure import NamedPlans, Sampler
from repro.runner.planning import Resolved
from repro.runner.search.levels import MAX_STEPS, StepSearch
from repro.runner.session import Session

_FIRST, _LAST = "the good side", "the bad side"


class MeasuredMixes:
    """Its points are environments, by name. Each step is found as the culprit of a failure would be."""

    def __init__(self, session: Session, experiment: Experiment, omissions: Omissions) -> None:
        assert experiment.measured is not None
        self.meter = meter_for(session.prober, experiment.measured)
        self.plain = self.meter.plain(experiment)
        self._session, self._experiment, self._omissions = session, experiment, omissions
        self._plans: dict[str, Resolved] = {}
        self._runs = Sampler(session.prober, NamedPlans.of(self._plans), self.plain)
        self._blamed: dict[tuple[str, str], tuple[list[Culprit], list[Change]]] = {}

    def begin(self, ends: Sampler[str], whole: Contrasted) -> Naming:
        telling = self.meter.against(self._experiment, self.meter.ends["good"], whole)
        judged = Sampler(ends.prober, ends.axis, telling)
        judged.sample(dict.fromkeys(ends.readings, 1))
        self._plans[_FIRST], self._plans[_LAST] = self._omissions.set_aside(judged)
        return Naming.between(self._session, judged, self._plans[_FIRST], self._plans[_LAST])

    def steps(self, whole: Contrasted) -> tuple[list[Culprit], list[Change]]:
        """From the good side on, and the changes that are tied to them."""
        search = StepSearch(self._compare, self._narrow)
        search.between(_FIRST, _LAST, whole)
        if not search.found:
            raise Inconclusive(
                "The two sides differ, but no one change was seen to make the difference.",
                "Seek smaller steps with --tolerance, or run it on a quieter machine.",
            )
        blamed = [(step.comparison, *self._blamed[step.first, step.last]) for step in search.found]
        culprits = [replace(culprit, step=step) for step, named, _ in blamed for culprit in named]
        return culprits, list(dict.fromkeys(change for _, _, tied in blamed for change in tied))

    def is_good(self, plan: Resolved) -> bool | None:
        contender = contender_at(self._runs, self._named("with those changes undone", plan))
        return self.meter.likeness(contender) == "good" if contender else None

    def _named(self, name: str, plan: Resolved) -> str:
        known = next((other for other, had in self._plans.items() if had.environment == plan.environment), None)
        name = known or (f"{name} ({len(self._plans)})" if name in self._plans else name)
        self._plans.setdefault(name, plan)
        return name

    def _at(self, name: str) -> Contender:
        return required_at(self._runs, name)

    def _compare(self, first: str, last: str) -> Contrasted:
        return self.meter.compare(self._at(first), self._at(last))

    def _narrow(self, first: str, last: str, whole: Contrasted) -> tuple[str, str] | None:
        if len(self._blamed) >= MAX_STEPS or self.meter.kind_of(self._at(first), self._at(last), whole) == "fixed":
            return None
        ends = Sampler(self.meter.prober, self._runs.axis, self.meter.against(self._experiment, self._at(first), whole))
        naming = Naming.between(self._session, ends, self._plans[first], self._plans[last])
        found = naming.mixes.isolate(naming.graph, [])
        culprits, tied = naming.culprits(found, [], self._omissions)
        changed = some_of([culprit.change.package for culprit in culprits], 3)
        cause = frozenset(unit for step in found.causes for unit in step)
        sides = {f"before changing {changed}": found.flipping - cause, f"after changing {changed}": found.flipping}
        plans = {name: naming.mixes.plan(units) for name, units in sides.items()}
        if len(culprits) == 1 and (located := culprits[0].located):
            environments = {side: located.readings[side].environment for side in located.transition.sides}
            cutoff = self._plans[last].cutoff
            plans = {f"{changed} {side}": Resolved(there, cutoff) for side, there in environments.items() if there}
        before, at = (self._named(name, plan) for name, plan in plans.items())
        if (before, at) in self._blamed:
            return None
        self._blamed[before, at] = culprits, tied
        return before, at
