"""One set of versions to install, as near to what was asked as goes together.

`site/assets/upgrade/install.js` does the same; a browser test holds both.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile

from packaging.requirements import Requirement

from repro.registry.api.library import ApiHistory
from repro.registry.breakage.conflicts import ConflictFinder
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.breakage.sides import Versions, any_moves
from repro.registry.checking.advice import installable, is_downgrade, too_old
from repro.registry.checking.check import Check, stated_versions
from repro.registry.checking.objections import Care, Objections
from repro.registry.checking.standing import CaseView
from repro.registry.checking.upgrade import known_releases
from repro.registry.checking.version_set import ChosenVersion, Ranges, VersionSet
from repro.registry.grids.pairs import releases_for, standing_of
from repro.registry.history import Profile, Remedy
from repro.registry.model import Device
from repro.registry.util import exact_version, parse_requirement
from repro.registry.util.names import public_version, same_release

_MOST_TRIES = 20_000
_Candidates = Callable[[str], Iterable[str]]
_Barred = dict[tuple[str, str], str]
"""The case that each release is too old for."""


@dataclass(frozen=True)
class _Leeway:
    care: Care = Care.FAILURES
    downgrades: bool = False
    gives_way: bool = False
    """Whether an exact target may be missed."""


_LEEWAYS = (
    _Leeway(Care.CASES),
    _Leeway(),
    _Leeway(downgrades=True),
    _Leeway(Care.CASES, gives_way=True),
    _Leeway(downgrades=True, gives_way=True),
)


class SetChooser:
    def __init__(
        self,
        profiles: Sequence[Profile],
        history: ApiHistory,
        requirements: DeclaredRequirements,
        finder: ConflictFinder,
        check: Check,
        targets: Sequence[str],
        device: Device,
    ) -> None:
        """`profiles` are the cases that count, and `check` includes the forced moves."""
        self._profiles, self._history, self._requirements = profiles, history, requirements
        self._before, self._after = stated_versions(check.before), stated_versions(check.after)
        self._python, self._grids = check.after.python, check.grids
        self._targets = {target.name: target for target in map(parse_requirement, targets)}
        listed = self._before.keys() | self._after.keys()
        views = (CaseView(profile, device, listed) for profile in profiles if not profile.case.table.repository)
        self._views = [view for view in views if not view.only_if and not view.standing(self._before).hit]
        self._objections = Objections(history, requirements, finder, self._views, check)

    def choose(self) -> VersionSet | None:
        """None if no set was found."""
        asked = self._targets
        exact = {name for name, target in asked.items() if exact_version(target)}
        names = [
            name
            for name, version in self._after.items()
            if public_version(version) and (name in asked or self._releases(name))
        ]
        # As an installer does, it lets a package say what it needs before those are chosen.
        names.sort(key=lambda name: (name not in exact, name not in asked, -len(self._needed_by(name)), name))
        towards, elsewhere = cache(self._towards), cache(self._elsewhere)

        def candidates(leeway: _Leeway, name: str) -> Iterator[str]:
            if name in asked:
                yield from towards(asked[name], leeway.gives_way or name not in exact)
                return
            yield self._before[name]
            # An old release seldom says what it cannot work with, so going back needs a reason.
            has_reason = self._goes_back(name) or (leeway.downgrades and any(map(self._goes_back, exact)))
            yield from elsewhere(name, has_reason)

        for leeway in _LEEWAYS:
            search = partial(self._best_set, names, partial(candidates, leeway))
            if found := search(leeway.care):
                # Steering clear of one case is no reason to run into several.
                hit_as_asked = {view.profile.case.id for view in self._hit_by({})}
                may_be_worse = leeway.care is Care.CASES and not hit_as_asked.issuperset(found.newly_hit)
                plainer = search(Care.GRID_DOUBTS) if may_be_worse else None
                return plainer if plainer and len(plainer.newly_hit) < len(found.newly_hit) else found
        return None

    def _best_set(self, names: Sequence[str], candidates: _Candidates, care: Care) -> VersionSet | None:
        if not (versions := self._first_set(names, candidates, care)):
            return None
        return self._described(*self._avoiding_cases(versions, candidates, care), care)

    def _avoiding_cases(self, versions: Versions, candidates: _Candidates, care: Care) -> tuple[Versions, _Barred]:
        """One case that cannot be avoided is no reason to hit another, which an upgrade of some package avoids."""
        barred: _Barred = {}

        def search(without: _Barred) -> Versions | None:
            return self._first_set(
                list(versions), lambda name: (v for v in candidates(name) if (name, v) not in without), care
            )

        for view, remedy in list(self._remedies(versions)):
            if (name := str(remedy.package)) in versions:
                hitting = (v for v in candidates(name) if view.standing({**self._after, **versions, name: v}).hit)
                more = {(name, version): view.profile.case.id for version in hitting} | barred
                if (found := search(more)) and len(self._hit_by(found)) < len(self._hit_by(versions)):
                    versions, barred = found, more
        return versions, barred

    def _hit_by(self, versions: Versions) -> list[CaseView]:
        return [view for view in self._views if view.standing({**self._after, **versions}).hit]

    def _remedies(self, versions: Versions) -> Iterator[tuple[CaseView, Remedy]]:
        """For each case that they newly hit, the best upgrade of another package that avoids it."""
        whole = {**self._after, **versions}
        for view in self._hit_by(versions):
            if (impact := view.impact(self._before, whole)) and (remedy := next(too_old(impact, whole), None)):
                yield view, remedy

    def _described(self, versions: Versions, barred: _Barred, care: Care) -> VersionSet:
        whole = {**self._after, **versions}
        chosen = (self._chosen(name, versions, barred, care) for name in sorted(versions))
        ranges = Ranges(self._requirements, whole, versions)
        remedies = {view.profile.case.id: remedy for view, remedy in self._remedies(versions) if ranges.admit(remedy)}
        hit = [view.profile.case.id for view in self._hit_by(versions) if view.profile.case.id not in remedies]
        return VersionSet([*filter(None, chosen), *ranges.needed(remedies)], hit, list(self._unproven(whole)))

    def _releases(self, name: str) -> list[str]:
        """Newest first. Where some were read, one that was not would seem to require nothing."""
        if (package := self._history.package(name)).versions:
            return self._requirements.installable(package)[::-1]
        in_grids = (list(grid.releases[name]) for grid in self._grids if name in grid.packages)
        releases = known_releases(self._profiles, name) or next(in_grids, [])
        return [release.version for release in reversed(releases) if installable(release, self._python)]

    def _is_unread(self, name: str, version: str) -> bool:
        package = self._history.package(name)
        return bool(package.versions) and not package.covers(version)

    def _needed_by(self, name: str) -> list[str]:
        found = [name]
        for other in found:
            declared = self._requirements.of(other, self._after[other])
            found += [needs for needs in declared if needs in self._after and needs not in found]
        return found

    def _towards(self, target: Requirement, gives_way: bool) -> list[str]:
        """From the target back to the version in use."""
        name, old, new = target.name, self._before.get(target.name), self._after[target.name]
        releases, is_for_another_python = self._releases(name), self._requirements.needs_another_python(name, new)
        first = [] if is_for_another_python or (self._is_unread(name, new) and not exact_version(target)) else [new]
        if not gives_way:
            return first
        if is_downgrade(old, new):
            between = [v for v in reversed(releases) if is_downgrade(v, new) and is_downgrade(old, v)]
        else:
            between = [v for v in releases if is_downgrade(new, v) and not is_downgrade(old, v)]
        between += [old] if old and public_version(old) else []
        # Giving way is no cure for a failing pair if it only leads to where the grid ends.
        for grid in self._grids:
            if name in grid.packages and (standing := standing_of(grid, self._after)) and standing.cell.state.affected:
                between = [version for version in between if releases_for(grid, name, version)]
        return [*first, *(v for v in between if exact_version(target) or target.specifier.contains(v, True))]

    def _elsewhere(self, name: str, may_go_back: bool) -> list[str]:
        """The releases besides the one in use: the newest of the least risk, or the nearest older one."""
        old, releases = self._before[name], self._releases(name)
        newer = [version for version in releases if is_downgrade(version, old)]
        older = [version for version in releases if may_go_back and is_downgrade(old, version)]
        # Going back is no cure if it only leads to where a grid ends.
        stated = {**self._after, name: old}
        for grid in self._grids:
            if name in grid.packages and all(releases_for(grid, side, stated.get(side)) for side in grid.packages):
                older = [version for version in older if releases_for(grid, name, version)]
        older.sort(key=lambda version: not self._requirements.pins_one_of(name, version, self._after))
        newer.sort(key=partial(self._risk, name))
        return [*older, *newer] if self._goes_back(name) else [*newer, *older]

    def _risk(self, name: str, version: str) -> tuple[int, bool, int]:
        """The cases that it is known to hit, that it was not built for the other releases, and those that it may."""
        versions = {**self._after, name: version}
        own = [view for view in self._views if view.profile.case.package == name]
        return (
            sum(view.standing(versions).hit for view in own),
            not self._requirements.pins_one_of(name, version, self._after),
            sum(view.may_hit(self._before, versions) for view in own),
        )

    def _goes_back(self, name: str) -> bool:
        return is_downgrade(self._before.get(name), self._after[name])

    def _first_set(self, names: Sequence[str], candidates: _Candidates, care: Care) -> dict[str, str] | None:
        """Backtracks, straight to the last package that had a part in a dead end."""
        tries = iter(range(_MOST_TRIES))

        def extend(chosen: dict[str, str]) -> dict[str, str] | set[str]:
            if len(chosen) == len(names):
                return chosen
            name, blamed = names[len(chosen)], set[str]()
            for version, _ in zip(candidates(name), tries, strict=False):
                objecting = (pin[0] for pin in chosen.items() if self._objections.first(pin, (name, version), care))
                if other := next(objecting, None):
                    blamed.add(other)
                elif isinstance(found := extend(chosen | {name: version}), dict) or name not in found:
                    return found
                else:
                    blamed |= found - {name}
            return blamed

        return found if isinstance(found := extend({}), dict) else None

    def _chosen(self, name: str, versions: Versions, barred: _Barred, care: Care) -> ChosenVersion | None:
        def objection(version: str) -> str | None:
            others = (pin for pin in versions.items() if pin[0] != name)
            return next(filter(None, (self._objections.first(pin, (name, version), care) for pin in others)), None)

        old, new, target = self._before.get(name), versions[name], self._targets.get(name)
        wanted = self._after[name] if target else self._before[name]
        if same_release(wanted, new):
            because = None
        elif target and self._requirements.needs_another_python(name, wanted):
            because = f"{name} {wanted} needs another Python than {self._python}"
        else:
            alone = f"hits {barred[name, wanted]}" if (name, wanted) in barred else "was not read"
            because = objection(wanted) or f"{name} {wanted} {alone}"
        if not (target or because):
            return None
        requirement = f"{name}=={new}"
        # Which Pythons a release supports is known only if it was read, so the installer is left some room.
        if not self._history.package(name).versions and not (target and exact_version(target)):
            below = (v for v in self._releases(name) if is_downgrade(new, v) and not is_downgrade(old, v))
            below = (version for version in below if (name, version) not in barred)
            room = list(takewhile(lambda v: not objection(v) and self._risk(name, v) <= self._risk(name, new), below))
            requirement = f"{name}>={room[-1]},<={new}" if room else requirement
        return ChosenVersion(name, old, requirement, is_downgrade(old, new), because, new, self._is_yanked(name, new))

    def _is_yanked(self, name: str, version: str) -> bool:
        yanked = [release.version for release in known_releases(self._profiles, name) if release.yanked]
        yanked += [read for read, release in self._history.package(name).releases.items() if release.yanked]
        return any(same_release(other, version) for other in yanked)

    def _unproven(self, whole: Versions) -> Iterator[str]:
        for grid in self._grids:
            moves = any_moves(grid.packages, self._before, whole)
            standing = standing_of(grid, whole)
            if moves and whole.keys() >= set(grid.packages) and not (standing and standing.cell.state.passes):
                yield " with ".join(grid.packages)
