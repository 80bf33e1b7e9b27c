"""What the runner tells whoever is watching. It prints nothing itself."""

from collections.abc import Callable
from dataclasses import dataclass

from repro.registry.verdict import Transition, Verdict


@dataclass(frozen=True)
class Remark:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class ProbeStarted:
    number: int
    label: str


@dataclass(frozen=True)
class ProbeFinished:
    number: int
    label: str
    verdict: Verdict | None
    """None if it ended in a fault."""
    seconds: float
    """How long the script ran or, if it never started, how long it took to find that out."""
    has_symptoms: bool = True
    """False while any failure counts as "another error", for want of a symptom."""
    is_compared: bool = False
    """Then a pass says only that it ran."""
    forked: bool = False


@dataclass(frozen=True)
class StepsLeft:
    about: int


@dataclass(frozen=True)
class BoundarySeen:
    """Not yet confirmed."""

    name: str
    package: str
    transition: Transition


@dataclass(frozen=True)
class ReadingRelease:
    package: str
    version: str
    number: int
    total: int


Event = Remark | ReadingRelease | ProbeStarted | ProbeFinished | StepsLeft | BoundarySeen
Observer = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The observer for callers that want no progress."""
