"""Telling the user that a script which fails another way has probably shown its bug in other words."""

import shlex
from collections.abc import Mapping

from repro.registry.case import Case, Target
from repro.registry.published import published_records
from repro.registry.verdict import Outcome, Reading, reworded_pattern
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Prober


def rewording_advice(
    prober: Prober, target: Target, experiment: Experiment, readings: Mapping[str, Reading]
) -> str | None:
    """About the first reading to which it applies. Each is keyed by the words that name it in a sentence."""
    odd = {name: seen.evidence for name, seen in readings.items() if seen.outcome is Outcome.OTHER_ERROR}
    if not odd or not experiment.symptoms:
        return None
    published = published_records(target).attempts if isinstance(target, Case) else []
    attempts = [*published, *prober.stored_attempts(experiment)]
    measured = [attempt.evidence for attempt in attempts]
    for name, evidence in odd.items():
        if evidence and (pattern := reworded_pattern(evidence, measured, experiment.symptoms)):
            return (
                f"{name} is probably the same bug in other words: the exception has the same type, and comes from"
                f" where the symptom was measured. To count it, add: --match {shlex.quote(pattern)}"
            )
    return None
