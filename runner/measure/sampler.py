"""Running each point of an axis until it has enough runs. This is what connects every search to real probes."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, Protocol, Self, TypeVar

from packaging.version import Version

from repro.registry.model import Symptom
from repro.registry.verdict import Outcome, Reading, Transition, Verdict
from repro.runner.events import StepsLeft
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Probe, Prober
from repro.runner.planning import NotStored, Plan, Resolved
from repro.runner.search.confirm import locate
from repro.runner.search.line import Strategy

Point = TypeVar("Point", bound=Hashable)
_Result = TypeVar("_Result")
_Point = TypeVar("_Point", contravariant=True)


class Axis(Protocol[_Point]):
    """What a search moves along: releases, commits, mixes of two environments, or grafts."""

    def candidates(self, experiment: Experiment, point: _Point, /) -> Iterable[Probe]:
        """At least one way to run the experiment there, best first. The next is used only if one cannot tell."""

    def label(self, point: _Point, /) -> str: ...


@dataclass(frozen=True)
class NamedPlans:
    """An axis of environments that the caller plans."""

    plans: Callable[[str], Iterable[Plan]]
    prefix: str = ""

    @classmethod
    def of(cls, plans: Mapping[str, Plan]) -> Self:
        return cls(lambda name: [plans[name]])

    def candidates(self, experiment: Experiment, name: str) -> Iterator[Probe]:
        return (Probe(experiment, plan) for plan in self.plans(name))

    def label(self, name: str) -> str:
        return self.prefix + name


class Sampler(Generic[Point]):
    def __init__(self, prober: Prober, axis: Axis[Point], experiment: Experiment, reuse: bool = True) -> None:
        """Without `reuse`, every point is run, whatever is stored."""
        self.prober = prober
        self.axis = axis
        self.experiment = experiment
        self.readings: dict[Point, Reading] = {}
        self.learned: Symptom | None = None
        self.other_tests: Sequence[str] = ()
        """Those that failed beside the one that it asks about."""
        self.on_new_point: Callable[[], None] = lambda: None
        self._probes: dict[Point, Probe] = {}
        self._read = prober.read if reuse else prober.run

    @property
    def width(self) -> int:
        return self.prober.width(self.experiment)

    @property
    def seen(self) -> dict[Point, Sequence[Verdict]]:
        return {point: reading.verdicts for point, reading in self.readings.items()}

    @property
    def verdicts(self) -> dict[Point, Verdict]:
        # A copy, since another thread may be reading another point.
        return {point: reading.verdict for point, reading in self.readings.copy().items()}

    def probe(self, point: Point) -> Probe:
        """Of a point that has been read."""
        return self._probes[point]

    def plan(self, point: Point) -> Resolved:
        """Of a point that has run."""
        plan = self._probes[point].plan
        assert isinstance(plan, Resolved)
        return plan

    def fails(self, point: Point) -> bool:
        return any(verdict.outcome is self.experiment.failure for verdict in self.readings[point].verdicts)

    def sample(self, totals: Mapping[Point, int], steps_left: int = 0) -> None:
        """Runs those points until each has that many runs, stored ones included."""
        if steps_left:
            self.prober.observer(StepsLeft(steps_left))
        unread = [point for point in totals if point not in self.readings]
        for point, found in self._each(self._first_reading, unread):
            self._probes[point], self.readings[point] = found
            self.on_new_point()
        had = {point: len(self.readings[point].attempts) for point in totals}
        unsettled = [point for point in totals if had[point] and not self.readings[point].verdict.is_settled]
        reruns = [point for point in unsettled for _ in range(totals[point] - had[point])]
        for point, again in self._each(self._rerun, reruns):
            self.readings[point] = self._probes[point].experiment.judged(self.readings[point].attempts + again.attempts)

    def read(self, point: Point, runs: int = 1) -> Reading:
        self.sample({point: runs})
        return self.readings[point]

    def read_until_failure(self, point: Point, runs: int) -> Reading:
        """A pass may be luck, so a point that passes is run up to that many times."""
        reading = self.read(point)
        runs = 1 if reading.verdict.is_settled else runs
        while reading.outcome is Outcome.PASS and not self.fails(point) and len(reading.attempts) < runs:
            reading = self.read(point, len(reading.attempts) + 1)
        return reading

    def recall(self, point: Point, candidates: Iterable[Probe]) -> None:
        """Takes in the point's reading, if all that it takes is stored."""

        def stored(step: int, probe: Probe) -> Reading:
            if reading := self.prober.stored(probe):
                self.prober.place(probe, step)
                return reading
            raise NotStored

        with suppress(NotStored):
            self._probes[point], self.readings[point] = _first_that_tells(candidates, stored)

    def ask_about(self, tests: Sequence[str]) -> None:
        """From now on, only the first of those tests is judged."""
        self.experiment, self.other_tests = replace(self.experiment, test=tests[0]), tests[1:]
        self.readings.clear()

    def look_for(self, symptom: Symptom) -> None:
        """Starts again with that symptom. What has run is stored, so it is only judged again."""
        self.learned, self.experiment = symptom, replace(self.experiment, symptoms=(symptom,))
        self.readings.clear()

    def breaking_point(self: "Sampler[str]", points: Sequence[str], striding: bool = True) -> Transition | None:
        """The confirmed change into the bug that is nearest to the last point. None unless the ends differ so.

        Without `striding` it takes half the probes, and is likelier to find an earlier change where there are several.
        """

        def ends_differ() -> bool:
            return [self.readings[end].outcome for end in (points[0], points[-1])] == [Outcome.PASS, Outcome.BUG]

        self.sample({points[0]: 1, points[-1]: 1})
        strategy = Strategy(start=points[-1], width=self.width, striding=striding)
        transitions = locate(points, self, strategy) if ends_differ() else []
        # Reruns may have shown the bug at the first point too.
        return transitions[-1] if ends_differ() else None

    def _each(self, work: Callable[[Point], _Result], points: Sequence[Point]) -> Iterator[tuple[Point, _Result]]:
        if self.experiment.is_measured:  # Even planning the next point would disturb a timed run.
            return ((point, work(point)) for point in points)
        return self.prober.in_parallel(work, points, self.width)

    def _first_reading(self, point: Point) -> tuple[Probe, Reading]:
        def read(step: int, probe: Probe) -> Reading:
            reading = self._read(probe, self.axis.label(point))
            self.prober.place(probe, step)
            return reading

        return _first_that_tells(self.axis.candidates(self.experiment, point), read)

    def _rerun(self, point: Point) -> Reading:
        return self.prober.run(self._probes[point], f"{self.axis.label(point)} (again)")


def _first_that_tells(candidates: Iterable[Probe], read: Callable[[int, Probe], Reading]) -> tuple[Probe, Reading]:
    """Failing that, the last that ran, or else the first refusal."""
    refused, ran = [], []
    erring_rung = None
    for step, probe in enumerate(candidates):
        rung = probe.plan.rung
        # The ladder leads down only for want of a rung that runs.
        if rung and erring_rung and Version(rung) < Version(erring_rung):
            break
        reading = read(step, probe)
        if reading.evidence is None or (rung and reading.evidence.torch_is_unsuited):
            refused.append((probe, reading))
            continue
        ran.append((probe, reading))
        if reading.outcome in (Outcome.PASS, probe.experiment.failure):
            break
        # Each rung of the torch ladder is gigabytes, so only an error climbs, and only once.
        if rung and (len(ran) > 1 or reading.outcome is not Outcome.OTHER_ERROR):
            break
        erring_rung = rung
    return ran[-1] if ran else refused[0]
