"""The working environment with some of the changes applied."""

from functools import partial

from repro.registry.errors import Inconclusive
from repro.runner.culprit.bench import Bench, with_environment_of
from repro.runner.experiment import Experiment
from repro.runner.measure.mixes import change_of, differences, mixed
from repro.runner.planning.plan import Plan
from repro.runner.search.minimise import narrow
from repro.runner.session import Session


class Mixes:
    def __init__(self, session: Session, experiment: Experiment, passing: Plan, failing: Plan, runs: int) -> None:
        """`runs` is how often a mix must pass to count as passing."""
        assert passing.environment and failing.environment
        self._old, self._new = passing.environment, failing.environment
        self.changes = {unit: change_of(unit, self._old, self._new) for unit in differences(self._old, self._new)}
        self._template = failing.model_copy(update={"download_bytes": passing.download_bytes | failing.download_bytes})
        self._runs = runs
        self._names: dict[frozenset[str], str] = {}
        self._units: dict[str, frozenset[str]] = {}
        self._new_bench = partial(Bench, session, experiment, lambda name: [self.plan(self._units[name])], "with {}")
        self._bench = self._new_bench()

    def plan(self, units: frozenset[str]) -> Plan:
        return with_environment_of(self._template, mixed(self._old, self._new, units))

    def flips(self, units: frozenset[str]) -> bool | None:
        return self._bench.shows_bug(self._name(units), self._runs)

    def smallest(self) -> frozenset[str]:
        # A new release often needs a new package. With those in place from the start, far more mixes can run.
        added = frozenset(unit for unit, change in self.changes.items() if change.old is None)
        changed = [unit for unit in self.changes if unit not in added]
        if not added or not changed or self.flips(added) is not False:
            return frozenset(narrow(list(self.changes), self.flips))
        found = narrow(changed, lambda units: self.flips(units | added))
        if not self.flips(frozenset(found)):
            found += narrow(sorted(added), lambda units: self.flips(units.union(found)))
        return frozenset(narrow(found, self.flips))

    def confirm(self, without: frozenset[str], with_them: frozenset[str]) -> None:
        if not self._new_bench().breaking_point([self._name(without), self._name(with_them)]):
            raise Inconclusive(
                f"The bug is flaky: {', '.join(sorted(with_them - without))} seemed to flip it, and reruns disagree.",
                "Run again, or make the script repeat its check until it fails.",
            )

    def _name(self, units: frozenset[str]) -> str:
        if units not in self._names:
            name = f"{len(units)} changes (mix {len(self._names) + 1})"
            self._names[units] = name = f"{', '.join(sorted(units)) or 'nothing'} changed" if len(units) < 4 else name
            self._units[name] = units
        return self._names[units]
