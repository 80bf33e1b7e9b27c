"""Measured runs that failed with a pasted error, where that error was not the bug being looked for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from packaging.version import Version

from repro.registry.case import Case
from repro.registry.history import Readings, Series
from repro.registry.lookup.wording import Agreement, PastedErrors, essence
from repro.registry.model import SCRIPT_FOLDER, Attempt, Device, Evidence, Raised, errors_of, failures_of
from repro.registry.util import one_line, shorten
from repro.registry.util.secrets import hide, secrets_among, shown_arguments, spellings
from repro.registry.verdict import Outcome, Reading, most_telling

_ERROR_CHARACTERS = 300
_INSTALLED = re.compile(r"<site-packages>/(\w+)")
_INSTALLED_FRAME = re.compile(r'File "<site-packages>/(\w+)')
_DISTRIBUTIONS = {"pil": "pillow", "sklearn": "scikit-learn", "yaml": "pyyaml", "pkg-resources": "setuptools"}


@dataclass(frozen=True)
class Sighting:
    """Releases that showed the error, with none measured between them that did not."""

    releases: tuple[str, ...]
    """Only those that were run."""
    packages: dict[str, tuple[str, ...]]
    """The versions of torch, and of the other packages that the traceback passes through."""


@dataclass(frozen=True)
class Neighbour:
    """A run of the same script that did not end with the error."""

    release: str
    outcome: Outcome
    detail: str
    packages: dict[str, str]


@dataclass(frozen=True)
class Incompatibility:
    error: str
    basis: Agreement
    case: str | None
    script: str
    """Its file name or, where no traceback gives that, the digest of its code."""
    arguments: tuple[str, ...]
    """With any secret hidden."""
    as_written: bool
    """False where a case was run with other dependencies or settings than its own."""
    package: str
    device: Device
    seen: tuple[Sighting, ...]
    nearest: tuple[Neighbour, ...]
    """In version order. A release that showed the error is here too if it did not with another torch."""

    @property
    def rank(self) -> tuple[object, ...]:
        """The lowest is the most telling."""
        passes = any(neighbour.outcome is Outcome.PASS for neighbour in self.nearest)
        releases = sum(len(sighting.releases) for sighting in self.seen)
        return self.basis == "error", not passes, -releases, self.script, self.arguments, self.device, self.error


@dataclass(frozen=True)
class _Showing:
    raised: Raised
    basis: Agreement
    evidence: Evidence
    packages: dict[str, str]
    """All that were installed."""


def incompatibilities_in(pasted: PastedErrors, readings: Readings, case: Case | None) -> Iterator[Incompatibility]:
    """`readings` are those of the case, or else of a script for which no symptom is known."""
    for series in readings.series:
        if case and series.code != case.script.digest:
            continue
        steps = readings.steps(series)
        by_error: dict[tuple[str, str], dict[str, list[_Showing]]] = {}
        for release, there in steps.items():
            for showing in _showings(pasted, there, series.package):
                by_error.setdefault(essence(showing.raised), {}).setdefault(release, []).append(showing)
        for showings in by_error.values():
            yield _incompatibility(series, case, steps, showings)


def other_errors_in(readings: Readings, case: Case) -> tuple[tuple[Raised, str], ...]:
    """With their packages. `incompatibilities_in` finds nothing unless a pasted error agrees with one of these."""
    errors = (
        (raised, series.package)
        for series in readings.series
        if series.code == case.script.digest
        for there in readings.steps(series).values()
        for _, wordings in _other_failures(there)
        for raised in wordings
    )
    return tuple(dict.fromkeys(errors))


def _other_failures(readings: Iterable[Reading]) -> Iterator[tuple[Attempt, list[Raised]]]:
    """For each, its cause, and then the other errors by which it may be recognised."""
    for attempt, verdict in (run for reading in readings for run in reading.runs):
        for failure in failures_of(attempt.evidence) if verdict.outcome is Outcome.OTHER_ERROR else ():
            cause = most_telling(failure.chain)
            # A wrapper covers many faults, unless it quotes its cause.
            quoting = [raised for raised in failure.chain if " " in cause.message and cause.message in raised.message]
            yield attempt, [cause, *quoting]


def _showings(pasted: PastedErrors, readings: Iterable[Reading], package: str) -> Iterator[_Showing]:
    for attempt, wordings in _other_failures(readings):
        if basis := next(filter(None, (pasted.agreement(raised, package) for raised in wordings)), None):
            yield _Showing(wordings[0], basis, attempt.evidence, attempt.run.environment.packages)


def _incompatibility(
    series: Series, case: Case | None, steps: dict[str, list[Reading]], showings: dict[str, list[_Showing]]
) -> Incompatibility:
    every = [showing for release in sorted(showings, key=Version) for showing in showings[release]]
    raised = every[0].raised
    # Many errors depend on the version of torch without passing through it.
    names = sorted({"torch"}.union(*map(_passed_through, every)) - {series.package})
    others = {release: _without(raised, there) for release, there in steps.items()}
    ran = sorted((release for release in steps if release in showings or others[release]), key=Version)
    secrets = spellings(secrets_among(series.arguments, doubtful=True))

    seen, nearest = [], {}
    for shows, group in groupby(ran, showings.__contains__):
        if not shows:
            continue
        releases = tuple(group)
        installed = [showing.packages for release in releases for showing in showings[release]]
        versions = {name: tuple(dict.fromkeys(there[name] for there in installed if name in there)) for name in names}
        seen.append(Sighting(releases, {name: found for name, found in versions.items() if found}))
        # The releases themselves are the nearest of all, where they were also run with another torch.
        sides = (releases[::-1], ran[: ran.index(releases[0])][::-1], ran[ran.index(releases[-1]) + 1 :])
        for side in sides:
            runs = [(release, reading) for release in side if (reading := others[release])]
            # Another error may have ended the script before it came to this one, so it says less.
            for release, reading in sorted(runs, key=lambda run: not run[1].outcome.decisive)[:1]:
                nearest[release] = _neighbour(release, reading, names, secrets)

    variant = next(iter(series.arguments), None)
    as_written = case is None or (
        (variant is None or variant in case.variants) and series == Series.asking(case.question(variant), series.device)
    )
    return Incompatibility(
        error=shorten(one_line(hide(str(raised), secrets)), _ERROR_CHARACTERS),
        basis="error-and-place" if any(showing.basis != "error" for showing in every) else "error",
        case=case.id if case else None,
        script=case.script.filename if case else _script_name(every) or series.code,
        arguments=shown_arguments(series.arguments),
        as_written=as_written,
        package=series.package,
        device=series.device,
        seen=tuple(seen),
        nearest=tuple(nearest[release] for release in sorted(nearest, key=Version)),
    )


def _without(raised: Raised, readings: Sequence[Reading]) -> Reading | None:
    """The most telling reading in which the script was tested, and no run raised that error."""
    tested = [
        reading
        for reading in readings
        if reading.outcome is not Outcome.UNAVAILABLE
        and essence(raised) not in {essence(error) for run in reading.attempts for error in errors_of(run.evidence)}
    ]
    return min(tested, key=lambda reading: not reading.outcome.decisive, default=None)


def _neighbour(release: str, reading: Reading, names: Sequence[str], secrets: Sequence[str]) -> Neighbour:
    installed = reading.attempts[0].run.environment.packages
    packages = {name: installed[name] for name in names if name in installed}
    return Neighbour(release, reading.outcome, hide(reading.verdict.detail, secrets), packages)


def _passed_through(showing: _Showing) -> set[str]:
    errors = errors_of(showing.evidence)
    modules = {frame.module.partition(".")[0] for raised in errors for frame in raised.frames}
    # An ImportError names the module that lacks a name, and the output has frames that published results drop.
    modules |= {*_INSTALLED.findall(showing.raised.message), *_INSTALLED_FRAME.findall(showing.evidence.output)}
    names = (module.lower().replace("_", "-") for module in modules)
    return {_DISTRIBUTIONS.get(name, name) for name in names} & showing.packages.keys()


def _script_name(showings: Sequence[_Showing]) -> str | None:
    """The store keeps no file name, but the outermost frame of the script's own code has it."""
    for showing in showings:
        files = [frame.file for raised in showing.evidence.exceptions for frame in raised.frames]
        printed = re.findall(r'File "(.+?)"', showing.evidence.output)
        if file := next((file for file in (*printed, *files) if file.startswith(SCRIPT_FOLDER)), None):
            return file.removeprefix(SCRIPT_FOLDER)
    return None
