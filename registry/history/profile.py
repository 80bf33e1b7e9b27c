"""What look-ups need of a case, without the evidence. Small enough to hold for every case at once."""

from dataclasses import dataclass, field
from datetime import datetime

from repro.registry.case import Case
from repro.registry.history.history import Histories, History
from repro.registry.history.remedies import CaseAdvice, advice_for
from repro.registry.history.summary import Summary, summarise
from repro.registry.history.workarounds import Workaround, workarounds_of
from repro.registry.model import Device, Release
from repro.registry.verdict import Outcome, State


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
    advice: CaseAdvice = field(default_factory=CaseAdvice)


def profile_of(histories: Histories) -> Profile:
    own = {device: history for (variant, device), history in histories.items() if variant is None}
    main = next((history for history in own.values() if _decides(history)), own["cpu"])
    case = main.case
    releases = {release.version: release for history in own.values() for release in history.releases}
    workarounds = workarounds_of(histories)
    return Profile(
        case=case,
        device=main.device,
        verdict=summarise(main),
        pin=pin.requirement if (pin := main.pin) else None,
        pin_remarks=pin.remarks if pin else (),
        advice=advice_for(main, pin, workarounds),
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
