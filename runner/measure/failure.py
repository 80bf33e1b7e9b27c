"""The step with which every search begins: see the script fail, and learn the symptom if none was declared."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from repro.registry.case import Case, Target
from repro.registry.errors import Inconclusive
from repro.registry.model import SCRIPT_FOLDER, Attempt, Evidence, Script, errors_of, ignored_errors
from repro.registry.util import absolute, shorten
from repro.registry.verdict import (
    Outcome,
    Reading,
    Verdict,
    containment_cause,
    does_not_compile,
    judge,
    learn_symptom,
    learned_in_words,
    missing_file,
)
from repro.runner.events import Remark
from repro.runner.experiment import Experiment
from repro.runner.measure.missing import absent_input, module_elsewhere
from repro.runner.measure.rewording import rewording_advice
from repro.runner.measure.sampler import Sampler
from repro.runner.probe.hub import users_hub
from repro.runner.projects import CommandTarget, mistake_in, swallowed_error
from repro.runner.showing import where_it_fails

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
        _refuse_invalid_python(sampler.experiment.script, sampler.readings[point], target)
        _refuse_missing_file(sampler.readings[point], sampler.experiment, target)
        _refuse_undefined_name(sampler.readings[point], target)
        _refuse_mistaken_command(sampler.readings[point], target)
        if sampler.fails(point):
            _choose_a_test(point, sampler, target)
            if not sampler.experiment.symptoms:
                _learn_at(point, sampler, target)
            return point
    return None


def how_it_ended(verdict: Verdict) -> str:
    """The end of a sentence about a point that did not pass."""
    how = {Outcome.BUG: "has the same failure", Outcome.OTHER_ERROR: "fails another way"}
    return f"{how.get(verdict.outcome, 'cannot be tested')}: {verdict.detail}"


def ignored_error_note(readings: Iterable[Reading]) -> str:
    """Sentences to append where a user may have taken a traceback in a passing run for a failure. Otherwise empty."""
    passes = (attempt for seen in readings for attempt, verdict in seen.runs if verdict.outcome is Outcome.PASS)
    error = next((error for attempt in passes for error in ignored_errors(attempt.evidence.output)), None)
    if error is None:
        return ""
    return (
        f" Python printed and ignored an error: `{shorten(str(error).splitlines()[0], 200)}`."
        " That does not count as a failure, since the script exits with status 0."
        " To search for it, give its words to --prints."
    )


def advice_on_other_errors(sampler: Sampler[str], target: Target) -> str | None:
    """What to do about the points that fail another way, if their errors suggest anything."""
    odd = {point: seen for point, seen in sampler.readings.items() if seen.outcome is Outcome.OTHER_ERROR}
    for point, reading in odd.items():
        if reading.evidence and (cause := our_doing(reading.evidence, sampler.experiment, target)):
            return f"At {sampler.axis.label(point)}, the script fails because of how repro runs it: {cause}."
    if isinstance(target, CommandTarget) and all(seen.outcome is Outcome.PASS for seen in sampler.readings.values()):
        notes = (swallowed_error(seen.evidence) for seen in sampler.readings.values() if seen.evidence)
        return next(filter(None, notes), None)
    named = {f"The error at {sampler.axis.label(point)}": reading for point, reading in odd.items()}
    return rewording_advice(sampler.prober, target, sampler.experiment, named)


def _refuse_invalid_python(script: Script, reading: Reading, target: Target) -> None:
    """Where the script or a module beside it does not compile, no release can be to blame."""
    evidence = reading.evidence
    if not (evidence and evidence.exceptions and "SyntaxError" in evidence.exceptions[0].types):
        return
    blamed = re.findall(rf'(?m)^  File "{SCRIPT_FOLDER}(.*)", line \d+$', evidence.output)
    source = script.files.get(os.path.normpath(blamed[-1])) if blamed else None
    if source is None and does_not_compile(evidence):
        source = script.encoded()
    if source is None:
        return
    try:
        compile(source, "script", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        remedy = "Correct it. If it is written for a newer Python, choose that with --python."
        remedy = f"{place}\n{remedy}" if (place := where_it_fails(target, evidence)) else remedy
        raise Inconclusive(f"The script is not valid Python: {evidence.exceptions[0]}", remedy) from None
    # Otherwise only this release's Python is too old for it, and another release may have a newer one.


def _refuse_missing_file(reading: Reading, experiment: Experiment, target: Target) -> None:
    """Every release would fail for want of it, whatever symptom is sought."""
    evidence = reading.evidence
    if isinstance(target, Case) or not evidence or reading.outcome not in (Outcome.OTHER_ERROR, Outcome.BUG):
        return
    # Among tests, it may concern only one that is not asked about.
    if evidence.tests and len(evidence.tests.failed) + len(evidence.tests.passed) > 1:
        return
    if reading.outcome is Outcome.BUG and not _matches_by_accident(evidence, experiment):
        return
    withheld = _withheld_files(experiment, target)
    if cause := missing_file(evidence, withheld) or _module_elsewhere(evidence, target):
        raise _contained(cause, reading.verdict)
    source = (target.document or target).script.source
    if not experiment.symptoms and (file := absent_input(evidence, source, withheld.folders)):
        raise Inconclusive(
            f"The script reads {file}, and there is no such file here. It said: {reading.verdict.detail}",
            "Supply the file. If its absence is the bug, say so with --match.",
        )


def _matches_by_accident(evidence: Evidence, experiment: Experiment) -> bool:
    """A loose --match, such as `Error`, fits a missing file too. One that speaks of a missing file means it."""
    types = {name for raised in errors_of(evidence) for name in raised.types}
    is_meant = any(
        re.search("(?i)no.{1,3}(module|such)|not.?found", found.match or "") for found in experiment.symptoms
    )
    return bool(types & {"FileNotFoundError", "ModuleNotFoundError"}) and not is_meant


def _refuse_undefined_name(reading: Reading, target: Target) -> None:
    """Reports often leave out their imports, or the making of their data."""
    document = None if isinstance(target, Case) else target.document
    for raised in reading.evidence.exceptions[:1] if reading.evidence else ():
        named = re.match(r"name '(\w+)' is not defined", raised.message)
        if document and named and named[1] in document.undefined:
            said = f"{document.script.filename} uses {named[1]}, and never defines it."
            raise Inconclusive(
                f"{said} {where_it_fails(target, reading.evidence) or ''}".strip(), "Add what is missing."
            )


def _module_elsewhere(evidence: Evidence, target: Target) -> str | None:
    return None if isinstance(target, Case | CommandTarget) else module_elsewhere(evidence, target)


def _contained(cause: str, verdict: Verdict) -> Inconclusive:
    return Inconclusive(f"The script fails because of how repro runs it: {cause}. It said: {verdict.detail}")


def _failed_run(reading: Reading) -> tuple[Attempt, Verdict]:
    return next(run for run in reading.runs if run[1].outcome is Outcome.OTHER_ERROR)


def _refuse_mistaken_command(reading: Reading, target: Target) -> None:
    is_odd = isinstance(target, CommandTarget) and not reading.outcome.decisive
    if is_odd and reading.evidence and (mistake := mistake_in(reading.evidence)):
        may_be_the_bug = reading.outcome is Outcome.OTHER_ERROR
        raise Inconclusive(mistake, "If that is the bug itself, describe it with --match." if may_be_the_bug else None)


def _choose_a_test(point: str, sampler: Sampler[str], target: Target) -> None:
    """Of those that fail there in the way that is sought."""
    experiment = sampler.experiment
    if experiment.test or isinstance(target, Case):
        return
    attempt = next(run for run, verdict in sampler.readings[point].runs if verdict.outcome is experiment.failure)
    failing = attempt.evidence.tests.not_passing if attempt.evidence.tests else []
    if tests := [
        test for test in failing if replace(experiment, test=test).judged([attempt]).outcome is experiment.failure
    ]:
        sampler.ask_about(tests)
        sampler.read(point)


def _learn_at(point: str, sampler: Sampler[str], target: Target) -> None:
    experiment = sampler.experiment
    attempt, verdict = _failed_run(sampler.readings[point])
    # Every release would seem to have a bug that our own containment caused.
    if cause := our_doing(attempt.evidence, experiment, target):
        raise _contained(cause, verdict)
    symptom = learn_symptom(attempt.evidence, experiment.script.source)
    if judge(attempt.evidence, [symptom]).outcome is not Outcome.BUG:
        raise Inconclusive(f"No symptom could be learned from this failure: {verdict.detail}", "Give one with --match.")
    sampler.prober.observer(Remark(f"Learned at {sampler.axis.label(point)}: the bug is {learned_in_words(symptom)}"))
    if place := where_it_fails(target, attempt.evidence):
        sampler.prober.observer(Remark(place))
    sampler.look_for(symptom)
    sampler.read(point)


def our_doing(evidence: Evidence, experiment: Experiment, target: Target) -> str | None:
    """Why that failure comes from how a probe is contained, with the remedy."""
    withheld_variables = os.environ.keys() - experiment.variables.keys()
    withheld_variables -= users_hub().variables().keys() if experiment.access.hub else set()
    cause = containment_cause(evidence, withheld_variables, _withheld_files(experiment, target))
    return cause or _module_elsewhere(evidence, target)


def _withheld_files(experiment: Experiment, target: Target) -> "_WithheldFiles":
    script = experiment.script
    if isinstance(target, CommandTarget):
        linked = (file.path.relative_to(target.path).as_posix() for file in script.linked.values())
        inside = f"{absolute(target.asked.folder).relative_to(target.path).as_posix()}/"
        given = [spelt for name in (*script.files, *linked) for spelt in {name, name.removeprefix(inside)}]
        return _WithheldFiles((target.asked.folder, target.path, Path.home()), given)
    return _WithheldFiles((target.path.parent, Path.cwd(), Path.home()), (target.path.name, *script.files))


@dataclass(frozen=True)
class _WithheldFiles:
    """The relative paths that exist for the user, but not for the probe."""

    folders: Sequence[Path]
    given: Sequence[str]

    def __contains__(self, path: object) -> bool:
        if any(f"{file}/".startswith(f"{path}/") for file in self.given):
            return False
        # Not Path.exists, which raises on an overlong name.
        return any(os.path.exists(folder / str(path)) for folder in self.folders)  # noqa: PTH110
