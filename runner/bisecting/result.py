"""What a search of releases is asked, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from packaging.version import Version

from repro.registry.case import Case, Target
from repro.registry.errors import InputError
from repro.registry.model import Change, Release
from repro.registry.verdict import Outcome, Pin, Reading, State, Transition, Verdict, states_of
from repro.registry.verdict.transitions import SymptomChange
from repro.runner.comparing import Comparisons
from repro.runner.experiment import Experiment
from repro.runner.index.ranges import releases_in_range
from repro.runner.index.releases import ReleaseFinder
from repro.runner.measure import (
    SearchResult,
)
from repro.runner.planning import Resolved


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which releases to search."""

    package: str
    bad: str | None = None
    first: str | None = None
    last: str | None = None
    exhaustive: bool = False
    prereleases: bool = False
    ends_only: bool = False
    """Compare the first and the last release, and try none between them."""
    good: str | None = None
    """For a measure, the release that `bad` differs from. It may be the newer one."""

    def declared_by(self, target: Target) -> str:
        """The range of a case that is about this package."""
        return target.table.range if isinstance(target, Case) and target.package == self.package else ""

    def releases(self, finder: ReleaseFinder, target: Target) -> list[Release]:
        declared, named = self.declared_by(target), [version for version in (self.bad, self.good) if version]
        releases = releases_in_range(finder, self.package, declared, self.first, self.last, self.prereleases, named)
        return [*releases[:1], *releases[1:][-1:]] if self.ends_only else releases


def as_listed(version: str | None, versions: Sequence[str]) -> list[str]:
    """The index's spelling of it, if it is among them."""
    return [listed for listed in versions if version and Version(listed) == Version(version)]


def within(version: str, option: str, versions: Sequence[str]) -> str:
    if not (found := as_listed(version, versions)):
        searched = f"{versions[0]} to {versions[-1]}"
        raise InputError(
            f"{option} {version} lies outside the range searched, {searched}.", "Widen it with --from or --to."
        )
    return found[0]


@dataclass(frozen=True)
class Boundary:
    transition: Transition
    cause: tuple[Change, ...] = ()
    """The changes that flip the outcome. Empty if no mix could tell."""
    tied: tuple[Change, ...] = ()
    """Changes that the cause cannot run without, and which were therefore not tested apart from it."""
    dependencies: tuple[Change, ...] = ()
    """Set where the release flips the outcome by no longer installing those packages, or by newly installing them."""

    def dependency_words(self, package: str) -> str:
        clauses = (f"{'now' if change.new else 'no longer'} installs {change.package}" for change in self.dependencies)
        return f"{package} {self.transition.at} {' and '.join(clauses)}"


@dataclass(kw_only=True)
class Bisection(SearchResult):
    package: str
    releases: Sequence[Release] = ()
    readings: dict[str, Reading] = field(default_factory=dict)
    boundaries: list[Boundary] = field(default_factory=list)
    symptom_changes: list[SymptomChange] = field(default_factory=list)
    flaky: dict[str, dict[Outcome, int]] = field(default_factory=dict)
    """The counts, for each release whose runs disagree."""
    experiment: Experiment | None = None
    plans: dict[str, Resolved] = field(default_factory=dict)
    """Of the releases on either side of a boundary, for a search that goes on from it."""
    advice: Pin | None = None
    """On the package that flips the newest boundary, which is not always the one that was searched."""
    upgrade: Pin | None = None
    """Where a held package is merely too old."""
    comparisons: Comparisons | None = None
    """Set by a search for a change in output, time or memory."""

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {version: reading.verdict for version, reading in self.readings.items()}

    @property
    def states(self) -> dict[str, State]:
        return states_of(self.releases, self.verdicts)

    @property
    def pin(self) -> str | None:
        return self.advice.requirement if self.advice else None
