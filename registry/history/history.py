"""What is known of a case, release by release."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import get_args

from packaging.specifiers import SpecifierSet

from repro.registry.case import Case
from repro.registry.commit_boundary import CommitBoundary
from repro.registry.explanation import Explanation
from repro.registry.history.readings import Readings, Series
from repro.registry.model import Device, Release
from repro.registry.records import Records
from repro.registry.util import parse_version
from repro.registry.verdict import (
    Outcome,
    Pin,
    Reading,
    State,
    Transition,
    Verdict,
    avoiding,
    states_of,
    stretches,
)
from repro.registry.verdict.inference import infer
from repro.registry.verdict.transitions import SymptomChange, find_symptom_changes, find_transitions


@dataclass(frozen=True)
class History:
    case: Case
    variant: str | None
    device: Device
    releases: tuple[Release, ...]
    """Those in the case's range, and any other that was measured; in version order."""
    measured: dict[str, Reading]
    inferred: dict[str, Outcome]
    transitions: list[Transition]
    symptom_changes: list[SymptomChange]
    commits: tuple[CommitBoundary, ...] = ()
    explanations: tuple[Explanation, ...] = ()
    listed: tuple[Release, ...] = ()
    """Every release of the package, also those outside the case's range."""

    def outcome(self, version: str) -> Outcome | None:
        """Measured or inferred. None where no result covers the release, which is spelt as in `releases`."""
        return self.states.get(version, State.NOT_RUN).outcome

    @cached_property
    def states(self) -> dict[str, State]:
        states = states_of(self.releases, self.verdicts)
        return {v: State.NOT_RUN if state.inferred and v not in self.inferred else state for v, state in states.items()}

    @property
    def pin(self) -> Pin | None:
        releases = {release.version: release for release in (*self.listed, *self.releases)}
        return avoiding(self.case.package, [releases[v] for v in sorted(releases, key=parse_version)], self.states)

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {version: reading.verdict for version, reading in self.measured.items()}

    @property
    def last_measured(self) -> datetime | None:
        return max((run.finished for reading in self.measured.values() for run in reading.attempts), default=None)


def history_of(case: Case, records: Records, variant: str | None = None, device: Device = "cpu") -> History:
    """Counts only answers to the case as it is now written, on that kind of device."""
    return _history(case, records, Readings(records, case.table.symptoms), variant, device)


def _history(case: Case, records: Records, readings: Readings, variant: str | None, device: Device) -> History:
    measured = readings.measured(Series.asking(case.question(variant), device))
    releases = _releases(case, records, measured)
    versions = [release.version for release in releases]
    verdicts = {release: reading.verdict for release, reading in measured.items()}
    inferred = infer(releases, verdicts)
    if variant:
        inferred = _where_the_case_is_alike(inferred, verdicts, _history(case, records, readings, None, device))
    conclusions = [found for found in records.conclusions if found.device == device and not variant]
    # Of searches that ended at one commit, the newest.
    commits = {found.at: found for found in reversed(conclusions) if isinstance(found, CommitBoundary)}
    return History(
        case,
        variant,
        device,
        releases,
        measured,
        inferred,
        find_transitions(versions, verdicts),
        find_symptom_changes(versions, verdicts),
        tuple(sorted(commits.values(), key=lambda found: found.committed)),
        tuple(found for found in conclusions if isinstance(found, Explanation)),
        listed.releases if (listed := records.release_list(case.package)) else (),
    )


def _where_the_case_is_alike(
    inferred: dict[str, Outcome], verdicts: dict[str, Verdict], plain: History
) -> dict[str, Outcome]:
    """A variant runs the case's own code, so where the case changes or its control fails, the variant may as well."""
    if not plain.measured:
        return inferred
    decided = (stretch for stretch in stretches(plain.states) if stretch.outcome and stretch.outcome.decisive)
    alike = [[release for release in plain.releases if release.version in stretch.states] for stretch in decided]
    return {version: inferred[version] for run in alike for version in infer(run, verdicts) if version in inferred}


def _releases(case: Case, records: Records, measured: Iterable[str]) -> tuple[Release, ...]:
    listed = known.releases if (known := records.release_list(case.package)) else ()
    releases: dict[str, Release | None] = dict.fromkeys(measured)
    for release in listed:
        if release.version in releases or _is_in_range(release.version, case.table.range):
            releases[release.version] = release
    return tuple(releases[version] or Release(version=version) for version in sorted(releases, key=parse_version))


@lru_cache(maxsize=16384)
def _is_in_range(version: str, specifier: str) -> bool:
    return _specifier_set(specifier).contains(parse_version(version), prereleases=False)


_specifier_set = lru_cache(maxsize=64)(SpecifierSet)


Histories = dict[tuple[str | None, Device], History]
"""By variant and device."""


def histories_of(case: Case, records: Records, readings: Readings | None = None) -> Histories:
    """The case itself on the CPU, and whatever else has results: CPU before GPU, and the case before its variants.

    `readings` are those of `records`, if the caller has them.
    """
    tried = {(placed.arguments, placed.host.device) for placed in records.placements}
    readings = readings or Readings(records, case.table.symptoms)
    found: Histories = {}
    for device in get_args(Device):
        asked = [name for name in case.variants if ((name,), device) in tried]
        plain, *variants = (_history(case, records, readings, variant, device) for variant in (None, *asked))
        variants = [history for history in variants if history.measured]
        if device == "cpu" or plain.measured or plain.commits or variants:
            found |= {(history.variant, device): history for history in (plain, *variants)}
    return found
