"""What a search of commits finds, and what its two kinds share."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import pairwise

from repro.registry.commit_boundary import CommitBoundary, short
from repro.registry.errors import InputError
from repro.registry.model import Attempt
from repro.registry.published import CHARACTERS_KEPT
from repro.registry.util import trim
from repro.registry.verdict import Outcome, Reading
from repro.runner.bisecting import Bisection
from repro.runner.commits.axis import CommitAxis
from repro.runner.comparing import Comparisons
from repro.runner.experiment import Experiment
from repro.runner.measure import Prober, SearchResult
from repro.runner.planning import Resolved, is_part_of_torch
from repro.runner.search.graph import CommitTransition


@dataclass(kw_only=True)
class CommitBisection(SearchResult):
    package: str
    boundaries: list[CommitBoundary] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)
    """By commit, in the order in which they were tried."""
    releases: Bisection | None = None
    """The search of releases that it went on from."""
    flaky: dict[str, dict[Outcome, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    comparisons: Comparisons | None = None
    """Set by a search for a change in output, time or memory."""


@dataclass(frozen=True)
class CommitSearch:
    result: CommitBisection
    prober: Prober
    axis: CommitAxis

    def require_order(self, ends: Sequence[str], remedy: str) -> None:
        for older, newer in pairwise(ends):
            self.axis.repository.require_whole_history(older, newer)
            if self.axis.repository.is_ancestor(newer, older):
                raise InputError(f"{short(older)} comes after {short(newer)}.", remedy)

    def add(self, experiment: Experiment, first: str, last: str, found: Sequence[CommitTransition]) -> None:
        self.result.boundaries += _numbered([self._boundary(experiment, first, last, change) for change in found])

    def _boundary(self, experiment: Experiment, first: str, last: str, found: CommitTransition) -> CommitBoundary:
        commit, *merges = map(self.axis.repository.commit, (found.transition.at, *found.merges))
        return CommitBoundary(
            question=experiment.question.conclusion_key(experiment.symptoms),
            package=self.axis.package,
            device=self.prober.host.device,
            measured=datetime.now(UTC),
            first=first,
            last=last,
            subject=commit.subject,
            committed=commit.date,
            pull_request=next(filter(None, (step.pull_request for step in (commit, *merges))), None),
            merged_by=merges[0].hash if merges else None,
            attempts=dict(self._attempts(found.transition.sides)),
            **asdict(found.transition),
        )

    def _attempts(self, commits: Sequence[str]) -> Iterator[tuple[str, Attempt]]:
        for commit in commits if self.result.comparisons is None else ():
            if (reading := self.result.readings.get(commit)) and reading.attempts:
                attempt = reading.attempts[0]
                shorter = {"output": trim(attempt.evidence.output, CHARACTERS_KEPT), "artifact": None}
                yield commit, attempt.model_copy(update={"evidence": attempt.evidence.model_copy(update=shorter)})


def _numbered(boundaries: Sequence[CommitBoundary]) -> Iterator[CommitBoundary]:
    """So that those of one kind do not replace each other."""
    for boundary in boundaries:
        alike = [other.at for other in boundaries if other.kind == boundary.kind]
        yield boundary.model_copy(update={"ordinal": alike.index(boundary.at) + 1}) if len(alike) > 1 else boundary


def environments_to_hold(plans: Sequence[Resolved]) -> Iterator[Resolved]:
    """Each end's own, with whatever else the other ends need added."""
    for plan in plans:
        own = plan.environment
        extras = {
            name: version
            for other in plans
            for name, version in other.environment.packages.items()
            if other.environment.python == own.python and not ("torch" in own.packages and is_part_of_torch(name))
        }
        yield plan.with_versions(extras | own.packages)
