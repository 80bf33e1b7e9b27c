"""What the comparisons of output, time and memory have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Literal

from repro.registry.case import Target
from repro.registry.errors import Inconclusive
from repro.registry.model import Contrast, Ending, Evidence, Measure, Symptom
from repro.registry.outputs import Difference
from repro.registry.verdict import Outcome, Ratio, Reading, ratio_of, value_in_words
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe, Prober, Sampler, our_doing
from repro.runner.planning import Resolved

Likeness = Literal["good", "bad", "neither"]
_MORE_TIME = "Raise --timeout, or have the script do less."


@dataclass(frozen=True)
class Contender:
    """One side of a comparison: a script in an environment in which it passes."""

    label: str
    experiment: Experiment
    plan: Resolved

    @property
    def probe(self) -> Probe:
        return Probe(self.experiment, self.plan)

    @property
    def key(self) -> str:
        return f"{self.experiment.script.digest} {self.plan.environment.digest}"


@dataclass(frozen=True)
class Contrasted:
    differs: bool | None
    """None where it was too noisy to tell."""
    contrast: Contrast
    differences: Sequence[Difference] = ()
    """For output."""

    @property
    def ratio(self) -> Ratio | None:
        """For time and memory."""
        return ratio_of(self.contrast.values, self.contrast.baseline)

    @property
    def runs_in_words(self) -> str:
        own, others = len(self.contrast.values), len(self.contrast.baseline)
        return f"in {own} runs of each" if own == others else f"in {own} and {others} runs"

    def in_words(self, label: str) -> str:
        contrast = self.contrast
        if self.ratio is None:
            return f"The output at {label} differs from that of {contrast.against}: {contrast.differences[0]}."
        new, old = (value_in_words(median(values), contrast.unit) for values in (contrast.values, contrast.baseline))
        apart = f"{self.ratio} as much" if self.ratio.estimate >= 1 else f"{self.ratio.inverse} less"
        return f"At {label} it is {new}, and with {contrast.against} {old}: {apart}, {self.runs_in_words}."

    def inverse(self, against: str) -> "Contrasted":
        """The same runs, with the other side as the baseline."""
        found = [Difference(one.source, one.new, one.old, one.place) for one in self.differences]
        sides = {"against": against, "values": self.contrast.baseline, "baseline": self.contrast.values}
        words = {"differences": tuple(map(str, found[: len(self.contrast.differences)]))}
        return Contrasted(self.differs, self.contrast.model_copy(update=sides | words), found)


class NotMeasured(Inconclusive):
    def __init__(self, contender: Contender, why: str, evidence: Evidence) -> None:
        remedy = _MORE_TIME if evidence.ending is Ending.TIMEOUT else None
        super().__init__(f"{contender.label} cannot be measured: {why}", remedy)
        self.contender, self.why, self.evidence = contender, why, evidence


class Meter(ABC):
    """It lasts for one search, and `calibrate` comes first."""

    def __init__(self, prober: Prober, measure: Measure) -> None:
        self.prober = prober
        self.measure = measure
        self.remarks: list[str] = []
        """Sentences on what is compared, and how closely."""
        self.ends: dict[Likeness, Contender] = {}

    def plain(self, experiment: Experiment) -> Experiment:
        """For single runs, which are compared with nothing yet."""
        return replace(experiment, symptoms=(), baseline=None, measure=self.measure.kind)

    def calibrate(self, good: Contender, bad: Contender, either_way: bool = False) -> Contrasted:
        """Settles what to compare. Raises Inconclusive unless the two differ.

        With `either_way`, whichever takes more time or memory is the bad one.
        """
        self.ends = {"good": good, "bad": bad}
        return self._calibrate(good, bad, either_way)

    def against(self, experiment: Experiment, baseline: Contender, whole: Contrasted) -> Experiment:
        """For the searches of failures: its bug is to differ from `baseline` as the other side of `whole` does."""
        symptom = self._symptom(whole)
        return replace(experiment, symptoms=(symptom,), baseline=Against(self, baseline, symptom), measure=None)

    def kind_of(self, before: Contender, at: Contender, step: Contrasted) -> Literal["broke", "fixed", "changed"]:
        was, becomes = self.likeness(before), self.likeness(at)
        return "broke" if becomes == "bad" != was else "fixed" if (was, becomes) == ("bad", "good") else "changed"

    def sitting(self) -> str:
        """What else a stored comparison rests on."""
        return ""

    def lacks(self, contender: Contender) -> str | None:
        """Why it cannot be compared, although it has passed."""
        return None

    @abstractmethod
    def compare(self, baseline: Contender, other: Contender) -> Contrasted:
        """Thoroughly enough to report."""

    @abstractmethod
    def has_changed(self, baseline: Contender, other: Contender, whole: Contrasted) -> bool:
        """A quick look, for a point between the two sides of `whole`."""

    @abstractmethod
    def likeness(self, contender: Contender) -> Likeness: ...

    @abstractmethod
    def value(self, contender: Contender) -> float | None:
        """The number to draw, from the runs so far."""

    @abstractmethod
    def runs(self, contender: Contender) -> int: ...

    @abstractmethod
    def evidence(self, baseline: Contender, other: Contender, symptom: Symptom, bad: Contender | None) -> Evidence:
        """Of a run of `other`, with the contrast by which that symptom is judged."""

    @abstractmethod
    def _calibrate(self, good: Contender, bad: Contender, either_way: bool) -> Contrasted: ...

    @abstractmethod
    def _symptom(self, whole: Contrasted) -> Symptom: ...


def passing_evidence(contender: Contender, reading: Reading) -> Evidence:
    """Of a single run. Raises NotMeasured unless it passed."""
    assert reading.evidence is not None
    if reading.outcome is not Outcome.PASS:
        raise NotMeasured(contender, reading.verdict.detail, reading.evidence)
    return reading.evidence


@dataclass(frozen=True)
class Against:
    """A `Baseline`, as an experiment takes it."""

    meter: Meter
    good: Contender
    symptom: Symptom
    bad: Contender | None = None
    """If set, any other output that differs is a third."""

    @property
    def key(self) -> str:
        return f"{self.good.key} {self.meter.sitting()}"

    def compare(self, experiment: Experiment, plan: Resolved, label: str) -> Evidence:
        other = Contender(label, self.meter.plain(experiment), plan)
        try:
            evidence = self.meter.evidence(self.good, other, self.symptom, self.bad)
        except NotMeasured as failure:
            if failure.contender is not other:
                raise
            evidence = failure.evidence.with_facts(uncompared=failure.why)
        return evidence.model_copy(update={"results": None})


def contender_at(sampler: Sampler[str], point: str) -> Contender | None:
    """None where the script does not pass."""
    if sampler.read(point).outcome is not Outcome.PASS:
        return None
    return Contender(sampler.axis.label(point), sampler.probe(point).experiment, sampler.plan(point))


def required_at(sampler: Sampler[str], point: str, target: Target | None = None) -> Contender:
    if contender := contender_at(sampler, point):
        return contender
    reading, remedy = sampler.readings[point], "To search for a failure, leave --measure out."
    if reading.evidence and reading.evidence.ending is Ending.TIMEOUT:
        remedy = _MORE_TIME
    elif target and reading.evidence and (cause := our_doing(reading.evidence, sampler.experiment, target)):
        remedy = f"It fails because of how repro runs it: {cause}."
    elif reading.outcome is Outcome.UNAVAILABLE:
        remedy = "Choose another --good or --bad."
    label = sampler.axis.label(point)
    raise Inconclusive(
        f"The script must pass to be measured, and at {label} it does not: {reading.verdict.detail}", remedy
    )
