"""In which releases an error can happen, and where that starts and stops."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from repro.registry.api.surface import Found, Presence


class Fit(enum.Enum):
    WORKS = enum.auto()
    PERHAPS = enum.auto()
    """It may work, through a hook or `**kwargs`."""
    FAILS = enum.auto()
    """With the very error that was pasted."""
    FAILS_OTHERWISE = enum.auto()
    UNKNOWN = enum.auto()

    @property
    def may_work(self) -> bool:
        return self in (Fit.WORKS, Fit.PERHAPS)


Fits = Mapping[str, Fit]
"""By version, oldest first."""


@dataclass(frozen=True)
class Failing:
    """Neighbouring releases that do not work, of which some give the error."""

    versions: Sequence[str]
    worked: str | None
    """The release before them, if it is known that the first of them made the difference."""
    works_again: str | None


def fit_of(found: Found) -> Fit:
    """For an error that says it is missing. That proves it of a name which reading could only not find."""
    if found.presence in (Presence.ABSENT, Presence.UNDECLARED):
        return Fit.FAILS_OTHERWISE if found.ownerless else Fit.FAILS
    return {Presence.PRESENT: Fit.WORKS, Presence.HINTED: Fit.PERHAPS}.get(found.presence, Fit.UNKNOWN)


def failing_stretches(fits: Fits) -> Iterator[Failing]:
    """The newest first."""
    versions = list(fits)
    groups = [list(group) for may_work, group in groupby(versions, lambda v: fits[v].may_work) if not may_work]
    for group in reversed(groups):
        states = [fits[version] for version in group]
        if Fit.FAILS not in states:
            continue
        first, after = versions.index(group[0]), versions.index(group[-1]) + 1
        clear_start = first and Fit.UNKNOWN not in states[: states.index(Fit.FAILS)]
        clear_end = Fit.UNKNOWN not in states[::-1][: states[::-1].index(Fit.FAILS)]
        again = next((version for version in versions[after:] if fits[version] is not Fit.PERHAPS), None)
        works_again = again if again and clear_end and fits[again] is Fit.WORKS else None
        yield Failing(group, versions[first - 1] if clear_start else None, works_again)
