"""A package's releases, as an index listed them."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta

from packaging.version import Version
from pydantic import AwareDatetime

from repro.registry.errors import InputError
from repro.registry.util import Value, parse_version


class Release(Value):
    version: str
    uploaded: AwareDatetime | None = None
    """Its first upload. None where the index gives no dates."""
    yanked: bool = False
    requires_python: str = ""
    wheel_tags: tuple[str, ...] = ()
    has_sdist: bool = False

    @property
    def is_final(self) -> bool:
        return not parse_version(self.version).is_prerelease

    @property
    def cutoff(self) -> datetime | None:
        """The end of the UTC day of its first upload."""
        return None if self.uploaded is None else end_of_day(self.uploaded)


def last_patches(releases: Iterable[Release]) -> list[Release]:
    """One for each minor version. `releases` are oldest first."""
    return list({Version(release.version).release[:2]: release for release in releases}.values())


class ReleaseList(Value):
    package: str
    fetched: AwareDatetime
    releases: tuple[Release, ...]
    """In version order, pre-releases included. Empty if the index has no such package."""

    def get(self, version: str) -> Release | None:
        wanted = parse_version(version)
        return next((release for release in self.releases if parse_version(release.version) == wanted), None)

    def find(self, version: str) -> Release:
        if release := self.get(version):
            return release
        wanted = Version(version)
        older = [release.version for release in self.releases if Version(release.version) < wanted]
        newer = [release.version for release in self.releases if Version(release.version) > wanted]
        nearest = " or ".join(older[-1:] + newer[:1])
        raise InputError(f"{self.package} has no release {version}.", f"Did you mean {nearest}?" if nearest else None)


def end_of_day(moment: datetime) -> datetime:
    return datetime.combine(moment.astimezone(UTC).date() + timedelta(days=1), time(), UTC)
