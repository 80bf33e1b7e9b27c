"""A history in few words: its equal stretches, and its verdict as a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from repro.registry.history.history import History
from repro.registry.util.words import counted, span
from repro.registry.verdict import Outcome
from repro.registry.verdict.transitions import Transition


@dataclass(frozen=True)
class Stretch:
    """Consecutive releases with one outcome."""

    releases: tuple[str, ...]
    outcome: Outcome | None
    """None where no result covers them."""
    measured: tuple[str, ...]
    """Those that were tried. Given an outcome, the others are inferred."""
    detail: str
    """The first measured one's error, or why it could not be told."""

    @property
    def label(self) -> str:
        return span(self.releases)

    @property
    def inferred(self) -> int:
        return 0 if self.outcome is None else len(self.releases) - len(self.measured)


@dataclass(frozen=True)
class Summary:
    headline: str
    caveats: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.headline} ({'; '.join(self.caveats)})" if self.caveats else self.headline


def stretches(history: History, by_symptom: bool = False) -> list[Stretch]:
    """In version order. With `by_symptom`, a stretch of the bug also ends where its symptom changes."""
    symptoms = symptom_positions(history) if by_symptom else {}
    found = []
    versions = (release.version for release in history.releases)
    for (outcome, _), group in groupby(versions, lambda version: (history.outcome(version), symptoms.get(version))):
        releases = tuple(group)
        measured = tuple(version for version in releases if version in history.measured)
        detail = history.measured[measured[0]].verdict.detail if measured else ""
        found.append(Stretch(releases, outcome, measured, detail))
    return found


def symptom_positions(history: History) -> dict[str, int | None]:
    """Which of the case's symptoms each affected release shows. An inferred one has that of both its neighbours."""
    positions: dict[str, int | None] = {}
    previous: int | None = None
    between: list[str] = []
    for release in history.releases:
        found = history.measured.get(release.version)
        if found and found.verdict.outcome is Outcome.BUG:
            symptom = found.verdict.symptom
            positions |= dict.fromkeys(between, symptom if symptom == previous else None) | {release.version: symptom}
            previous, between = symptom, []
        elif history.inferred.get(release.version) is Outcome.BUG:
            between.append(release.version)
    return positions


def verdict_sentence(history: History) -> str:
    """Such as "affects 4.42.1 to 4.55.4; fixed in 4.56.0", followed in brackets by what was not measured."""
    return str(summarise(history))


def summarise(history: History) -> Summary:
    versions = [release.version for release in history.releases]
    decided = [version for version in versions if (outcome := history.outcome(version)) and outcome.decisive]
    if history.case.table.repository:
        headline = "; ".join(boundary.headline for boundary in history.commits)
        return Summary(headline or "not measured yet", ("measured by commit, not by release",))
    if not history.measured:
        return Summary("not measured yet", ())
    if not decided:
        return Summary(f"cannot tell: {counted(len(history.measured), 'release')} tried, and none could be tested", ())

    clauses: list[str] = []
    gaps: list[str] = []
    transitions = history.transitions
    for start, end in zip(transitions[::2], [*transitions[1::2], None], strict=False):
        last = end.before if end and end.before else decided[-1]
        clauses.append(f"affects {span(list(dict.fromkeys([start.at, last])))}")
        gaps += _gap(start.untestable, start.not_run)
        if end:
            clauses.append(f"fixed {'in' if _is_exact(end) else 'by'} {end.at}")
            gaps += _gap(end.untestable, end.not_run)
        else:
            clauses.append(f"not fixed as of {last}")
    later = versions[versions.index(decided[-1]) + 1 :]
    gaps += _gap([each for each in later if each in history.measured], [e for e in later if e not in history.measured])
    if not transitions:
        clauses.append(f"not seen in {span(decided)}")
    return Summary("; ".join(clauses), (*gaps, *_doubts(history, versions, decided)))


def _is_exact(transition: Transition) -> bool:
    return not (transition.untestable or transition.not_run)


def _gap(untestable: Sequence[str], not_run: Sequence[str]) -> list[str]:
    return [
        f"{_some(releases)} {what}"
        for releases, what in ((untestable, "could not be tested"), (not_run, "not run"))
        if releases
    ]


def _some(releases: Sequence[str]) -> str:
    return " and ".join(releases) if len(releases) < 3 else f"{len(releases)} releases from {span(releases)}"


def _doubts(history: History, versions: list[str], decided: list[str]) -> list[str]:
    at_boundaries = {version for each in history.transitions for version in each.untestable}
    inside = versions[versions.index(decided[0]) : versions.index(decided[-1])]
    untestable = [each for each in inside if each in history.measured and each not in {*decided, *at_boundaries}]
    flaky = [version for version in versions if version in history.measured and history.measured[version].flaky]
    doubts = _gap(untestable, [])
    if history.inferred:
        doubts.append(f"{counted(len(history.inferred), 'release')} inferred")
    if flaky:
        doubts.append(f"runs disagree on {_some(flaky)}")
    return doubts
