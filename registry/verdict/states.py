"""What is known of each release, and the stretches of releases that are alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from repro.registry.model import Release
from repro.registry.util import span
from repro.registry.verdict.inference import infer
from repro.registry.verdict.outcome import Outcome, Verdict


class State(StrEnum):
    """An outcome, and whether it was measured."""

    BUG = "bug"
    PASS = "pass"
    INFERRED_BUG = "inferred-bug"
    INFERRED_PASS = "inferred-pass"
    OTHER_ERROR = "other-error"
    UNAVAILABLE = "unavailable"
    NOT_RUN = "not-run"

    @property
    def outcome(self) -> Outcome | None:
        return None if self is State.NOT_RUN else Outcome(self.removeprefix("inferred-"))

    @property
    def inferred(self) -> bool:
        return self in (State.INFERRED_BUG, State.INFERRED_PASS)

    @property
    def affected(self) -> bool:
        return self in (State.BUG, State.INFERRED_BUG)

    @property
    def passes(self) -> bool:
        return self in (State.PASS, State.INFERRED_PASS)


@dataclass(frozen=True)
class Stretch:
    states: dict[str, State]
    """Of consecutive releases."""

    @property
    def releases(self) -> list[str]:
        return list(self.states)

    @property
    def label(self) -> str:
        return span(self.releases)

    @property
    def outcome(self) -> Outcome | None:
        """None where no result covers them."""
        return next(iter(self.states.values())).outcome

    @property
    def measured(self) -> tuple[str, ...]:
        return tuple(version for version, state in self.states.items() if state.outcome and not state.inferred)

    @property
    def inferred(self) -> int:
        return sum(state.inferred for state in self.states.values())


def states_of(releases: Sequence[Release], verdicts: Mapping[str, Verdict]) -> dict[str, State]:
    known = {version: State(f"inferred-{outcome}") for version, outcome in infer(releases, verdicts).items()}
    known |= {version: State(verdict.outcome) for version, verdict in verdicts.items()}
    return {release.version: known.get(release.version, State.NOT_RUN) for release in releases}


def stretches(states: Mapping[str, State], alike: Callable[[str], object] | None = None) -> list[Stretch]:
    """Groups neighbours that have one outcome, measured or inferred, or else the same value of `alike`."""
    groups = groupby(states, alike or (lambda version: states[version].outcome))
    return [Stretch({version: states[version] for version in group}) for _, group in groups]
