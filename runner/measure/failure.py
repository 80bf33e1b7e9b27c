"""The step with which every search begins: see the script fail, and learn the symptom if none was declared."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from repro.registry.case import Target
from repro.registry.errors import Inconclusive
from repro.registry.verdict import Outcome, Verdict, containment_cause, learn_symptom, learned_in_words
from repro.runner.events import Remark
from repro.runner.experiment import Experiment
from repro.runner.measure.sampler import Sampler

TRIES_AT_BAD = 3
"""A bug that shows only now and then deserves more than one chance."""


def first_failure(sampler: Sampler[str], order: Sequence[str], target: Target, tries: int = 1) -> str | None:
    """The first point in `order` that fails. If none does, each gets `tries` runs. It may set `sampler.learned`."""
    for runs, (position, point) in product(sorted({1, tries}), enumerate(order)):
        if point not in sampler.readings:
            # The first guess is usually right, and what ran beside it would be wasted.
            batch = order[position : position + (sampler.width if position else 1)]
            sampler.sample(dict.fromkeys(batch, 1), len(order) - position)
        sampler.read_until_failure(point, runs)
        if sampler.fails(point):
            if not sampler.experiment.symptoms:
                _learn_at(point, sampler, target)
            return point
    return None


def how_it_ended(verdict: Verdict) -> str:
    """The end of a sentence about a point that did not pass."""
    how = {Outcome.BUG: "has the same failure", Outcome.OTHER_ERROR: "fails another way"}
    return f"{how.get(verdict.outcome, 'cannot be tested')}: {verdict.detail}"


def _learn_at(point: str, sampler: Sampler[str], target: Target) -> None:
    experiment = sampler.experiment
    attempt, verdict = next(run for run in sampler.readings[point].runs if run[1].outcome is Outcome.OTHER_ERROR)
    # Every release would seem to have a bug that our own containment caused.
    withheld = os.environ.keys() - experiment.variables.keys()
    if cause := containment_cause(attempt.evidence, withheld, _withheld_files(experiment, target)):
        raise Inconclusive(f"The script fails because of how repro runs it: {cause}. It said: {verdict.detail}")
    symptom = learn_symptom(attempt.evidence, experiment.script.source)
    if not symptom.shown_by(attempt.evidence):
        raise Inconclusive(f"No symptom could be learned from this failure: {verdict.detail}", "Give one with --match.")
    sampler.prober.observer(Remark(f"Learned at {sampler.axis.label(point)}: the bug is {learned_in_words(symptom)}"))
    sampler.look_for(symptom)
    sampler.read(point)


def _withheld_files(experiment: Experiment, target: Target) -> set[str]:
    nearby: set[str] = set()
    for folder in (target.path.parent, Path.cwd(), Path.home()):
        with suppress(OSError):
            nearby.update(entry.name for entry in folder.iterdir())
    return nearby - {target.path.name, *(path.partition("/")[0] for path in experiment.script.files)}
