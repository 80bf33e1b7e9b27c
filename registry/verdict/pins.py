"""The requirement to paste in order to stay clear of a bug. Every command's advice comes from here."""

from collections.abc import Iterable, Mapping, Sequence

from packaging.version import Version

from repro.registry.model import PYTHON_UNIT, Change
from repro.registry.verdict.outcome import Verdict
from repro.registry.verdict.transitions import Transition


def avoiding(
    package: str, transitions: Sequence[Transition], verdicts: Mapping[str, Verdict], cause: Sequence[Change] = ()
) -> str | None:
    """Admits the newest stretch seen to pass, and none of the gaps around it. None where no release is seen to pass.

    `cause` is that of the last transition. If it is not `package`, the pin is on the packages that it names.
    """
    if not transitions or transitions[-1].kind == "appeared":
        return None
    last = transitions[-1]
    if cause and package not in {change.package for change in cause}:
        backwards = [Change(change.package, change.new, change.old) for change in cause]
        return undoing(cause if last.kind == "broke" else backwards)
    if last.kind == "fixed":
        # An open pin installs the newest release, so it must not be one that was tried and did not pass.
        told = max((version for version, verdict in verdicts.items() if verdict.outcome.decisive), key=Version)
        return f"{package}>={last.at}" + ("" if told == max(verdicts, key=Version) else f",<={told}")
    lower = f">={transitions[-2].at}," if len(transitions) > 1 else ""
    return f"{package}{lower}" + (f"<{last.at}" if last.exact else f"<={last.before}")


def undoing(changes: Iterable[Change]) -> str | None:
    """Keeps each package on the side of `old`, which passes. With no failing version to keep away from, it is exact."""
    pins = []
    for change in changes:
        if change.package != PYTHON_UNIT and change.old:
            operator = "==" if not change.new else "<=" if Version(change.old) < Version(change.new) else ">="
            pins.append(f"{change.package}{operator}{change.old}")
    return " ".join(pins) or None
