"""Finding a release that shows the bug, and learning the symptom there if none was declared."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from repro.registry.case import Target
from repro.registry.errors import Inconclusive
from repro.registry.model.symptom import Symptom
from repro.registry.verdict import Outcome
from repro.registry.verdict.faults import containment_cause
from repro.registry.verdict.learn import learn_symptom
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Reading
from repro.runner.measure.sampler import ReleaseSampler

TRIES_AT_BAD = 3
"""A bug that shows only now and then deserves more than one chance."""


def first_failure(sampler: ReleaseSampler, order: Sequence[str], named: bool, width: int) -> str:
    """The first release in `order` with the bug, or with any failure if there is no symptom yet.

    `named` says that the user named it, and that it is the only one.
    """
    experiment = sampler.experiment
    wanted = Outcome.BUG if experiment.symptoms else Outcome.OTHER_ERROR

    def fails(version: str) -> bool:
        return any(verdict.outcome is wanted for verdict in sampler.seen[version])

    for position, version in enumerate(order):
        if version not in sampler.readings:
            # The first guess is usually right, and what ran beside it would be wasted.
            sampler.sample(
                dict.fromkeys(order[position : position + (width if position else 1)], 1), len(order) - position
            )
        while named and not fails(version) and sampler.verdicts[version].outcome is Outcome.PASS:
            if (runs := len(sampler.seen[version])) >= TRIES_AT_BAD:
                break
            sampler.sample({version: runs + 1}, 1)
        if fails(version):
            return version
    raise _never_failed(sampler, order, named)


def _never_failed(sampler: ReleaseSampler, order: Sequence[str], named: bool) -> Inconclusive:
    package = sampler.experiment.package
    verdicts = [sampler.verdicts[version] for version in order]
    odd = next((version for version in order if sampler.verdicts[version].outcome is not Outcome.PASS), None)
    remedy = "If it fails for you, another package may matter: hold your version of it with --with NAME==VERSION."
    if named and odd is None:
        return Inconclusive(
            f"The script does not fail at {package} {order[0]}: it passed {len(sampler.seen[order[0]])} runs.", remedy
        )
    if named:
        how = "fails another way" if verdicts[0].outcome is Outcome.OTHER_ERROR else "cannot be tested"
        return Inconclusive(f"The bug does not show at {package} {order[0]}, which {how}: {verdicts[0].detail}")
    passes = sum(verdict.outcome is Outcome.PASS for verdict in verdicts)
    example = f" {odd}, for one: {sampler.verdicts[odd].detail}" if odd else ""
    counts = f"{passes} pass and {len(order) - passes} cannot tell"
    return Inconclusive(f"The bug shows in none of the {len(order)} releases of {package}: {counts}.{example}", remedy)


def symptom_of(reading: Reading, experiment: Experiment, target: Target) -> Symptom:
    """Refuses a failure that our own containment caused, since every release would seem to have that bug."""
    pairs = zip(reading.attempts, reading.verdicts, strict=True)
    evidence, verdict = next((a.evidence, verdict) for a, verdict in pairs if verdict.outcome is Outcome.OTHER_ERROR)
    nearby: set[str] = set()
    for folder in (target.path.parent, Path.cwd(), Path.home()):
        with suppress(OSError):
            nearby.update(entry.name for entry in folder.iterdir())
    given = {target.path.name, *(path.partition("/")[0] for path in experiment.script.files)}
    if cause := containment_cause(evidence, os.environ.keys() - experiment.variables.keys(), nearby - given):
        raise Inconclusive(f"The script fails because of how repro runs it: {cause}. It said: {verdict.detail}")
    return learn_symptom(evidence, experiment.script.source)
