"""What is known of a case, release by release."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import get_args

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.case import Case
from repro.registry.commit_boundary import CommitBoundary
from repro.registry.explanation import Explanation
from repro.registry.model.evidence import REPORTED_STEP, Attempt, Device, Placement
from repro.registry.model.release import Release
from repro.registry.records import Records
from repro.registry.verdict import Outcome, Verdict, judge
from repro.registry.verdict.outcome import prevailing
from repro.registry.verdict.transitions import SymptomChange, Transition, find_symptom_changes, find_transitions, infer


@dataclass(frozen=True)
class Measured:
    verdict: Verdict
    attempts: tuple[Attempt, ...]
    """The one that gave the verdict comes first. Empty where no environment could be resolved."""
    verdicts: tuple[Verdict, ...]
    """One for each attempt."""
    reported_only: bool = False
    """It was run in the reported environment, but not yet in one of its time."""

    @property
    def flaky(self) -> bool:
        return len({verdict.outcome for verdict in self.verdicts}) > 1


@dataclass(frozen=True)
class History:
    case: Case
    variant: str | None
    device: Device
    releases: tuple[Release, ...]
    """Those in the case's range, and any other that was measured; in version order."""
    measured: dict[str, Measured]
    inferred: dict[str, Outcome]
    transitions: list[Transition]
    symptom_changes: list[SymptomChange]
    commits: tuple[CommitBoundary, ...] = ()
    explanations: tuple[Explanation, ...] = ()

    def outcome(self, version: str) -> Outcome | None:
        """Measured or inferred. None where no result covers the release, which is spelt as in `releases`."""
        return self.measured[version].verdict.outcome if version in self.measured else self.inferred.get(version)

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {version: each.verdict for version, each in self.measured.items()}

    @property
    def last_measured(self) -> datetime | None:
        return max((attempt.finished for each in self.measured.values() for attempt in each.attempts), default=None)


def history_of(case: Case, records: Records, variant: str | None = None, device: Device = "cpu") -> History:
    """Counts only results of the case's present code and recipe, on that kind of device."""
    question = (case.script.digest, (variant,) if variant else (), case.recipe(variant).digest, case.package, device)
    placed = defaultdict(list)
    for each in records.placements:
        if (each.code, each.arguments, each.recipe, each.package, each.host.device) == question:
            placed[each.release].append(each)
    attempts = defaultdict(list)
    for attempt in records.attempts:
        if (attempt.run.code, attempt.run.arguments) == question[:2] and attempt.run.host.device == device:
            attempts[attempt.run.digest].append(attempt)

    measured = {release: found for release, each in placed.items() if (found := _measured(case, each, attempts))}
    releases = _releases(case, records, measured)
    versions = [release.version for release in releases]
    verdicts = {release: each.verdict for release, each in measured.items()}
    conclusions = [each for each in records.conclusions if each.device == device and not variant]
    # Of searches that ended at one commit, the newest.
    commits = {each.at: each for each in reversed(conclusions) if isinstance(each, CommitBoundary)}
    return History(
        case,
        variant,
        device,
        releases,
        measured,
        infer(versions, verdicts),
        find_transitions(versions, verdicts),
        find_symptom_changes(versions, verdicts),
        tuple(sorted(commits.values(), key=lambda each: each.committed)),
        tuple(each for each in conclusions if isinstance(each, Explanation)),
    )


def _measured(case: Case, placements: Sequence[Placement], attempts: dict[str, list[Attempt]]) -> Measured | None:
    """The lowest step of the ladder that could tell; failing that, the last that ran."""
    steps: list[Measured] = []
    for step in sorted({each.step for each in placements}):
        here = [each for each in placements if each.step == step]
        runs = sorted({each.run for each in here if each.run})
        found = _judged(case, [attempt for run in runs for attempt in attempts.get(run, ())])
        refusal = next((each.refusal for each in here if each.refusal), None)
        if found and step == REPORTED_STEP and not steps:
            found = replace(found, reported_only=True)
        if found and found.verdict.outcome.decisive:
            return found
        if found and not (step == REPORTED_STEP and steps):
            steps.append(found)
        elif refusal and not steps:
            steps.append(Measured(Verdict(Outcome.UNAVAILABLE, refusal), (), ()))
    return steps[-1] if steps else None


def _judged(case: Case, attempts: Sequence[Attempt]) -> Measured | None:
    # A run that was cut short says nothing once another, given more room, has finished.
    roomiest = [a for a in attempts if all(a.holds_under(other.limits) for other in attempts if _roomier(other, a))]
    if not roomiest:
        return None
    judged = [(judge(attempt.evidence, case.table.symptoms, case.package), attempt) for attempt in roomiest]
    verdict = prevailing([each for each, _ in judged])
    judged.sort(key=lambda pair: (pair[0].outcome is not verdict.outcome, -pair[1].finished.timestamp()))
    return Measured(judged[0][0], tuple(attempt for _, attempt in judged), tuple(each for each, _ in judged))


def _roomier(one: Attempt, other: Attempt) -> bool:
    return one.limits.seconds >= other.limits.seconds and one.limits.memory_bytes >= other.limits.memory_bytes


def _releases(case: Case, records: Records, measured: Iterable[str]) -> tuple[Release, ...]:
    in_range = SpecifierSet(case.table.range)
    releases = {version: Release(version=version) for version in measured}
    for listed in sorted(records.release_lists, key=lambda each: each.fetched):
        if listed.package == case.package:
            for release in listed.releases:
                if release.version in releases or in_range.contains(release.version, prereleases=False):
                    releases[release.version] = release
    return tuple(sorted(releases.values(), key=lambda release: Version(release.version)))


Histories = dict[tuple[str | None, Device], History]
"""By variant and device."""


def histories_of(case: Case, records: Records) -> Histories:
    """The case itself on the CPU, and whatever else has results: CPU before GPU, and the case before its variants."""
    tried = {(each.arguments, each.host.device) for each in records.placements}
    found: Histories = {}
    for device in get_args(Device):
        asked = [name for name in case.variants if ((name,), device) in tried]
        plain, *variants = (history_of(case, records, variant, device) for variant in (None, *asked))
        variants = [history for history in variants if history.measured]
        if device == "cpu" or plain.measured or plain.commits or variants:
            found |= {(history.variant, device): history for history in (plain, *variants)}
    return found
