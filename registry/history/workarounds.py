"""What a case's workarounds were measured to do."""

from dataclasses import dataclass

from repro.registry.history.history import Histories, History
from repro.registry.model import Device
from repro.registry.util import span
from repro.registry.verdict import Outcome, stretches

_TRIAL_WORDS = {
    Outcome.PASS: "works on",
    Outcome.BUG: "does not help on",
    Outcome.OTHER_ERROR: "fails another way on",
    Outcome.UNAVAILABLE: "could not be tested on",
}


@dataclass(frozen=True)
class WorkaroundResult:
    """What a workaround was measured to do on a run of affected releases."""

    outcome: Outcome
    measured: tuple[str, ...]
    skipped: int
    """Affected releases between those, on which it was not run."""

    @property
    def words(self) -> str:
        return _TRIAL_WORDS[self.outcome]

    def __str__(self) -> str:
        ran = len(self.measured)
        sample = f" (measured on {ran} of these {ran + self.skipped} releases)" if self.skipped else ""
        return f"{self.words} {span(self.measured)}{sample}"


@dataclass(frozen=True)
class Workaround:
    name: str
    description: str
    trials: dict[Device, tuple[WorkaroundResult, ...]]
    code: str = ""
    instead_of: str = ""

    def trial_on(self, version: str, device: Device) -> WorkaroundResult | None:
        return next((result for result in self.trials.get(device, ()) if version in result.measured), None)


def workarounds_of(histories: Histories) -> tuple[Workaround, ...]:
    own = {device: history for (variant, device), history in histories.items() if variant is None}
    return tuple(
        Workaround(
            name,
            written.description,
            {device: _trials(own[device], histories[name, device]) for device in own if (name, device) in histories},
            written.code.strip("\n"),
            written.instead_of.strip("\n"),
        )
        for name, written in own["cpu"].case.table.workarounds.items()
    )


def _trials(plain: History, worked_around: History) -> tuple[WorkaroundResult, ...]:
    """Only where the bug is: elsewhere a pass says nothing about the workaround."""
    results = []
    for affected in (stretch.releases for stretch in stretches(plain.states) if stretch.outcome is Outcome.BUG):
        tried = {version: worked_around.states[version] for version in affected if version in worked_around.measured}
        for alike in stretches(tried):
            first, last = alike.measured[0], alike.measured[-1]
            skipped = affected.index(last) - affected.index(first) + 1 - len(alike.measured)
            results.append(WorkaroundResult(worked_around.measured[first].outcome, alike.measured, skipped))
    return tuple(results)
