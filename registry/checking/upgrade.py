"""What an upgrade does to the known cases. `site/assets/upgrade.js` does the same; shared test vectors hold both."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from repro.registry.errors import InputError
from repro.registry.history.profile import Profile, State
from repro.registry.model.evidence import Device
from repro.registry.model.release import Release
from repro.registry.util.names import did_you_mean, exact_version, parse_requirement, parse_version

Versions = Mapping[str, str]
"""By canonical package name. Any text that is no version means that the package is there, but not known at which."""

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

    @property
    def exempt(self) -> bool:
        return self.version is None or bool(self.unmet)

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
    """Conditions on packages that neither environment lists. With any, the finding may not concern the user at all."""


@dataclass(frozen=True)
class Alternative:
    version: str
    untested: int
    """Cases that no result covers there."""


@dataclass(frozen=True)
class Move:
    package: str
    before: str | None
    after: str | None
    cases: int
    """How many cases are about the package, or have a condition on it."""
    yanked: bool
    hits_none: Alternative | None
    """The release nearest to `after` that hits no case."""
    hits_nothing_new: Alternative | None


@dataclass(frozen=True)
class Upgrade:
    moves: tuple[Move, ...]
    findings: tuple[Impact, ...]
    conditional: tuple[Impact, ...]
    ignored: tuple[tuple[Impact, str], ...]
    """Each with the project's reason."""
    concerned: tuple[Profile, ...]
    """Cases that apply before or after and whose packages move, unless they are ignored or conditional."""
    consulted: int
    """Cases about a package that either environment has."""
    known: int
    measured_between: tuple[datetime, datetime] | None
    """The oldest and the newest of the dates on which the consulted cases were last measured."""

    def having(self, change: Effect) -> list[Impact]:
        return [finding for finding in self.findings if finding.change == change]


def assess_upgrade(
    profiles: Sequence[Profile],
    before: Versions,
    after: Versions,
    device: Device = "cpu",
    ignore: Mapping[str, str] | None = None,
) -> Upgrade:
    ignore = ignore or {}
    listed = before.keys() | after.keys()
    # A case that lives in a repository is in no release.
    consulted = [each for each in profiles if each.case.package in listed and not each.case.table.repository]
    found = [finding for profile in consulted if (finding := _Question(profile, device, listed).finding(before, after))]
    heeded = [finding for finding in found if finding.profile.case.id not in ignore]

    moves = []
    concerned: dict[str, Profile] = {}
    for package in sorted(name for name in listed if not _same(before.get(name), after.get(name))):
        touching = [_Question(each, device, listed) for each in consulted if package in packages_of(each)]
        questions = [each for each in touching if each.profile.case.id not in ignore and not each.only_if]
        applying = [each for each in questions if not (each.standing(before).exempt and each.standing(after).exempt)]
        concerned |= {each.profile.case.id: each.profile for each in applying}
        releases = known_releases(consulted, package)
        target = _public(after.get(package))
        candidates = _nearest_first(releases, target)
        new = [each for each in questions if not each.standing(before).hit]
        moves.append(
            Move(
                package,
                before.get(package),
                after.get(package),
                len(touching),
                any(release.yanked and Version(release.version) == target for release in releases),
                _alternative(questions, after, package, candidates),
                _alternative(new, after, package, candidates),
            )
        )
    dates = sorted(profile.last_measured for profile in consulted if profile.last_measured)
    return Upgrade(
        moves=tuple(moves),
        findings=tuple(finding for finding in heeded if not finding.only_if),
        conditional=tuple(finding for finding in heeded if finding.only_if and finding.change != "unknown"),
        ignored=tuple((each, ignore[each.profile.case.id]) for each in found if each.profile.case.id in ignore),
        concerned=tuple(concerned.values()),
        consulted=len(consulted),
        known=len(profiles),
        measured_between=(dates[0], dates[-1]) if dates else None,
    )


def upgraded(profiles: Sequence[Profile], before: Versions, requirements: Iterable[str]) -> dict[str, str]:
    """`before` with each requirement met. One that names no exact version gets the newest release that we know of."""
    chosen: dict[str, str] = {}
    for requirement in map(parse_requirement, requirements):
        version = _release_for(requirement, profiles)
        if not _same(chosen.setdefault(requirement.name, version), version):
            raise InputError(f"{requirement.name} is asked to be both {chosen[requirement.name]} and {version}.")
    return {**before, **chosen}


def known_releases(profiles: Iterable[Profile], package: str) -> list[Release]:
    releases = {each.version: each for p in profiles if p.case.package == package for each in p.releases}
    return sorted(releases.values(), key=lambda release: Version(release.version))


class _Question:
    """One case, asked of the environments of one upgrade."""

    def __init__(self, profile: Profile, device: Device, listed: set[str]) -> None:
        self.profile = profile
        self.device: Device = "cuda" if profile.case.table.needs.gpu else device
        self._states = profile.states.get(self.device, {})
        self._spelling = {_public(version): version for version in self._states}
        conditions = [parse_requirement(text) for text in profile.case.table.applies]
        self._conditions = [each for each in conditions if each.name in listed]
        self.only_if = tuple(str(each) for each in conditions if each.name not in listed)

    def standing(self, versions: Versions) -> Standing:
        stated = versions.get(self.profile.case.package)
        if stated is None:
            return Standing(None)
        version = self._spelling.get(_public(stated), stated)
        met = {str(each): _meets(each, versions.get(each.name)) for each in self._conditions}
        return Standing(
            version,
            self._states.get(version, State.NOT_RUN),
            tuple(text for text, answer in met.items() if answer is False),
            tuple(text for text, answer in met.items() if answer is None),
        )

    def finding(self, old: Versions, new: Versions) -> Impact | None:
        before, after = self.standing(old), self.standing(new)
        change: Effect
        if after.hit:
            change = "still_hit" if before.hit else "newly_hit"
        elif after.clear and before.hit:
            change = "fixed"
        elif not after.clear and not all(_same(old.get(name), new.get(name)) for name in packages_of(self.profile)):
            change = "unknown"
        else:
            return None
        return Impact(self.profile, self.device, change, before, after, self.only_if)

    def is_suspect(self, version: str) -> bool:
        """Whether the nearest result on either side of an untested release is the bug."""
        decided = [(Version(each), state) for each, state in self._states.items() if state.affected or state.passes]
        position = bisect_left(decided, Version(version), key=lambda pair: pair[0])
        return any(state.affected for _, state in decided[max(position - 1, 0) : position + 1])


def _alternative(
    questions: Sequence[_Question], after: Versions, package: str, candidates: Sequence[str]
) -> Alternative | None:
    """A release counts only if something is known of it, and not where a bug merely went unmeasured."""
    for candidate in candidates:
        versions = {**after, package: candidate}
        cleared = untested = 0
        for question in questions:
            standing = question.standing(versions)
            if standing.clear:
                cleared += not standing.exempt
            elif standing.state.affected or (
                question.profile.case.package == package and question.is_suspect(candidate)
            ):
                break
            else:
                untested += 1
        else:
            if cleared:
                return Alternative(candidate, untested)
    return None


def _nearest_first(releases: Sequence[Release], target: Version | None) -> list[str]:
    """Of two as near, the newer."""
    if target is None:
        return []
    usable = [each.version for each in releases if not each.yanked and not Version(each.version).is_prerelease]
    older = [version for version in reversed(usable) if Version(version) < target]
    newer = [version for version in usable if Version(version) > target]
    ranked = [(0, 0, version) for version in usable if Version(version) == target]
    ranked += [(steps, side, v) for side, each in enumerate((newer, older)) for steps, v in enumerate(each, 1)]
    return [version for _, _, version in sorted(ranked)]


def _release_for(requirement: Requirement, profiles: Sequence[Profile]) -> str:
    if requirement.url:
        raise InputError(f"No result can cover {requirement}.", "Name a release, or try it with `repro run --with`.")
    if version := exact_version(requirement):
        return str(parse_version(version))
    releases = known_releases(profiles, requirement.name)
    fitting = list(requirement.specifier.filter(each.version for each in releases if not each.yanked))
    if not fitting:
        suggestion = None if releases else did_you_mean(requirement.name, (each.case.package for each in profiles))
        remedy = suggestion or f"Name an exact version: {requirement.name}==VERSION."
        raise InputError(f"No release that repro knows of meets {requirement}.", remedy)
    return fitting[-1]


def packages_of(profile: Profile) -> set[str]:
    return {profile.case.package, *(parse_requirement(text).name for text in profile.case.table.applies)}


def _meets(condition: Requirement, stated: str | None) -> bool | None:
    if stated is None or not condition.specifier:
        return stated is not None
    version = _public(stated)
    return None if version is None else condition.specifier.contains(version, prereleases=True)


def _same(one: str | None, other: str | None) -> bool:
    return one == other or (_public(one) is not None and _public(one) == _public(other))


@lru_cache(maxsize=4096)
def _public(stated: str | None) -> Version | None:
    """A build such as 2.3.1+cu121 is its release."""
    try:
        return Version(Version(stated or "").public)
    except InvalidVersion:
        return None
