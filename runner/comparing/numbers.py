"""Comparing time or memory. Every comparison that is reported runs both of its sides anew, in turns."""

import math
import uuid
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Literal

from repro.registry.errors import Inconclusive
from repro.registry.model import DEFAULT_FACTOR, Contrast, Evidence, Measure, Symptom
from repro.registry.verdict import Ratio, times
from repro.runner.comparing.figures import Figure, figures_for
from repro.runner.comparing.meter import Contender, Contrasted, Likeness, Meter, NotMeasured, passing_evidence
from repro.runner.events import Remark
from repro.runner.measure import Prober
from repro.runner.search.alternating import SAMPLED_TOLERANCE, alternate, smallest_step

_LEAST_NOISE, _MOST_NOISE = 1.05, 2.0


class NumberMeter(Meter):
    def __init__(self, prober: Prober, measure: Measure) -> None:
        super().__init__(prober, measure)
        self.figure: Figure | None = None
        self._factor = 1 + (measure.tolerance or SAMPLED_TOLERANCE)
        self._beyond_noise = _MOST_NOISE
        """A ratio that single runs do not show by chance. Where only such ratios matter, one run places a release."""
        self._more_is_worse = True
        self._samples: defaultdict[str, list[Evidence]] = defaultdict(list)
        self._likenesses: dict[str, Likeness] = {}
        self._sitting = uuid.uuid4().hex

    def sitting(self) -> str:
        return self._sitting

    def lacks(self, contender: Contender) -> str | None:
        run = self.prober.latest(contender.probe)
        return (
            f"{self.figure.name} is missing from a run" if self.figure and run and not self.figure.read(run) else None
        )

    def compare(self, baseline: Contender, other: Contender) -> Contrasted:
        level = min(self._factor, self._factor**2 / self._beyond_noise)
        if level > 1 and _apart(self._glance(baseline, other)) < level:
            return Contrasted(False, Contrast(against=baseline.label))
        return self._tested(baseline, other)

    def has_changed(self, baseline: Contender, other: Contender, whole: Contrasted) -> bool:
        assert whole.ratio is not None
        halfway = math.sqrt(whole.ratio.estimate)
        if _apart(halfway) >= self._beyond_noise:
            glance = self._glance(baseline, other) / halfway
            if _apart(glance) >= self._beyond_noise:
                return (glance > 1) == (halfway > 1)
        found = self._told(other, self._contrasted(baseline, other, lambda ratio: ratio.reaches(halfway)))
        assert found.ratio is not None
        return (found.ratio.estimate >= halfway) == (halfway >= 1)

    def kind_of(self, before: Contender, at: Contender, step: Contrasted) -> Literal["broke", "fixed"]:
        return "broke" if self._is_worse(step) else "fixed"

    def likeness(self, contender: Contender) -> Likeness:
        def is_like(end: Likeness) -> bool:
            found = self.compare(self.ends[end], contender)
            return found.differs is False or (bool(found.differs) and self._is_worse(found) == (end == "bad"))

        if contender.key not in self._likenesses:
            self._likenesses[contender.key] = "good" if is_like("good") else "bad" if is_like("bad") else "neither"
        return self._likenesses[contender.key]

    def value(self, contender: Contender) -> float | None:
        values = [value for run in self._samples[contender.key] if self.figure and (value := self.figure.read(run))]
        return median(values) if values else None

    def runs(self, contender: Contender) -> int:
        return len(self._samples[contender.key])

    def evidence(self, baseline: Contender, other: Contender, symptom: Symptom, bad: Contender | None) -> Evidence:
        if self.figure is None:
            self.figure = figures_for(self.measure, [self._warm(baseline)])[0]
        found = self._contrasted(baseline, other, lambda ratio: ratio.reaches(symptom.factor or DEFAULT_FACTOR))
        return self._samples[other.key][-1].model_copy(update={"contrast": found.contrast})

    def _calibrate(self, good: Contender, bad: Contender, either_way: bool) -> Contrasted:
        firsts = [self._warm(good), self._warm(bad)]
        tried = []
        for figure in figures_for(self.measure, firsts):
            self.figure = figure
            tried.append(whole := self._tested(good, bad))
            assert whole.ratio is not None
            # A figure that the user chose may be a rate.
            if whole.differs and (whole.ratio.estimate > 1 or self.measure.figure or either_way):
                self._more_is_worse = whole.ratio.estimate > 1 or either_way
                self.ends = self.ends if self._is_worse(whole) else {"good": bad, "bad": good}
                self._likenesses = {end.key: likeness for likeness, end in self.ends.items()}
                spread = max(max(side) / min(side) for side in (whole.contrast.values, whole.contrast.baseline))
                self._beyond_noise = min(_MOST_NOISE, max(_LEAST_NOISE, spread**2))
                self._factor = smallest_step(whole.ratio, self.measure.tolerance)
                self.remarks = [f"Compared: {figure.name}. Steps below {times(self._factor)} were not sought."]
                return whole
        raise _not_worse(good, bad, tried)

    def _symptom(self, whole: Contrasted) -> Symptom:
        assert whole.ratio is not None
        ratio = whole.ratio if self._is_worse(whole) else whole.ratio.inverse
        return Symptom(measure=self.measure.kind, figure=self.measure.figure, factor=math.sqrt(ratio.estimate))

    def _is_worse(self, found: Contrasted) -> bool:
        assert found.ratio is not None
        return (found.ratio.estimate > 1) == self._more_is_worse

    def _glance(self, baseline: Contender, other: Contender) -> float:
        """A ratio from the runs so far. It only chooses where to look, so no step is reported on it."""
        assert self.figure is not None
        for contender in (baseline, other):
            if not self._samples[contender.key]:
                # A figure that the script takes itself has seldom any part of the first run's compiling in it.
                first = self._warm(contender)
                self._sample(contender, first if self.figure.is_printed else None)
        return (self.value(other) or 1) / (self.value(baseline) or 1)

    def _tested(self, baseline: Contender, other: Contender) -> Contrasted:
        return self._told(other, self._contrasted(baseline, other, lambda ratio: ratio.differs(self._factor)))

    def _warm(self, contender: Contender) -> Evidence:
        """Its latest run. The first compiles bytecode and reads files from the disk, so it is no sample."""
        return self.prober.latest(contender.probe) or self._run(contender)

    def _sample(self, contender: Contender, evidence: Evidence | None = None) -> float:
        assert self.figure is not None
        evidence = evidence or self._run(contender)
        if (value := self.figure.read(evidence)) is None:
            raise NotMeasured(contender, f"{self.figure.name} is missing from a run", evidence)
        self._samples[contender.key].append(evidence)
        return value

    def _contrasted(self, baseline: Contender, other: Contender, tell: Callable[[Ratio], bool | None]) -> Contrasted:
        figure = self.figure
        assert figure is not None
        cost = max(self._warm(other).seconds, 0.01) / max(self._warm(baseline).seconds, 0.01)
        sampled = alternate(partial(self._sample, baseline), partial(self._sample, other), tell, cost)
        contrast = Contrast(
            against=baseline.label,
            figure=figure.name,
            unit=figure.unit,
            values=sampled.values,
            baseline=sampled.baseline,
        )
        return Contrasted(sampled.verdict, contrast)

    def _run(self, contender: Contender) -> Evidence:
        return passing_evidence(contender, self.prober.run(contender.probe, contender.label, quiet=True))

    def _told(self, other: Contender, found: Contrasted) -> Contrasted:
        self.prober.observer(
            Remark(f"  {other.label} against {found.contrast.against}: {found.ratio}, {found.runs_in_words}")
        )
        return found


def _apart(ratio: float) -> float:
    return max(ratio, 1 / ratio)


def _not_worse(good: Contender, bad: Contender, tried: list[Contrasted]) -> Inconclusive:
    ratios = ", and ".join(f"{found.contrast.figure} is {found.ratio}" for found in tried)
    seen = f"At {bad.label}, {ratios} that at {good.label}."
    if any(found.differs for found in tried):
        return Inconclusive(f"The bad side does better than the good one. {seen}", "Swap --good and --bad.")
    if any(found.differs is None for found in tried):
        remedy = "Use a quieter machine, or have the script measure the part that matters and name it with --figure."
        return Inconclusive(f"The runs vary too much to tell whether the two ends differ. {seen}", remedy)
    return Inconclusive(
        f"The two ends do not differ. {seen}",
        "Have the script do more of the work that matters, or seek a smaller step with --tolerance.",
    )
