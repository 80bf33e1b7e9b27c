"""A history in few words: its verdict as a sentence, and how its symptom changes."""

from collections.abc import Sequence
from dataclasses import dataclass

from repro.registry.history.history import History
from repro.registry.history.remedies import outgrown
from repro.registry.util import counted, span
from repro.registry.verdict import Outcome, Stretch, stretches


@dataclass(frozen=True)
class Summary:
    headline: str
    caveats: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.headline} ({'; '.join(self.caveats)})" if self.caveats else self.headline


def symptom_stretches(history: History) -> list[tuple[Stretch, str]]:
    """The stretches of the bug, split where its symptom changes. Each has the error of its first measured release."""
    symptoms = _symptom_positions(history)
    return [
        (stretch, history.measured[stretch.measured[0]].verdict.detail)
        for stretch in stretches(history.states, lambda version: (history.outcome(version), symptoms.get(version)))
        if stretch.outcome is Outcome.BUG and stretch.measured
    ]


def _symptom_positions(history: History) -> dict[str, int | None]:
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
    versions = list(history.states)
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
            clauses.append(f"fixed {'in' if end.exact else 'by'} {end.at}")
            gaps += _gap(end.untestable, end.not_run)
        elif too_old := outgrown(history.case):
            clauses[-1] += f", but only with an older {' and '.join(too_old)}"
        else:
            clauses.append(f"not fixed as of {last}")
    later = versions[versions.index(decided[-1]) + 1 :]
    gaps += _gap([v for v in later if v in history.measured], [v for v in later if v not in history.measured])
    if not transitions:
        clauses.append(f"not seen in {span(decided)}")
    return Summary("; ".join(clauses), (*gaps, *_caveats(history, versions, decided)))


def _gap(untestable: Sequence[str], not_run: Sequence[str]) -> list[str]:
    kinds = {"could not be tested": untestable, "not run": not_run}
    return [f"{_some(releases)} {what}" for what, releases in kinds.items() if releases]


def _some(releases: Sequence[str]) -> str:
    return " and ".join(releases) if len(releases) < 3 else f"{len(releases)} releases from {span(releases)}"


def _caveats(history: History, versions: list[str], decided: list[str]) -> list[str]:
    at_boundaries = {version for change in history.transitions for version in change.untestable}
    inside = versions[versions.index(decided[0]) : versions.index(decided[-1])]
    untestable = [tried for tried in inside if tried in history.measured and tried not in {*decided, *at_boundaries}]
    flaky = [version for version in versions if version in history.measured and history.measured[version].flaky]
    skipped = {version for change in history.transitions for version in change.not_run}
    caveats = _gap(
        untestable, [version for version in inside if not history.outcome(version) and version not in skipped]
    )
    if history.inferred:
        caveats.append(f"{counted(len(history.inferred), 'release')} inferred")
    if flaky:
        caveats.append(f"runs disagree on {_some(flaky)}")
    return caveats
