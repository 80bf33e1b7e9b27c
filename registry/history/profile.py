"""What look-ups need of a case, without the evidence. Small enough to hold for every case at once."""

from dataclasses import dataclass, field
from datetime import datetime

from repro.registry.case import Case
from repro.registry.history.history import Histories, History
from repro.registry.history.summary import Summary, summarise
from repro.registry.model import Device, Release
from repro.registry.util import span
from repro.registry.verdict import Outcome, State, stretches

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

    def trial_on(self, version: str, device: Device) -> WorkaroundResult | None:
        return next((result for result in self.trials.get(device, ()) if version in result.measured), None)


@dataclass(frozen=True)
class Profile:
    case: Case
    device: Device
    """That of `verdict` and `pin`: the CPU, unless only a GPU could tell."""
    verdict: Summary
    pin: str | None
    releases: tuple[Release, ...]
    states: dict[Device, dict[str, State]]
    """In version order."""
    flaky: dict[Device, tuple[str, ...]]
    companions: dict[Device, dict[str, dict[str, str]]]
    """For each measured release, the versions of the case's other dependencies beside it."""
    workarounds: tuple[Workaround, ...]
    last_measured: datetime | None
    other_errors: dict[Device, dict[str, str]] = field(default_factory=dict)
    """For each release that fails another way, how."""
    pin_remarks: tuple[str, ...] = ()


def profile_of(histories: Histories) -> Profile:
    own = {device: history for (variant, device), history in histories.items() if variant is None}
    main = next((history for history in own.values() if _decides(history)), own["cpu"])
    case = main.case
    releases = {release.version: release for history in own.values() for release in history.releases}
    workarounds = tuple(
        Workaround(
            name,
            workaround.description,
            {device: _trials(own[device], histories[name, device]) for device in own if (name, device) in histories},
        )
        for name, workaround in case.table.workarounds.items()
    )
    return Profile(
        case=case,
        device=main.device,
        verdict=summarise(main),
        pin=pin.requirement if (pin := main.pin) else None,
        pin_remarks=pin.remarks if pin else (),
        releases=tuple(releases.values()),
        states={device: history.states for device, history in own.items()},
        flaky={
            device: tuple(version for version, reading in history.measured.items() if reading.flaky)
            for device, history in own.items()
        },
        companions={device: _companions(history) for device, history in own.items()},
        workarounds=workarounds,
        last_measured=max(filter(None, (history.last_measured for history in own.values())), default=None),
        other_errors={
            device: {
                v: verdict.detail for v, verdict in history.verdicts.items() if verdict.outcome is Outcome.OTHER_ERROR
            }
            for device, history in own.items()
        },
    )


def _decides(history: History) -> bool:
    return any(reading.verdict.outcome.decisive for reading in history.measured.values())


def _companions(history: History) -> dict[str, dict[str, str]]:
    names = sorted(history.case.recipe().names - {history.case.package})
    installed = {v: reading.environment.packages for v, reading in history.measured.items() if reading.environment}
    return {v: {name: packages[name] for name in names if name in packages} for v, packages in installed.items()}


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
