"""Where an outcome changes along an ordered list of releases. Searches and the site both read it off this way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from repro.registry.verdict.outcome import Outcome, Verdict


@dataclass(frozen=True)
class Transition:
    kind: Literal["appeared", "broke", "fixed", "changed"]
    """Only a measured output can have merely changed."""
    before: str | None
    """The last release seen with the old outcome; None where the bug appeared."""
    at: str
    untestable: tuple[str, ...] = ()
    """Releases between the two that were tried and could not tell."""
    not_run: tuple[str, ...] = ()
    """Releases between the two that were not tried."""

    @property
    def sides(self) -> list[str]:
        return [self.before, self.at] if self.before else [self.at]

    @property
    def exact(self) -> bool:
        return not (self.untestable or self.not_run)


@dataclass(frozen=True)
class SymptomChange:
    before: str
    at: str
    old: str
    new: str


def find_transitions(releases: Sequence[str], verdicts: Mapping[str, Verdict]) -> list[Transition]:
    found = []
    previous: str | None = None
    between: list[str] = []
    for release in releases:
        if release not in verdicts or not verdicts[release].outcome.decisive:
            between.append(release)
            continue
        is_bug = verdicts[release].outcome is Outcome.BUG
        was_bug = previous is not None and verdicts[previous].outcome is Outcome.BUG
        if is_bug != was_bug:
            kind: Literal["appeared", "broke", "fixed"] = "fixed" if was_bug else "broke" if previous else "appeared"
            untestable = tuple(version for version in between if version in verdicts)
            not_run = tuple(version for version in between if version not in verdicts)
            found.append(Transition(kind, previous, release, untestable, not_run))
        previous, between = release, []
    return found


def find_symptom_changes(releases: Sequence[str], verdicts: Mapping[str, Verdict]) -> list[SymptomChange]:
    return [
        SymptomChange(before, at, verdicts[before].detail, verdicts[at].detail)
        for before, at in pairwise(_decisive(releases, verdicts))
        if verdicts[before].outcome is verdicts[at].outcome and verdicts[before].symptom != verdicts[at].symptom
    ]


def _decisive(releases: Sequence[str], verdicts: Mapping[str, Verdict]) -> list[str]:
    return [release for release in releases if release in verdicts and verdicts[release].outcome.decisive]
