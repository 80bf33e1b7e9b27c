"""Results from several kinds of host share one timeline, so a change of host can look like a release's doing."""

from repro.registry.history import History
from repro.registry.model import Host
from repro.registry.verdict import Transition


def controls_needed(history: History, host: Host) -> list[str]:
    """The releases that this host must run too, to see both sides of a boundary of which it has seen one."""
    sides = (side for boundary in _unattested(history, host) for side in boundary.sides)
    return [side for side in sides if all(attempt.run.host != host for attempt in history.measured[side].attempts)]


def why_withheld(history: History, host: Host) -> str | None:
    """Why a boundary that rests on this host's results must not be published."""
    doubtful = _unattested(history, host)
    if not doubtful:
        return None
    return (
        f"{history.case.package} {doubtful[0].before} and {doubtful[0].at} differ only when run on different kinds of "
        f"host, so the host may be the cause. This one is {host.platform}, {host.processor}, {host.backend}."
    )


def _unattested(history: History, host: Host) -> list[Transition]:
    """Boundaries of which this host saw one side, and no host both."""
    found = []
    for boundary in history.transitions:
        if boundary.before is not None:
            before, at = (_witnesses(history, version) for version in boundary.sides)
            if not before & at and host in before | at:
                found.append(boundary)
    return found


def _witnesses(history: History, version: str) -> set[Host]:
    known = history.measured[version]
    return {attempt.run.host for attempt, verdict in known.runs if verdict.outcome is known.verdict.outcome}
