"""The runs of a script that failed another way, and their neighbours, without the evidence. Small enough to cache."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from repro.registry.history import Readings, Series
from repro.registry.lookup.wording import essence
from repro.registry.model import SCRIPT_FOLDER, Attempt, Evidence, Raised, errors_of, failures_of
from repro.registry.verdict import Outcome, Reading, most_telling

_INSTALLED = re.compile(r"<site-packages>/(\w+)")
_INSTALLED_FRAME = re.compile(r'File "<site-packages>/(\w+)')
_DISTRIBUTIONS = {"pil": "pillow", "sklearn": "scikit-learn", "yaml": "pyyaml", "pkg-resources": "setuptools"}


class OtherFailure(NamedTuple):
    release: str
    errors: tuple[Raised, ...]
    """Its cause, and then the others by which it may be recognised."""
    passed_through: frozenset[str]
    """The packages that its traceback runs through."""
    packages: dict[str, str]
    script: str | None
    """The file name, if the traceback has it."""


class TestedStep(NamedTuple):
    """A step of the torch ladder on which the script could be tested."""

    outcome: Outcome
    detail: str
    errors: frozenset[tuple[str, str]]
    """The essence of each that any run raised."""
    packages: dict[str, str]


@dataclass(frozen=True)
class FailingSeries:
    """Of the packages in an environment, it keeps torch and those that any of its failures passes through."""

    series: Series
    failures: list[OtherFailure]
    tested: dict[str, list[TestedStep]]
    """By release."""


def failing_series(readings: Readings, code: str) -> Iterator[FailingSeries]:
    """Those of that script in which any run failed another way."""
    for series in (series for series in readings.series if series.code == code):
        # Nothing confirms where one other error gives way to the next, so a fork cannot speak of that.
        tried = readings.steps(series).items()
        steps = {release: [step for step in there if not step.forked] for release, there in tried}
        failures = [
            failure
            for release, there in steps.items()
            for reading in there
            for attempt, verdict in reading.runs
            if verdict.outcome is Outcome.OTHER_ERROR
            for failure in _failures(release, attempt)
        ]
        if not failures:
            continue
        # Many errors depend on the version of torch without passing through it.
        names = sorted({"torch"}.union(*(failure.passed_through for failure in failures)))
        alike: dict[tuple[Raised, ...], tuple[Raised, ...]] = {}  # One copy of each, however many releases raise it.
        failures = [
            found._replace(errors=alike.setdefault(found.errors, found.errors), packages=_only(names, found.packages))
            for found in failures
        ]
        tested = {
            release: [_tested(reading, names) for reading in there if reading.outcome is not Outcome.UNAVAILABLE]
            for release, there in steps.items()
        }
        yield FailingSeries(series, failures, tested)


def _failures(release: str, attempt: Attempt) -> Iterator[OtherFailure]:
    evidence, packages = attempt.evidence, attempt.run.environment.packages
    for failure in failures_of(evidence):
        cause = most_telling(failure.chain)
        # A wrapper covers many faults, unless it quotes its cause.
        quoting = [raised for raised in failure.chain if " " in cause.message and cause.message in raised.message]
        passed_through = frozenset(_passed_through(cause, evidence) & packages.keys())
        errors = tuple(dict.fromkeys([cause, *quoting]))
        yield OtherFailure(release, errors, passed_through, packages, _script_name(evidence))


def _tested(reading: Reading, names: Sequence[str]) -> TestedStep:
    errors = frozenset(essence(error) for run in reading.attempts for error in errors_of(run.evidence))
    packages = _only(names, reading.attempts[0].run.environment.packages)
    return TestedStep(reading.outcome, reading.verdict.detail, errors, packages)


def _only(names: Sequence[str], packages: dict[str, str]) -> dict[str, str]:
    return {name: packages[name] for name in names if name in packages}


def _passed_through(cause: Raised, evidence: Evidence) -> set[str]:
    modules = {frame.module.partition(".")[0] for raised in errors_of(evidence) for frame in raised.frames}
    # An ImportError names the module that lacks a name, and the output has frames that published results drop.
    modules |= {*_INSTALLED.findall(cause.message), *_INSTALLED_FRAME.findall(evidence.output)}
    names = (module.lower().replace("_", "-") for module in modules)
    return {_DISTRIBUTIONS.get(name, name) for name in names}


def _script_name(evidence: Evidence) -> str | None:
    """The store keeps no file name, but the outermost frame of the script's own code has it."""
    files = [frame.file for raised in evidence.exceptions for frame in raised.frames]
    printed = re.findall(r'File "(.+?)"', evidence.output)
    return next(
        (file.removeprefix(SCRIPT_FOLDER) for file in (*printed, *files) if file.startswith(SCRIPT_FOLDER)), None
    )
