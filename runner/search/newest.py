"""The newest set of versions that passes.

It descends from the newest of everything, giving a package a ceiling for each failure, until a set passes. Then it
climbs, trying the releases above each ceiling. A ceiling is only a guess until the climb has failed to lift it, so a
wrong hint or a misled bisection costs probes and never changes what is claimed.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate, combinations
from typing import Protocol

from packaging.version import Version

from repro.registry.model import Release, within

Versions = Mapping[str, str]

LATER_RELEASES, LATER_HEAVY_RELEASES = 24, 3
"""How many of a held package's later releases are run."""
_PAIRED_UP_TO = 6
_SUSPECT_WEIGHT, _HEAVY_WEIGHT = 10.0, 0.05
_EVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Bounds:
    """Both are inclusive, and neither asks for a package."""

    floors: Versions = field(default_factory=dict)
    ceilings: Versions = field(default_factory=dict)

    def exactly(self, package: str, version: str) -> "Bounds":
        return Bounds({**self.floors, package: version}, {**self.ceilings, package: version})

    def under(self, ceilings: Versions) -> "Bounds":
        return Bounds(self.floors, {**self.ceilings, **ceilings})

    def lifting(self, packages: Collection[str]) -> "Bounds":
        return Bounds(self.floors, {name: top for name, top in self.ceilings.items() if name not in packages})


@dataclass(frozen=True)
class Hint:
    """Consecutive releases that are expected to give a failure that was seen."""

    package: str
    versions: Sequence[str]
    certain: bool
    reason: str = ""


class Ground(Protocol):
    """What the search asks of the index, the resolver and the tests."""

    def releases(self, package: str) -> Sequence[Release]:
        """Those that it may move to, in version order."""

    def is_heavy(self, package: str) -> bool:
        """Whether each of its releases takes gigabytes."""

    def is_direct(self, package: str) -> bool:
        """Whether the project itself asks for it."""

    def follows(self, package: str) -> bool:
        """Whether it is to move only where another package needs that."""

    def resolve(self, bounds: Bounds, keeping: Versions | None = None) -> Versions | None:
        """The newest set or, given versions to keep, the nearest one."""

    def failures(self, versions: Versions) -> Collection[str]:
        """The tests that fail. Asking again runs nothing."""

    def hints(self, versions: Versions) -> Sequence[Hint]: ...

    def suspects(self, versions: Versions) -> Sequence[str]:
        """The packages that its failure points to, likeliest first."""


@dataclass
class Hold:
    """What became of each release above the one at which a package stays."""

    package: str
    failed: dict[str, Versions] = field(default_factory=dict)
    """Each with the set in which it was run."""
    unresolvable: list[str] = field(default_factory=list)
    expected_to_fail: dict[str, Hint] = field(default_factory=dict)
    not_run: list[str] = field(default_factory=list)

    @property
    def at(self) -> str:
        return min(self.failed, key=Version)


@dataclass(frozen=True)
class _Move:
    versions: Versions
    bounds: Bounds
    """Those that hold from then on, if it passes."""


class NewestSet:
    def __init__(self, ground: Ground, start: Versions, exhaustive: bool = False) -> None:
        """`start` passes, and no package goes below it."""
        self.best = start
        """It has always passed, so it is the answer wherever the search is stopped."""
        self._ground = ground
        self._exhaustive = exhaustive
        self._bounds = Bounds(start)
        self._hinted: set[tuple[str, str]] = set()
        self._holds: dict[str, Hold] = {}

    def search(self) -> list[Hold]:
        self._descend()
        while move := next((move for move in self._moves() if not self._ground.failures(move.versions)), None):
            self.best, self._bounds = move.versions, move.bounds
            self._descend()
        return [hold for _, hold in sorted(self._holds.items()) if hold.failed]

    def _descend(self) -> None:
        while (target := self._ground.resolve(self._bounds)) and target != self.best:
            if not self._ground.failures(target):
                self.best = target
            elif ceilings := self._from_hints(target) or self._from_bisecting(target):
                self._bounds = self._bounds.under(ceilings)
            else:
                return

    def _from_hints(self, target: Versions) -> Versions:
        ceilings: dict[str, str] = {}
        follows = self._ground.follows
        for hint in sorted(self._ground.hints(target), key=lambda hint: Version(hint.versions[0]), reverse=True):
            package, first = hint.package, hint.versions[0]
            # Where the set that passes is past the change already, the change is not what fails.
            applies = _rises(package, self.best, {package: first}) and not _rises(package, target, {package: first})
            if applies and package in target and (package, first) not in self._hinted and not follows(package):
                self._hinted.add((package, first))
                below = [version for version in self._later(package) if Version(version) < Version(first)]
                ceilings[package] = below[-1] if below else self.best[package]
        return ceilings

    def _from_bisecting(self, target: Versions) -> Versions:
        """Replays the releases in the order of their dates, which keeps each beside the packages of its time."""
        ground, origin, sought = self._ground, self.best, self._ground.failures(target)
        first, steps = self._steps(target)
        suspects = ground.suspects(target)
        weights = (
            _HEAVY_WEIGHT if ground.is_heavy(name) else _SUSPECT_WEIGHT if name in suspects else 1 for name, _ in steps
        )
        reached = [0, *accumulate(weights)]
        low, high, before, after = 0, len(steps), origin, target
        while high - low > 1:
            half = (reached[low] + reached[high]) / 2
            middle = min(range(low + 1, high), key=lambda point: abs(reached[point] - half))
            versions = ground.resolve(self._bounds.under({**first, **dict(steps[:middle])})) or before
            failures = ground.failures(versions)
            if any(within(test, other) or within(other, test) for test in failures for other in sought):
                high, after = middle, versions
            else:
                low, before = middle, versions
                self.best = self.best if failures else versions
        # Several packages may move in one step. If the wrong one is blamed and can move alone, the climb lifts it.
        named = [*ground.suspects(after), *filter(ground.is_direct, after), *(name for name, _ in steps[low:high])]
        for name in sorted([*named, *after], key=ground.follows):
            if _rises(name, before, after) and _rises(name, before, target):
                return {name: max(before[name], self.best.get(name, "0"), key=Version)}
        return next(({name: self.best[name]} for name in target if _rises(name, self.best, target)), {})

    def _steps(self, target: Versions) -> tuple[Versions, list[tuple[str, str]]]:
        """The ceilings at which the way from the best set to the target begins, and each one that is then raised."""
        first = {name: self.best[name] for name in target if name in self.best}
        dated = []
        for name, top in target.items():
            lowest, since = Version(first.get(name, "0")), _EVER
            for release in self._ground.releases(name):
                if lowest < Version(release.version) <= Version(top):
                    since = max(since, release.uploaded or since)  # A backport may be younger than the next series.
                    dated.append((self._ground.is_heavy(name), since, name, release.version))
        dated.sort(key=lambda step: step[:3])
        began = min((since for _, since, name, _ in dated if name in self.best), default=_EVER)
        steps = []
        for _, since, name, version in dated:
            if name not in first or (name not in self.best and since < began):
                first[name] = version
            else:
                steps.append((name, version))
        return first, steps

    def _moves(self) -> Iterator[_Move]:
        """What could be better than the best set. The likeliest come first, since a success changes all the rest."""
        capped = sorted(self._bounds.ceilings)
        self._holds = {name: Hold(name) for name in capped if name in self.best}
        for hold in self._holds.values():
            yield from self._first_that_resolves(hold, self._later(hold.package))
        for hold in self._holds.values():
            yield from self._first_that_resolves(hold, self._later(hold.package)[::-1])
        # Two packages may each fail without the other's new release, and declare nothing of it.
        groups: list[Sequence[str]] = [(name,) for name in capped if name not in self.best]
        groups += combinations(capped, 2) if 2 < len(capped) <= _PAIRED_UP_TO else ()
        groups += combinations(capped, len(capped) - 1) if len(capped) > 3 else ()
        for lifted in [*groups, capped]:
            bounds = self._bounds.lifting(lifted)
            versions = self._ground.resolve(bounds) or self.best
            if risen := {name: version for name, version in versions.items() if self._is_above_ceiling(name, version)}:
                yield _Move(versions, Bounds({**bounds.floors, **risen}, bounds.ceilings))
        for hold in self._holds.values():
            yield from self._remaining(hold)

    def _is_above_ceiling(self, package: str, version: str) -> bool:
        return _rises(package, self._bounds.ceilings, {package: version})

    def _first_that_resolves(self, hold: Hold, versions: Sequence[str]) -> Iterator[_Move]:
        for version in versions:
            yield from self._at(hold, version)
            if version in hold.failed:
                return

    def _remaining(self, hold: Hold) -> Iterator[_Move]:
        """The newest of each series first, so that a long history is sampled evenly."""
        left = [v for v in reversed(self._later(hold.package)) if v not in hold.failed and v not in hold.unresolvable]
        if not (left and hold.failed):
            return
        newest_of_series = {Version(version).release[:2]: version for version in reversed(left)}.values()
        hints = [] if self._exhaustive else self._ground.hints(hold.failed[hold.at])
        hints = [hint for hint in hints if hint.certain and hint.package == hold.package and hold.at in hint.versions]
        budget = LATER_HEAVY_RELEASES if self._ground.is_heavy(hold.package) else LATER_RELEASES
        for version in sorted(left, key=lambda version: version not in newest_of_series):
            if hint := next((hint for hint in hints if version in hint.versions), None):
                hold.expected_to_fail[version] = hint
            elif len(hold.failed) > budget and not self._exhaustive:
                hold.not_run.append(version)
            else:
                yield from self._at(hold, version)

    def _at(self, hold: Hold, version: str) -> Iterator[_Move]:
        """With the rest at their newest, and then as they are, since it may let a broken release in."""
        if version in hold.failed or version in hold.unresolvable:
            return
        bounds = self._bounds.exactly(hold.package, version)
        # With no failure below it, the ceiling was a wrong guess, and all above is open again.
        is_past_a_failure = any(Version(failed) < Version(version) for failed in hold.failed)
        for keeping in (None, self.best):
            versions = self._ground.resolve(bounds, keeping)
            if versions is None or not _rises(hold.package, self.best, versions):
                break
            yield _Move(versions, bounds if is_past_a_failure else bounds.lifting([hold.package]))
            hold.failed[version] = versions
        if version not in hold.failed:
            hold.unresolvable.append(version)

    def _later(self, package: str) -> list[str]:
        current = Version(self.best[package])
        return [release.version for release in self._ground.releases(package) if Version(release.version) > current]


def _rises(package: str, old: Versions, new: Versions) -> bool:
    return package in old and package in new and Version(old[package]) < Version(new[package])
