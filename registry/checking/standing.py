"""Where an environment stands with one case, and how an upgrade changes that."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from packaging.requirements import Requirement

from repro.registry.breakage.sides import Versions, any_moves
from repro.registry.history import Profile
from repro.registry.model import Device
from repro.registry.util import parse_requirement, parse_version
from repro.registry.util.names import public_version
from repro.registry.verdict import State

Effect = Literal["newly_hit", "fixed", "still_hit", "unknown"]


EFFECTS: tuple[Effect, ...] = ("newly_hit", "fixed", "still_hit", "unknown")


@dataclass(frozen=True)
class Standing:
    """Where one environment stands with one case."""

    version: str | None
    """Of the case's package, spelt as its results spell it. None if the environment does not have it."""
    state: State = State.NOT_RUN
    unmet: tuple[str, ...] = ()
    """The case's conditions that the environment fails."""
    undecided: tuple[str, ...] = ()
    """Conditions on packages whose versions are not known."""
    spared_by: tuple[str, ...] = ()
    """Those of the case's `unless` that the environment meets."""

    @property
    def exempt(self) -> bool:
        return self.version is None or bool(self.unmet or self.spared_by)

    @property
    def hit(self) -> bool:
        return not self.exempt and self.state.affected and not self.undecided

    @property
    def clear(self) -> bool:
        return self.exempt or self.state.passes


@dataclass(frozen=True)
class Impact:
    profile: Profile
    device: Device
    change: Effect
    before: Standing
    after: Standing
    only_if: tuple[str, ...]
    """Conditions on packages that neither environment lists. With any, the impact may not concern the user at all."""

    @property
    def unknown_before(self) -> bool:
        """Newly hit only in that no result covers the old environment."""
        return self.change == "newly_hit" and not self.before.clear

    @property
    def crash(self) -> str | None:
        """How the case's script fails on the new release, where that hides whether the bug is there."""
        return self._error(self.after) if self.change == "unknown" else None

    @property
    def crashed_before(self) -> bool:
        return self.crash is not None and self.crash == self._error(self.before)

    def _error(self, standing: Standing) -> str | None:
        return self.profile.other_errors.get(self.device, {}).get(standing.version or "")


class CaseView:
    """One case, as the two environments of an upgrade see it."""

    def __init__(self, profile: Profile, device: Device, listed: set[str]) -> None:
        self.profile = profile
        self.device: Device = "cuda" if profile.case.table.needs.gpu else device
        self._states = profile.states.get(self.device, {})
        self._spelling = {public_version(version): version for version in self._states}
        conditions = [parse_requirement(text) for text in profile.case.table.applies]
        self._conditions = [condition for condition in conditions if condition.name in listed]
        self.only_if = tuple(str(condition) for condition in conditions if condition.name not in listed)
        self._exceptions = [parse_requirement(text) for text in profile.case.table.unless]

    def standing(self, versions: Versions) -> Standing:
        stated = versions.get(self.profile.case.package)
        if stated is None:
            return Standing(None)
        version = self._spelling.get(public_version(stated), stated)
        met = {str(condition): _meets(condition, versions.get(condition.name)) for condition in self._conditions}
        unmet = tuple(text for text, answer in met.items() if answer is False)
        undecided = tuple(text for text, answer in met.items() if answer is None)
        spared = {str(exception): _meets(exception, versions.get(exception.name)) for exception in self._exceptions}
        undecided += tuple(f"a release outside {text}" for text, answer in spared.items() if answer is None)
        spared_by = tuple(text for text, answer in spared.items() if answer)
        return Standing(version, self._states.get(version, State.NOT_RUN), unmet, undecided, spared_by)

    def impact(self, old: Versions, new: Versions) -> Impact | None:
        before, after = self.standing(old), self.standing(new)
        change: Effect
        if after.hit:
            change = "still_hit" if before.hit else "newly_hit"
        elif after.clear and before.hit:
            change = "fixed"
        elif not after.clear and any_moves(packages_of(self.profile), old, new):
            change = "unknown"
        else:
            return None
        return Impact(self.profile, self.device, change, before, after, self.only_if)

    def may_hit(self, old: Versions, new: Versions) -> bool:
        standing = self.standing(new)
        is_new_release = standing.version not in (None, self.standing(old).version)
        return standing.hit or (not standing.clear and is_new_release and self.is_suspect(str(standing.version)))

    def is_suspect(self, version: str) -> bool:
        """Whether there is a reason to fear a release on which the case is neither known to pass nor to show."""
        if any(states.get(version, State.NOT_RUN).affected for states in self.profile.states.values()):
            return True  # On another device.
        position = bisect_left(self._decided, parse_version(version), key=parse_version)
        # A script that ran on an older release, and now fails in another way, has met some other breakage.
        if position and self._states.get(version) is State.OTHER_ERROR:
            return True
        return any(self._states[near].affected for near in self._decided[max(position - 1, 0) : position + 1])

    @cached_property
    def _decided(self) -> list[str]:
        return [version for version, state in self._states.items() if state.affected or state.passes]


def packages_of(profile: Profile) -> set[str]:
    table = profile.case.table
    return {table.package, *(parse_requirement(text).name for text in (*table.applies, *table.unless))}


def _meets(condition: Requirement, stated: str | None) -> bool | None:
    if stated is None or not condition.specifier:
        return stated is not None
    version = public_version(stated)
    return None if version is None else condition.specifier.contains(version, prereleases=True)
