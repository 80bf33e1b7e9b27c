"""Comparing output. Runs are stored like any others, and a side is run again only while it seems to differ."""

import math
from collections.abc import Sequence

from repro.registry.errors import Inconclusive
from repro.registry.model import PYTHON_UNIT, Attempt, Contrast, Evidence, Measure, Symptom
from repro.registry.outputs import (
    DEFAULT_TOLERANCE,
    STDERR,
    STDOUT,
    Difference,
    NumberPlace,
    Printout,
    differences,
    steadiness_lost,
)
from repro.registry.util import shorten, some_of
from repro.registry.verdict import Outcome
from repro.runner.comparing.meter import Contender, Contrasted, Likeness, Meter, NotMeasured, passing_evidence
from repro.runner.measure import Prober
from repro.runner.probe.saved_files import MAX_SAVED_BYTES
from repro.runner.probe.supervisor import MAX_COMPARED_BYTES

_RUNS_TO_LEARN = 2
_RUNS_TO_REPORT = 4
_LIMITS = f"{MAX_COMPARED_BYTES >> 20} MiB of printed text and {MAX_SAVED_BYTES >> 20} MiB of files"


class OutputMeter(Meter):
    def __init__(self, prober: Prober, measure: Measure) -> None:
        super().__init__(prober, measure)
        self._tolerance = DEFAULT_TOLERANCE if measure.tolerance is None else measure.tolerance
        self._stream: str | None = None
        self._place: NumberPlace | None = None
        """Of the number that tells the two ends apart."""
        self._attempts: dict[str, list[Attempt]] = {}
        self._outputs: dict[tuple[str, int], Printout] = {}

    def sitting(self) -> str:
        return self._stream or ""

    def lacks(self, contender: Contender) -> str | None:
        unkept = set(self._output(contender, 1).too_large) - set(self._output(self.ends["good"], 1).too_large)
        is_an_end = contender.key in (end.key for end in self.ends.values())
        return f"{min(unkept)} is too large to compare" if unkept and not is_an_end else None

    def compare(self, baseline: Contender, other: Contender) -> Contrasted:
        found = self._differences(baseline, other, _RUNS_TO_REPORT)
        # Clocks and counters would seem to differ wherever all of one side's runs came before all of the other's.
        earlier, later = sorted((baseline, other), key=lambda side: self._attempts[side.key][-1].finished)
        if found and self._attempts[earlier.key][-1].finished < self._attempts[later.key][0].finished:
            self._output(earlier, self.runs(earlier) + 1)
            found = self._differences(baseline, other, _RUNS_TO_REPORT)
        numbers = (self.value(side) for side in (other, baseline))
        values, base = ([number] if number is not None and math.isfinite(number) else [] for number in numbers)
        contrast = Contrast(
            against=baseline.label,
            figure=self._place_in_words(),
            values=tuple(values),
            baseline=tuple(base),
            differences=tuple(map(str, found[:3])),
        )
        return Contrasted(bool(found), contrast, found)

    def has_changed(self, baseline: Contender, other: Contender, whole: Contrasted) -> bool:
        return bool(self._differences(baseline, other, _RUNS_TO_LEARN))

    def likeness(self, contender: Contender) -> Likeness:
        for runs in (1, _RUNS_TO_LEARN, _RUNS_TO_REPORT):
            for likeness, end in self.ends.items():
                if not self._differences(end, contender, runs):
                    return likeness
        return "neither"

    def value(self, contender: Contender) -> float | None:
        return self._place and self._output(contender, 1).number_at(self._place)

    def runs(self, contender: Contender) -> int:
        return len(self._attempts.get(contender.key, ()))

    def evidence(self, baseline: Contender, other: Contender, symptom: Symptom, bad: Contender | None) -> Evidence:
        if self._stream is None:
            self._choose_stream(baseline)
        if bad and not self.ends:
            self.ends = {"good": baseline, "bad": bad}
            self._find_place(self._differences(baseline, bad, _RUNS_TO_LEARN))
        self._output(other, 1)
        contrast = self.compare(baseline, other).contrast
        if bad and contrast.differences and self.compare(bad, other).differs:
            contrast = contrast.model_copy(update={"is_third": True})
        return self._attempts[other.key][-1].evidence.model_copy(update={"contrast": contrast})

    def _calibrate(self, good: Contender, bad: Contender, either_way: bool) -> Contrasted:
        self._choose_stream(good)
        self._find_place(self.compare(good, bad).differences)
        whole, outputs = self.compare(good, bad), [self._output(end, 1) for end in (good, bad)]
        sources = some_of([source for source, lines in outputs[0].texts.items() if lines] + list(outputs[0].arrays), 4)
        self.remarks = [
            f"Compared: {sources or self._stream}. Numbers count as equal within a relative {self._tolerance:g},"
            " and whole numbers only if they are the same."
        ]
        if varying := [
            f"`{shorten(text, 60)}`"
            for text in dict.fromkeys(
                outputs[0].varying() if whole.differs else [*outputs[0].varying(), *outputs[1].varying()]
            )
        ]:
            self.remarks.append(f"Times, and what varies between runs anyway, do not count in {some_of(varying, 3)}.")
        if unkept := sorted({name for output in outputs for name in output.too_large}):
            self.remarks.append(f"Not compared, since only {_LIMITS} are kept: {some_of(unkept, 3)}.")
        if whole.differs:
            return whole
        if all(output.is_empty for output in outputs):
            remedy = "Print the result, or save it in the working folder as .npy, .safetensors or JSON."
            raise Inconclusive(" ".join(["The script leaves nothing to compare.", *self.remarks[1:]]), remedy)
        raise Inconclusive(
            " ".join(
                [f"The two ends do not differ: {good.label} and {bad.label} give the same output.", *self.remarks]
            ),
            "If the difference is a warning, use --prints. If it is small, seed the script or lower --tolerance.",
        )

    def _symptom(self, whole: Contrasted) -> Symptom:
        return Symptom(measure="output", tolerance=self.measure.tolerance)

    def _choose_stream(self, good: Contender) -> None:
        """Warnings come and go with releases, so standard error counts only where there is nothing else."""
        self._stream = STDOUT
        if (output := self._output(good, _RUNS_TO_LEARN)).is_empty and not output.too_large:
            self._stream = STDERR
            self._outputs.clear()
            if self._output(good, 1).is_empty:
                self._stream = STDOUT
                self._outputs.clear()

    def _find_place(self, found: Sequence[Difference]) -> None:
        self._place = next((difference.place for difference in found if difference.place), None)

    def _place_in_words(self) -> str:
        if (place := self._place) is None:
            return ""
        label = next((word for word in reversed(place.words[: place.position]) if word[0].isalpha()), None)
        return label or f"a number in {place.source}"

    def _differences(self, baseline: Contender, other: Contender, runs: int) -> list[Difference]:
        for least in range(1, runs + 1):
            old, new = self._output(baseline, least), self._output(other, least)
            if not (found := differences(old, new, self._tolerance) or steadiness_lost(old, new, self._tolerance)):
                break
        return found

    def _output(self, contender: Contender, least: int) -> Printout:
        """Of all its runs, after making sure of at least that many."""
        if contender.key not in self._attempts:
            reading = self.prober.read(contender.probe, contender.label)
            passing_evidence(contender, reading)
            passed = (attempt for attempt, verdict in reading.runs if verdict.outcome is Outcome.PASS)
            self._attempts[contender.key] = sorted(passed, key=lambda attempt: attempt.finished)
        attempts = self._attempts[contender.key]
        while len(attempts) < least:
            reading = self.prober.run(contender.probe, f"{contender.label} (again)")
            passing_evidence(contender, reading)
            attempts.append(reading.attempts[0])
        if (key := (contender.key, len(attempts))) not in self._outputs:
            results = [attempt.evidence.results for attempt in attempts if attempt.evidence.results]
            if not results:
                raise NotMeasured(contender, "its output was not kept", attempts[-1].evidence)
            environment = contender.plan.environment
            self._outputs[key] = Printout(
                results, environment.packages | {PYTHON_UNIT: environment.python}, self._stream or STDOUT
            )
        return self._outputs[key]
