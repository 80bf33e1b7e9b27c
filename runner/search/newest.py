"""The newest set of versions that passes.

It descends from the newest of everything, giving a package a ceiling for each failure, until a set passes. Then it
climbs, trying the releases above each ceiling. A ceiling is only a guess until the climb has failed to lift it, so a
wrong hint or a misled bisection costs probes and never changes what is claimed.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate, combinations, pairwise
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

    def failures(self, versions: Versions) -> Mapping[str, str]:
        """The tests that fail, each with its kind of error. Asking again runs nothing."""

    def hints(self, versions: Versions) -> Sequence[Hint]: ...

    def suspects(self, versions: Versions) -> Sequence[str]:
        """The packages that its failure points to, likeliest first."""


@dataclass
class Holdback:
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
        self._holds: dict[str, Holdback] = {}

    def search(self) -> list[Holdback]:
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
        for hint in sorted(self._ground.hints(target), key=lambda hint: Version(hint.versions[0]), reverse=True):
            package, first = hint.package, hint.versions[0]
            # Where the set that passes is past the change already, the change is not what fails.
            applies = _rises(package, self.best, {package: first}) and not _rises(package, target, {package: first})
            if applies and package in target and not self._ground.follows(package):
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
        self._holds = {name: Holdback(name) for name in capped if name in self.best}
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
        yield from self._remaining()

    def _is_above_ceiling(self, package: str, version: str) -> bool:
        return _rises(package, self._bounds.ceilings, {package: version})

    def _first_that_resolves(self, hold: Holdback, versions: Sequence[str]) -> Iterator[_Move]:
        for version in versions:
            yield from self._at(hold, version)
            if version in hold.failed:
                return

    def _remaining(self) -> Iterator[_Move]:
        """The releases between those that failed. The packages take turns, since a success ends all the rest."""
        holds = [hold for hold in self._holds.values() if hold.failed]
        while gaps := [(hold, *gap) for hold in holds for gap in self._gaps(hold) if self._may_run_more(hold)]:
            hold, _, gap = max(gaps, key=lambda found: (found[1], -len(found[0].failed), len(found[2])))
            # The last of a series has all its fixes.
            series = Version(gap[len(gap) // 2]).release[:2]
            in_series = [version for version in gap if Version(version).release[:2] == series]
            yield from self._at(hold, gap[len(gap) // 2] if in_series[-1] == gap[-1] else in_series[-1])
        for hold in holds:
            hold.not_run = [version for _, gap in self._gaps(hold) for version in gap]

    def _may_run_more(self, hold: Holdback) -> bool:
        budget = LATER_HEAVY_RELEASES if self._ground.is_heavy(hold.package) else LATER_RELEASES
        return self._exhaustive or len(hold.failed) <= budget

    def _gaps(self, hold: Holdback) -> Iterator[tuple[bool, list[str]]]:
        """Each with whether its ends fail differently, so that one fault may end before the next begins."""
        later = [version for version in self._later(hold.package) if version not in hold.unresolvable]
        for version, versions in () if self._exhaustive else hold.failed.items():
            for hint in self._ground.hints(versions):
                if hint.certain and hint.package == hold.package and version in hint.versions:
                    hold.expected_to_fail |= dict.fromkeys(set(later).intersection(hint.versions), hint)
        hold.expected_to_fail = {v: hint for v, hint in hold.expected_to_fail.items() if v not in hold.failed}
        for low, high in pairwise(sorted(hold.failed, key=Version)):
            between = later[later.index(low) + 1 : later.index(high)]
            if gap := [version for version in between if version not in hold.expected_to_fail]:
                yield self._ground.failures(hold.failed[low]) != self._ground.failures(hold.failed[high]), gap

    def _at(self, hold: Holdback, version: str) -> Iterator[_Move]:
        """With the rest at their newest and, since one of those may be what fails, then as they are."""
        if version in hold.failed or version in hold.unresolvable:
            return
        bounds = self._bounds.exactly(hold.package, version)
        above = [later for later in self._later(hold.package) if Version(later) > Version(version)]
        known = [self._ground.failures(versions) for versions in hold.failed.values()]
        for keeping in (None, self.best):
            versions = self._ground.resolve(bounds, keeping)
            if versions is None or not _rises(hold.package, self.best, versions):
                break
            yield _Move(versions, bounds if above and above[0] in hold.failed else bounds.lifting([hold.package]))
            hold.failed[version] = versions
            if self._ground.failures(versions) in known:
                break
        if version not in hold.failed:
            hold.unresolvable.append(version)

    def _later(self, package: str) -> list[str]:
        current = Version(self.best[package])
        return [release.version for release in self._ground.releases(package) if Version(release.version) > current]


def _rises(package: str, old: Versions, new: Versions) -> bool:
    return package in old and package in new and Version(old[package]) < Version(new[package])
