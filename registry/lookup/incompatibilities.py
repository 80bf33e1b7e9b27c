"""Measured runs that failed with a pasted error, where that error was not the bug being looked for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from repro.registry.case import Case
from repro.registry.history import Series
from repro.registry.lookup.other_failures import FailingSeries, OtherFailure, TestedStep
from repro.registry.lookup.wording import Agreement, PastedErrors, essence
from repro.registry.model import Device
from repro.registry.util import one_line, parse_version, shorten
from repro.registry.util.secrets import hide, secrets_among, shown_arguments, spellings
from repro.registry.verdict import Outcome

_ERROR_CHARACTERS = 300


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


def incompatibilities_in(
    pasted: PastedErrors, failing: Iterable[FailingSeries], case: Case | None
) -> Iterator[Incompatibility]:
    """`failing` are those of the case, or else of a script for which no symptom is known."""
    for known in failing:
        by_error: dict[tuple[str, str], list[tuple[OtherFailure, Agreement]]] = {}
        for failure in known.failures:
            agreements = (pasted.agreement(error, known.series.package) for error in failure.errors)
            if basis := next(filter(None, agreements), None):
                by_error.setdefault(essence(failure.errors[0]), []).append((failure, basis))
        for agreeing in by_error.values():
            is_placed = any(basis != "error" for _, basis in agreeing)
            failures = sorted((failure for failure, _ in agreeing), key=lambda failure: parse_version(failure.release))
            yield _incompatibility(known, case, failures, "error-and-place" if is_placed else "error")


def _incompatibility(
    known: FailingSeries, case: Case | None, failures: Sequence[OtherFailure], basis: Agreement
) -> Incompatibility:
    series, raised = known.series, failures[0].errors[0]
    showing = {failure.release for failure in failures}
    names = sorted({"torch"}.union(*(failure.passed_through for failure in failures)) - {series.package})
    error = essence(raised)
    others = {release: _without(error, there) for release, there in known.tested.items()}
    ran = sorted((release for release in others if release in showing or others[release]), key=parse_version)
    secrets = spellings(secrets_among(series.arguments, doubtful=True))

    seen, nearest = [], {}
    for shows, group in groupby(ran, showing.__contains__):
        if not shows:
            continue
        releases = tuple(group)
        installed = [failure.packages for failure in failures if failure.release in releases]
        versions = {name: tuple(dict.fromkeys(there[name] for there in installed if name in there)) for name in names}
        seen.append(Sighting(releases, {name: found for name, found in versions.items() if found}))
        # The releases themselves are the nearest of all, where they were also run with another torch.
        sides = (releases[::-1], ran[: ran.index(releases[0])][::-1], ran[ran.index(releases[-1]) + 1 :])
        for side in sides:
            runs = [(release, step) for release in side if (step := others[release])]
            # Another error may have ended the script before it came to this one, so it says less.
            for release, step in sorted(runs, key=lambda run: not run[1].outcome.decisive)[:1]:
                nearest[release] = _neighbour(release, step, names, secrets)

    variant = next(iter(series.arguments), None)
    as_written = case is None or (
        (variant is None or variant in case.variants) and series == Series.asking(case.question(variant), series.device)
    )
    return Incompatibility(
        error=shorten(one_line(hide(str(raised), secrets)), _ERROR_CHARACTERS),
        basis=basis,
        case=case.id if case else None,
        script=case.script.filename
        if case
        else next((found.script for found in failures if found.script), series.code),
        arguments=shown_arguments(series.arguments),
        as_written=as_written,
        package=series.package,
        device=series.device,
        seen=tuple(seen),
        nearest=tuple(nearest[release] for release in sorted(nearest, key=parse_version)),
    )


def _without(error: tuple[str, str], steps: Sequence[TestedStep]) -> TestedStep | None:
    """The most telling one in which no run raised an error of that essence."""
    tested = (step for step in steps if error not in step.errors)
    return min(tested, key=lambda step: not step.outcome.decisive, default=None)


def _neighbour(release: str, step: TestedStep, names: Sequence[str], secrets: Sequence[str]) -> Neighbour:
    packages = {name: step.packages[name] for name in names if name in step.packages}
    return Neighbour(release, step.outcome, hide(step.detail, secrets), packages)
