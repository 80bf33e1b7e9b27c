"""Release lists: fetched at most once an hour, and used from the store when the index cannot be reached."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from importlib import metadata
from typing import TYPE_CHECKING

from packaging.version import Version

from repro.registry.errors import HostFault, InputError
from repro.registry.model import Release, ReleaseList, end_of_day
from repro.registry.store import Store
from repro.registry.util import did_you_mean, digest_of, parse_version
from repro.runner.events import Observer, Remark
from repro.runner.index.bundle import Bundle
from repro.runner.index.settings import IndexSettings

if TYPE_CHECKING:
    from repro.runner.index.dates import Dates

LIST_LIFETIME = timedelta(hours=1)

_WELL_KNOWN = "torch transformers peft bitsandbytes accelerate trl tokenizers datasets huggingface-hub numpy pandas"


class ReleaseFinder:
    def __init__(self, settings: IndexSettings, store: Store, observer: Observer, bundle: Bundle | None = None) -> None:
        self.index_unreachable = settings.offline
        self.settings = settings
        self._store = store
        self._bundle = bundle
        self._observer = observer
        self._lists: dict[str, ReleaseList] = {}
        self._fetched_now: set[str] = set()
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self.dates: Dates | None = None
        if settings.dates_from:
            from repro.runner.index import dates  # Slow to import.

            self.dates = dates.Dates(settings.dates_from)
        self.source = digest_of([settings.digest, self.dates.digest]) if self.dates else settings.digest
        """Stands for the indexes and their dates, in the key of whatever is derived from them."""
        if bundle:
            self.source = digest_of([settings.digest, bundle.contents.made.isoformat()])

    def listed(self, package: str, refresh: bool = False) -> ReleaseList:
        """Empty if no index has the package."""
        with self._locks[package]:
            if package not in self._lists or (refresh and package not in self._fetched_now):
                self._lists[package] = self._load(package, refresh)
            return self._lists[package]

    def known(self, package: str, nearby: Iterable[str] = ()) -> ReleaseList:
        """Like `listed`, for a name that the user gave. It may be a misspelling of one `nearby`."""
        listed = self.listed(package)
        if not listed.releases and not (listed := self.listed(package, refresh=True)).releases:
            raise InputError(
                f"The index has no package named {package}.", did_you_mean(package, [*nearby, *self._names_seen()])
            )
        return listed

    def release(self, package: str, version: str) -> Release:
        """A release that the user named. It may be younger than the stored list."""
        return self.known(package).get(version) or self.listed(package, refresh=True).find(version)

    def pinned(self, package: str, version: str) -> Release:
        """A build such as 2.3.1+cpu is a release of its own if the index lists it, and otherwise stands for 2.3.1."""
        return self.known(package).get(version) or self.release(package, parse_version(version).public)

    def has_local_builds(self, package: str, version: str) -> bool:
        """Whether `==version` admits other releases than that one, as 1.1 admits 1.1+cpu."""
        builds = (Version(release.version) for release in self.listed(package).releases if "+" in release.version)
        return any(Version(build.public) == Version(version) for build in builds)

    def cutoff(self, package: str, release: Release) -> datetime:
        if release.cutoff is None:
            raise undated_index(package)
        return release.cutoff

    def newest_cutoff(self, pins: Mapping[str, str]) -> datetime:
        """The end of the day of the newest of those releases; with none, of today."""
        cutoffs = [self.cutoff(name, self.pinned(name, version)) for name, version in pins.items()]
        return max(cutoffs, default=end_of_day(datetime.now(UTC)))

    def _names_seen(self) -> list[str]:
        installed = (found.name.lower() for found in metadata.distributions() if found.name)
        return [*_WELL_KNOWN.split(), *self._store.listed_packages(), *installed]

    def _load(self, package: str, refresh: bool) -> ReleaseList:
        if self._bundle:
            listed = self._bundle.releases(package)
            self._store.save_release_list(listed, self.settings.digest)  # An export needs it.
            return listed
        stored = next(iter(self._store.release_lists(package, self.source)), None)
        if stored is None and self.index_unreachable:  # Earlier versions left the dates out of the key.
            stored = next(iter(self._store.release_lists(package, self.settings.digest)), None)
        # Dates may have been asked for because the stored list lacks some.
        stored = None if stored and self.dates and not all(release.uploaded for release in stored.releases) else stored
        if stored and not refresh and datetime.now(UTC) - stored.fetched < LIST_LIFETIME:
            return stored
        if stored and self.index_unreachable:
            return self._stale(stored, "The index is out of reach.")
        try:
            listed = self._fetch(package, retries=0 if stored else 2)
        except HostFault as fault:
            if stored is None or refresh:
                raise
            self.index_unreachable = True
            return self._stale(stored, fault.message)
        self._fetched_now.add(package)
        # An undated list answers nothing, and must not outlive the remedy.
        dated = all if self.dates else any
        # A package that seems to have vanished is more likely a passing 404.
        missing_all_along = not listed.releases and not (stored and stored.releases)
        if missing_all_along or (listed.releases and dated(release.uploaded for release in listed.releases)):
            self._store.save_release_list(listed, self.source)
        return listed

    def _stale(self, stored: ReleaseList, why: str) -> ReleaseList:
        if stored.releases:
            hours = (datetime.now(UTC) - stored.fetched) / timedelta(hours=1)
            age = f"{hours:.0f} hour(s)" if hours < 48 else f"{hours / 24:.0f} days"
            self._observer(
                Remark(f"{why} Using the stored list of {stored.package} releases, {age} old.", warning=True)
            )
        return stored

    def _fetch(self, package: str, retries: int) -> ReleaseList:
        from repro.runner.index.client import fetch_page, releases_on  # Slow to import, and a repeat needs none.

        if self.settings.offline:
            raise HostFault(f"The releases of {package} are not stored, and UV_OFFLINE is set.")
        pages = (fetch_page(index, package, retries) for index in self.settings.indexes)
        files = next((page.packages for page in pages if page is not None), [])
        files = self.dates.merged(package, files) if self.dates else files
        return ReleaseList(package=package, fetched=datetime.now(UTC), releases=releases_on(files))


def undated_index(package: str) -> HostFault:
    return HostFault(
        f"The index gives no upload dates for {package}, so no environment of its time can be resolved.",
        "Take the dates with --dates-from, from another index or from a file that `repro dates` saved or renewed.",
    )
