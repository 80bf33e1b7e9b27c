"""All the runs at one point, and the rule for which stored ones still count."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from repro.registry.model import Access, Attempt, Ending, Environment, Evidence, Limits, Symptom
from repro.registry.util import PatternTooSlow
from repro.registry.verdict.faults import DISK_FULL, met_an_outage, outside_kill, ran_out_of_disk, tells_of_an_outage
from repro.registry.verdict.outcome import Outcome, Verdict, judge, prevailing, tally


@dataclass(frozen=True)
class Reading:
    attempts: tuple[Attempt, ...]
    """The one that gives the verdict comes first. Empty where no environment could be resolved."""
    verdicts: tuple[Verdict, ...]
    """One for each attempt, or the refusal alone."""
    reported_only: bool = False
    """It was run in the reported environment, but not yet in one of its time."""

    @classmethod
    def judged(cls, attempts: Sequence[Attempt], symptoms: Sequence[Symptom], package: str | None) -> Self:
        runs = [(attempt, judge(attempt.evidence, symptoms, package)) for attempt in attempts]
        outcome = prevailing([verdict for _, verdict in runs]).outcome
        runs.sort(key=lambda run: (run[1].outcome is not outcome, -run[0].finished.timestamp()))
        return cls(tuple(attempt for attempt, _ in runs), tuple(verdict for _, verdict in runs))

    @classmethod
    def refused(cls, reason: str) -> Self:
        return cls((), (Verdict(Outcome.UNAVAILABLE, reason),))

    @property
    def verdict(self) -> Verdict:
        return self.verdicts[0]

    @property
    def outcome(self) -> Outcome:
        return self.verdict.outcome

    @property
    def runs(self) -> list[tuple[Attempt, Verdict]]:
        return list(zip(self.attempts, self.verdicts, strict=False))

    @property
    def evidence(self) -> Evidence | None:
        return self.attempts[0].evidence if self.attempts else None

    @property
    def environment(self) -> Environment | None:
        return self.attempts[0].run.environment if self.attempts else None

    @property
    def forked(self) -> bool:
        return bool(self.evidence and self.evidence.forked)

    @property
    def left_gpu_idle(self) -> bool:
        return bool(self.evidence and self.evidence.left_gpu_idle)

    @property
    def flaky(self) -> bool:
        return len(tally(self.verdicts)) > 1


def host_fault(evidence: Evidence, symptoms: Sequence[Symptom], access: Access) -> Literal["disk", "outage"] | None:
    """A loose symptom matches a fault too. Only one that quotes the fault's own words makes it the bug."""
    disk, outage = ran_out_of_disk(evidence), access.network and met_an_outage(evidence)
    if not (disk or outage):
        return None
    matched = judge(evidence, symptoms).symptom
    sought = "" if matched is None else f"{symptoms[matched].raises} {symptoms[matched].match}".replace("\\", "")
    if disk and not DISK_FULL.search(sought):
        return "disk"
    return "outage" if outage and (access.hub or not tells_of_an_outage(sought)) else None


def _can_be_searched(attempt: Attempt, symptoms: Sequence[Symptom]) -> bool:
    if "overflowed" in attempt.evidence.facts:  # Another run would tell no more.
        return True
    try:
        return all(symptom.printed_in(attempt.evidence) is not None for symptom in symptoms if symptom.prints)
    except PatternTooSlow:
        return True


def still_counting(
    attempts: Sequence[Attempt], limits: Limits | None = None, symptoms: Sequence[Symptom] = ()
) -> list[Attempt]:
    """Those that would end the same way under `limits`, or else under the most room that any of them was given."""
    # An earlier version, or a symptom that asked for it, may have let a fault into the store.
    attempts = [
        attempt
        for attempt in attempts
        if not (outside_kill(attempt.evidence, symptoms) or host_fault(attempt.evidence, symptoms, attempt.run.access))
    ]

    def holds(attempt: Attempt) -> bool:
        asked = [limits] if limits else [other.limits for other in attempts if other.limits.covers(attempt.limits)]
        return all(map(attempt.holds_under, asked))

    # Output that was trimmed before anyone sought this pattern in it may have held it.
    searchable = [attempt for attempt in attempts if _can_be_searched(attempt, symptoms)]
    holding = sorted(filter(holds, searchable), key=lambda attempt: attempt.finished)
    # An environment that failed to install once, and then did install, is no flaky bug.
    ran = [attempt for attempt in holding if attempt.evidence.ending is not Ending.NOT_RUN]
    # A fork only stands in for a plain run.
    return [attempt for attempt in ran if not attempt.evidence.forked] or ran or holding[-1:]
