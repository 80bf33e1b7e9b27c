"""The nearest release to move to instead, and the ways to avoid one case."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier
from packaging.version import Version

from repro.registry.breakage.sides import Versions
from repro.registry.checking.standing import CaseView, Impact
from repro.registry.grids import Grid
from repro.registry.grids.pairs import within_working_regions
from repro.registry.history import Remedy
from repro.registry.model import Release, python_fits
from repro.registry.util.names import public_version

Fits = Callable[[Versions], bool]
"""Whether nothing besides the cases speaks against a whole set of versions."""


@dataclass(frozen=True)
class Alternative:
    version: str
    untested: int
    """Cases that no result covers there."""
    downgrade: bool = False
    """It is older than the release in use."""


@dataclass(frozen=True)
class WayOut:
    requirement: str
    downgrade: bool
    version: str
    """The one that it installs."""


def first_clear(
    views: Sequence[CaseView],
    before: Versions,
    after: Versions,
    package: str,
    candidates: Sequence[str],
    fits: Fits = lambda versions: True,
) -> Alternative | None:
    """A release counts only if something is known of it, and not where a bug merely went unmeasured."""
    for candidate in candidates:
        versions = {**after, package: candidate}
        cleared = untested = 0
        for view in views:
            standing = view.standing(versions)
            if standing.clear:
                cleared += not standing.exempt
            elif standing.state.affected or (view.profile.case.package == package and view.is_suspect(candidate)):
                break
            else:
                untested += 1
        else:
            if cleared and fits(versions):
                return Alternative(candidate, untested, is_downgrade(before.get(package), candidate))
    return None


def too_old(impact: Impact, after: Versions, grids: Sequence[Grid] = ()) -> Iterator[Remedy]:
    """The upgrades of other packages that avoid the case, but for those that `after` has made already."""

    def is_ahead(remedy: Remedy) -> bool:
        in_use = public_version(after.get(remedy.package or ""))
        return in_use is not None and (remedy.version is None or in_use < Version(remedy.version))

    for remedy in impact.profile.advice.remedies:
        if remedy.kind == "upgrade-other" and is_ahead(remedy):
            narrowed = [within_working_regions(word, after, grids) for word in remedy.requirement.split()]
            if None not in narrowed:
                requirement = " ".join(filter(None, narrowed))
                yield replace(remedy, requirement=requirement, measured=remedy.measured and _admits(narrowed, remedy))


def _admits(requirements: Sequence[str | None], remedy: Remedy) -> bool:
    """Whether they still allow the release that the remedy was tried with."""
    own = (found for found in map(Requirement, filter(None, requirements)) if found.name == remedy.package)
    return all(found.specifier.contains(remedy.version or "0", prereleases=True) for found in own)


def pin_avoiding(
    impact: Impact, python: str | None, after: Versions | None = None, grids: Sequence[Grid] = ()
) -> WayOut | None:
    """The case's own pin, less what fails beside `after`, unless that leaves nothing or admits the bug."""
    profile = impact.profile
    pin = profile.pin and within_working_regions(profile.pin, after or {}, grids)
    if not pin or impact.device != profile.device:
        return None
    specifier = Requirement(pin).specifier
    admitted = [release for release in profile.releases if specifier.contains(release.version)]
    states = profile.states[impact.device]
    usable = [release.version for release in admitted if installable(release, python)]
    if not usable or any(states[release.version].affected for release in admitted if release.version in states):
        return None
    newest = max(usable, key=Version)
    return WayOut(pin, is_downgrade(impact.before.version, newest), newest)


def is_downgrade(in_use: str | None, advised: str) -> bool:
    old, new = public_version(in_use), public_version(advised)
    return old is not None and new is not None and new < old


def installable(release: Release, python: str | None) -> bool:
    try:
        fits = python is None or python_fits(release.requires_python, python)
    except InvalidSpecifier:  # Installers ignore such a one.
        fits = True
    return fits and release.is_final and not release.yanked


def nearest_first(releases: Sequence[Release], target: Version | None, python: str | None = None) -> list[str]:
    """Of two as near, the newer."""
    if target is None:
        return []
    usable = [release.version for release in releases if installable(release, python)]
    older = [version for version in reversed(usable) if Version(version) < target]
    newer = [version for version in usable if Version(version) > target]
    ranked = [(0, 0, version) for version in usable if Version(version) == target]
    ranked += [(steps, side, v) for side, line in enumerate((newer, older)) for steps, v in enumerate(line, 1)]
    return [version for _, _, version in sorted(ranked)]


@dataclass(frozen=True)
class Advice:
    """For a package whose new release hits a case."""

    package: str
    hits_none: Alternative | None
    hits_nothing_new: Alternative | None
    """Given only if something is newly hit, and it is another release than `hits_none`."""
