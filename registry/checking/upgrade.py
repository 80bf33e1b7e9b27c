"""What an upgrade does to the known cases. `site/assets/upgrade.js` does the same; shared test vectors hold both."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from packaging.requirements import Requirement
from packaging.version import Version

from repro.registry.breakage.sides import Versions
from repro.registry.checking.advice import Alternative, Fits, first_clear, nearest_first
from repro.registry.checking.standing import CaseView, Impact, packages_of
from repro.registry.errors import InputError
from repro.registry.history import Profile
from repro.registry.model import Device, Release
from repro.registry.util import did_you_mean, exact_version, parse_requirement, parse_version
from repro.registry.util.names import public_version, same_release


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


def assess_upgrade(
    profiles: Sequence[Profile],
    before: Versions,
    after: Versions,
    device: Device = "cpu",
    ignore: Mapping[str, str] | None = None,
    python: str | None = None,
    fits: Fits = lambda versions: True,
) -> Upgrade:
    """No release is advised with which the versions do not fit."""
    ignore = ignore or {}
    listed = before.keys() | after.keys()
    # A case that lives in a repository is in no release.
    consulted = [known for known in profiles if known.case.package in listed and not known.case.table.repository]
    found = [impact for profile in consulted if (impact := CaseView(profile, device, listed).impact(before, after))]
    heeded = [impact for impact in found if impact.profile.case.id not in ignore]

    moves = []
    concerned: dict[str, Profile] = {}
    for package in sorted(name for name in listed if not same_release(before.get(name), after.get(name))):
        touching = [CaseView(profile, device, listed) for profile in consulted if package in packages_of(profile)]
        views = [view for view in touching if view.profile.case.id not in ignore and not view.only_if]
        applying = [view for view in views if not (view.standing(before).exempt and view.standing(after).exempt)]
        concerned |= {view.profile.case.id: view.profile for view in applying}
        releases = known_releases(consulted, package)
        target = public_version(after.get(package))
        candidates = nearest_first(releases, target, python)
        new = [view for view in views if not view.standing(before).hit]
        moves.append(
            Move(
                package,
                before.get(package),
                after.get(package),
                len(touching),
                any(release.yanked and Version(release.version) == target for release in releases),
                first_clear(views, before, after, package, candidates, fits),
                first_clear(new, before, after, package, candidates, fits),
            )
        )
    dates = sorted(profile.last_measured for profile in consulted if profile.last_measured)
    return Upgrade(
        moves=tuple(moves),
        findings=tuple(impact for impact in heeded if not impact.only_if),
        conditional=tuple(
            impact for impact in heeded if impact.only_if and (impact.change != "unknown" or impact.crash is not None)
        ),
        ignored=tuple((change, ignore[change.profile.case.id]) for change in found if change.profile.case.id in ignore),
        concerned=tuple(concerned.values()),
        consulted=len(consulted),
        known=len(profiles),
        measured_between=(dates[0], dates[-1]) if dates else None,
    )


def upgraded(
    profiles: Sequence[Profile], before: Versions, requirements: Iterable[str], *, with_results: bool = False
) -> dict[str, str]:
    """`before` with each requirement met. One that names no exact version gets the newest release that we know of.

    `with_results` prefers the newest on which some case is known to pass or to show.
    """
    chosen: dict[str, str] = {}
    for requirement in map(parse_requirement, requirements):
        version = _release_for(requirement, profiles, with_results)
        if not same_release(chosen.setdefault(requirement.name, version), version):
            raise InputError(f"{requirement.name} is asked to be both {chosen[requirement.name]} and {version}.")
    return {**before, **chosen}


def known_releases(profiles: Iterable[Profile], package: str) -> list[Release]:
    releases = {release.version: release for p in profiles if p.case.package == package for release in p.releases}
    return sorted(releases.values(), key=lambda release: Version(release.version))


def _release_for(requirement: Requirement, profiles: Sequence[Profile], with_results: bool) -> str:
    if requirement.url:
        raise InputError(f"No result can cover {requirement}.", "Name a release, or try it with `repro run --with`.")
    if version := exact_version(requirement):
        return str(parse_version(version))
    releases = known_releases(profiles, requirement.name)
    fitting = list(requirement.specifier.filter(release.version for release in releases if not release.yanked))
    if not fitting:
        suggestion = None if releases else did_you_mean(requirement.name, (known.case.package for known in profiles))
        remedy = suggestion or f"Name an exact version: {requirement.name}==VERSION."
        raise InputError(f"No release that repro knows of meets {requirement}.", remedy)
    if with_results:
        tables = [states for p in profiles if p.case.package == requirement.name for states in p.states.values()]
        decided = {version for states in tables for version, state in states.items() if state.affected or state.passes}
        fitting = [version for version in fitting if version in decided] or fitting
    return fitting[-1]
