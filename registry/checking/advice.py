"""The nearest release to move to instead."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from repro.registry.checking.standing import CaseView, Versions
from repro.registry.model import Release


@dataclass(frozen=True)
class Alternative:
    version: str
    untested: int
    """Cases that no result covers there."""


def first_clear(
    views: Sequence[CaseView], after: Versions, package: str, candidates: Sequence[str]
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
            if cleared:
                return Alternative(candidate, untested)
    return None


def nearest_first(releases: Sequence[Release], target: Version | None) -> list[str]:
    """Of two as near, the newer."""
    if target is None:
        return []
    usable = [release.version for release in releases if not release.yanked and release.is_final]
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
