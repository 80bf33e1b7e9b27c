"""A script's results, judged release by release. Nothing is inferred, so no list of releases is needed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from repro.registry.model import Attempt, Device, Placement, Question, Symptom
from repro.registry.records import Records
from repro.registry.verdict import Reading, still_counting
from repro.registry.verdict.forks import vouched_for


class Series(NamedTuple):
    """One question, asked of the releases of a package on one kind of device."""

    code: str
    arguments: tuple[str, ...]
    recipe: str
    package: str
    device: Device

    @classmethod
    def asking(cls, question: Question, device: Device) -> Self:
        return cls(question.code, question.arguments, question.recipe, question.package or "", device)


class Readings:
    """Each series is judged once, when it is first asked for."""

    def __init__(self, records: Records, symptoms: Sequence[Symptom]) -> None:
        self._symptoms = symptoms
        self._placed: dict[Series, dict[str, list[Placement]]] = {}
        for placed in records.placements:
            series = Series(placed.code, placed.arguments, placed.recipe, placed.package, placed.host.device)
            self._placed.setdefault(series, {}).setdefault(placed.release, []).append(placed)
        self._attempts: dict[str, list[Attempt]] = defaultdict(list)
        for attempt in records.attempts:
            self._attempts[attempt.run.digest].append(attempt)
        self._steps: dict[Series, dict[str, list[Reading]]] = {}

    @property
    def series(self) -> list[Series]:
        return list(self._placed)

    def steps(self, series: Series) -> dict[str, list[Reading]]:
        """For each release, a reading for each step of the torch ladder that was tried, lowest first."""
        if series not in self._steps:
            placed = self._placed.get(series, {})
            self._steps[series] = {release: list(self._judged(there)) for release, there in placed.items()}
        return self._steps[series]

    def measured(self, series: Series) -> dict[str, Reading]:
        """The reading that stands for each release."""
        steps = self.steps(series)
        return vouched_for({release: found for release in steps if (found := _standing(steps[release]))})

    def _judged(self, placements: Sequence[Placement]) -> Iterator[Reading]:
        for step in sorted({placement.step for placement in placements}):
            here = [placement for placement in placements if placement.step == step]
            runs = sorted({placement.run for placement in here if placement.run})
            known = [attempt for run in runs for attempt in self._attempts.get(run, ())]
            if counting := still_counting(known, symptoms=self._symptoms):
                reading = Reading.judged(counting, self._symptoms, here[0].package)
                yield replace(reading, reported_only=True) if here[0].is_reported else reading
            elif refusal := next((placement.refusal for placement in here if placement.refusal), None):
                yield Reading.refused(refusal)


def _standing(steps: Sequence[Reading]) -> Reading | None:
    """The lowest step of the ladder that could tell; failing that, the last that ran."""
    best = None
    for reading in steps:
        if reading.outcome.decisive:
            return replace(reading, reported_only=False) if best else reading
        if best is None or (reading.attempts and not reading.reported_only):
            best = reading
    return best
