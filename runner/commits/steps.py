"""The commits at which output, time or memory changes, with every other package held still."""

from dataclasses import replace

from repro.registry.commit_boundary import short
from repro.registry.verdict import Reading
from repro.runner.commits.axis import CommitAxis
from repro.runner.comparing import Comparisons, Contender, Contrasted, Meter, contender_at, required_at
from repro.runner.experiment import Experiment
from repro.runner.measure import Sampler
from repro.runner.search.graph import CommitTransition, GraphSearch
from repro.runner.search.levels import Span, StepSearch


class CommitSteps:
    def __init__(self, meter: Meter, axis: CommitAxis, experiment: Experiment) -> None:
        self.readings: dict[str, Reading] = {}
        self._meter = meter
        self._axis = axis
        self._experiment = experiment
        self._plain = Sampler(meter.prober, axis, meter.plain(experiment))
        self._within: dict[tuple[str, str], CommitTransition] = {}
        self._known: dict[tuple[str, str], Contrasted] = {}

    def differ(self, one: str, other: str) -> bool:
        if not (contender_at(self._plain, one) and contender_at(self._plain, other)):
            return False
        self._known[one, other] = self._compare(one, other)
        return bool(self._known[one, other].differs)

    def between(self, older: str, newer: str, found: Comparisons, notes: list[str]) -> list[CommitTransition]:
        """It adds their contrasts to `found`."""
        if not (contender_at(self._plain, older) and contender_at(self._plain, newer)):
            notes.append(f"Not searched: {short(older)} to {short(newer)}, since the script does not pass at both.")
            return []
        steps = StepSearch(self._compare, self._narrow)
        steps.between(older, newer, self._known.get((older, newer)))
        found.unplaced = [*found.unplaced, *map(_shortened, steps.unplaced)]
        found.undecided = [*found.undecided, *map(_shortened, steps.undecided)]
        changes = []
        for step in steps.found:
            change = self._within[step.first, step.last]
            before, at = change.transition.sides
            contrasted = step.comparison if (before, at) == (step.first, step.last) else self._compare(before, at)
            if not contrasted.differs:
                notes.append(f"It changes between {short(step.first)} and {short(step.last)}, at no one commit.")
                continue
            found.steps[at] = contrasted
            kind = self._meter.kind_of(self._at(before), self._at(at), contrasted)
            changes.append(replace(change, transition=replace(change.transition, kind=kind)))
        return changes

    def _at(self, commit: str) -> Contender:
        return required_at(self._plain, commit)

    def _compare(self, first: str, last: str) -> Contrasted:
        return self._meter.compare(self._at(first), self._at(last))

    def _narrow(self, first: str, last: str, whole: Contrasted) -> tuple[str, str] | None:
        """The two sides are on the line of first parents, since a side branch lacks that line's other steps."""
        repository, is_fix = (
            self._axis.repository,
            self._meter.kind_of(self._at(first), self._at(last), whole) == "fixed",
        )
        telling = self._meter.against(self._experiment, self._at(last if is_fix else first), whole)
        sampler = Sampler(self._meter.prober, self._axis, telling)
        sampler.sample({first: 1, last: 1})
        are_told = all(reading.outcome.decisive for reading in sampler.readings.values())
        changes = GraphSearch(repository, sampler).locate(first, last) if are_told else []
        self.readings |= sampler.readings
        if not changes:
            return None
        change = changes[0]
        before, at = change.transition.sides
        sides = (repository.parents(change.merges[-1])[0], change.merges[-1]) if change.merges else (before, at)
        goes_on = all(contender_at(self._plain, side) for side in sides) and repository.is_ancestor(sides[1], last)
        sides = sides if goes_on and sides not in self._within else (first, last)
        self._within[sides] = change
        return sides


def _shortened(stretch: Span[str, Contrasted]) -> Span[str, Contrasted]:
    return replace(stretch, first=short(stretch.first), last=short(stretch.last))
