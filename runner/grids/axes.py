"""Which releases a grid has."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from packaging.requirements import Requirement
from packaging.version import Version

from repro.registry.errors import InputError
from repro.registry.model import Release
from repro.registry.model.release import last_patches
from repro.registry.util import exact_version
from repro.runner.index.releases import ReleaseFinder
from repro.runner.planning import RUNGS


def axis_of(finder: ReleaseFinder, wanted: Requirement, since: date, known: Sequence[Release]) -> list[Release]:
    """The last patch of each minor version, those that it had before, and one that is named.

    A release waits until its day is over, which settles its environment.
    """
    package, now = wanted.name, datetime.now(UTC)
    usable = [
        release
        for release in finder.known(package).releases
        if release.is_final and not release.yanked and "+" not in release.version
        if finder.cutoff(package, release) <= now
    ]
    candidates = last_patches(usable)
    if package == "torch":  # Each build takes 5 GB.
        candidates = [*(release for release in usable if release.version in RUNGS), *usable[-1:]]
    chosen = [release for release in candidates if release.uploaded and release.uploaded.date() >= since]
    if version := exact_version(wanted):
        chosen.append(finder.release(package, version))
    elif wanted.specifier:
        chosen += [release for release in candidates if release.version in wanted.specifier]
    kept = (
        finder.known(package).get(release.version) or release for release in known
    )  # It may have been yanked since.
    releases = {Version(release.version): release for release in (*kept, *chosen)}
    if not any(wanted.specifier.contains(version, prereleases=True) for version in releases):
        remedy = "Name a release, as in NAME==VERSION, or a range of them, as in NAME>=VERSION."
        raise InputError(f"No minor release since {since} meets {wanted}.", remedy)
    return [releases[version] for version in sorted(releases)]
