"""One environment with some of another's changes, as an axis. It shows which packages really flip an outcome."""

from collections.abc import Collection, Sequence
from itertools import count

from repro.registry.util import some_of
from repro.registry.verdict import Outcome
from repro.runner.events import StepsLeft
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Probe, Prober
from repro.runner.measure.sampler import NamedPlans, Sampler
from repro.runner.planning import Resolved
from repro.runner.search.confirm import TooFlaky
from repro.runner.search.isolate import Isolated, expected_trials, isolate
from repro.runner.search.minimise import Cause, find_cause
from repro.runner.search.steps import ChangeGraph

_NAMED = 4


class Mixes:
    def __init__(
        self,
        prober: Prober,
        experiment: Experiment,
        old: Resolved,
        new: Resolved,
        flipped: Outcome = Outcome.BUG,
        runs: int = 1,
    ) -> None:
        """`flipped` is the outcome of `new`, and `runs` how often a mix must pass to count as passing."""
        self.changes = old.changes_to(new)
        self._old, self._new = old, new
        self._flipped = flipped
        self._runs = runs
        self._prominent = sorted(self.changes)
        self._sampler: Sampler[frozenset[str]] = Sampler(prober, self, experiment)

    def plan(self, units: frozenset[str]) -> Resolved:
        return self._old.mixed_with(self._new, units)

    def candidates(self, experiment: Experiment, units: frozenset[str]) -> list[Probe]:
        return [Probe(experiment, self.plan(units))]

    def label(self, units: frozenset[str]) -> str:
        rest = self.changes.keys() - units
        if 0 < len(rest) <= _NAMED < len(units):
            return f"changing all but {self._listed(rest)}"
        return f"changing only {self._listed(units)}" if units else "with no package changed"

    def flips(self, units: frozenset[str]) -> bool | None:
        outcome = self._sampler.read_until_failure(units, self._runs).outcome
        return outcome is self._flipped if outcome.decisive else None

    def cause(self, subject: str) -> Cause:
        """For when one package is the first suspect."""
        return find_cause(list(self.changes), subject, self.flips, self._complaint)

    def isolate(self, graph: ChangeGraph, suspects: Sequence[str]) -> Isolated:
        """`graph` is that of these changes."""
        # The last steps of a mix are what sets it apart from those tried before, so its label names them first.
        self._prominent = [unit for step in reversed(graph.steps(suspects)) for unit in sorted(step)]
        self._prominent.sort(key=lambda unit: unit in graph.added | graph.removed)
        trials_left = count(expected_trials(graph), -1)

        def trial(units: frozenset[str]) -> bool | None:
            self._sampler.prober.observer(StepsLeft(max(1, next(trials_left))))
            return self.flips(units)

        return isolate(graph, trial, suspects)

    def confirm(self, without: frozenset[str], with_them: frozenset[str]) -> None:
        changed = self._listed(with_them - without)
        plans = {f"before changing {changed}": self.plan(without), f"after changing {changed}": self.plan(with_them)}
        if not Sampler(self._sampler.prober, NamedPlans.of(plans), self._sampler.experiment).breaking_point([*plans]):
            raise TooFlaky(f"{changed} seemed to flip it, and reruns disagree")

    def _listed(self, units: Collection[str]) -> str:
        return some_of([unit for unit in self._prominent if unit in units], _NAMED)

    def _complaint(self, units: frozenset[str]) -> str:
        evidence = self._sampler.read(units).evidence
        return " ".join(raised.message for raised in evidence.exceptions) if evidence else ""
