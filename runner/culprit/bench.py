"""Runs of one experiment in named environments, in the shape that the search and its confirmation take."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from repro.registry.errors import Inconclusive
from repro.registry.model.evidence import Environment
from repro.registry.verdict import Outcome, Verdict
from repro.registry.verdict.outcome import tally
from repro.registry.verdict.transitions import Transition
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Reading
from repro.runner.planning.plan import Plan
from repro.runner.search.confirm import disagreements, locate, passes_needed
from repro.runner.search.line import Strategy
from repro.runner.session import Session


class Bench:
    def __init__(
        self, session: Session, experiment: Experiment, plans: Callable[[str], Iterable[Plan]], label: str
    ) -> None:
        """`label` has a `{}` for the name."""
        self.readings: dict[str, Reading] = {}
        self._prober = session.prober
        self._experiment = experiment
        self._plans = plans
        self._label = label

    @property
    def seen(self) -> dict[str, Sequence[Verdict]]:
        return {name: reading.verdicts for name, reading in self.readings.items()}

    def sample(self, totals: Mapping[str, int], steps_left: int = 0) -> None:
        width = self._prober.width(self._experiment)
        self.readings.update(self._prober.each(width, self._first, [n for n in totals if n not in self.readings]))
        reruns = [name for name, total in totals.items() for _ in range(total - len(self.readings[name].verdicts))]
        for name, more in self._prober.each(width, self._again, reruns):
            had = self.readings[name]
            self.readings[name] = Reading(had.plan, had.attempts + more.attempts, had.verdicts + more.verdicts)

    def breaking_point(self, names: Sequence[str]) -> Transition | None:
        """The confirmed change into the bug that is nearest to the last name. None unless the ends differ so."""
        self.sample(dict.fromkeys([names[0], names[-1]], 1))
        if not self._ends_differ(names):
            return None
        located = locate(names, self, Strategy(start=names[-1], width=self._prober.width(self._experiment)))
        if located.gave_up:
            raise Inconclusive(
                f"The bug is flaky: {located.gave_up}.", "Make the script repeat its check until it fails."
            )
        return located.transitions[-1] if self._ends_differ(names) else None

    def passes_to_trust(self, failing: str) -> int:
        """How many passes in a row show that an environment is free of the bug seen in `failing`."""
        runs = self.seen[failing]
        return passes_needed(tally(runs)[Outcome.BUG], len(runs)) if disagreements({failing: runs}) else 1

    def shows_bug(self, name: str, runs: int) -> bool | None:
        """None if it cannot tell."""
        for total in range(1, runs + 1):
            self.sample({name: total})
            if self.readings[name].verdict.outcome is not Outcome.PASS:
                break
        outcome = self.readings[name].verdict.outcome
        return outcome is Outcome.BUG if outcome.decisive else None

    def _ends_differ(self, names: Sequence[str]) -> bool:
        return [self.readings[name].verdict.outcome for name in (names[0], names[-1])] == [Outcome.PASS, Outcome.BUG]

    def _first(self, name: str) -> Reading:
        """Of the first plan that can tell, else of the first."""
        readings = []
        for plan in self._plans(name):
            readings.append(self._prober.read(self._experiment, plan, self._labelled(name)))
            if readings[-1].verdict.outcome.decisive:
                return readings[-1]
        return readings[0]

    def _again(self, name: str) -> Reading:
        return self._prober.probe(self._experiment, self.readings[name].plan, f"{self._labelled(name)} (again)")

    def _labelled(self, name: str) -> str:
        return f"{self._experiment.name}: {self._label.format(name)}"


def with_environment_of(plan: Plan, environment: Environment) -> Plan:
    return plan.model_copy(update={"environment": environment, "rung": None})
