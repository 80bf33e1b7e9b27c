"""Adding releases to the API history."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version
from pypi_simple import DistributionPackage

from repro.registry.api.facts import Facts
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import UNFINISHED, PackageApi
from repro.registry.api.segments import ReadRelease, Row, differences, write_segment
from repro.registry.api.syntax import without_collecting
from repro.registry.errors import HostFault, InputError
from repro.registry.model import Release
from repro.registry.util import counted, did_you_mean, span
from repro.runner.events import Observer, ReadingRelease, Remark, ignore
from repro.runner.index.client import fetch_page, files_by_release
from repro.runner.index.downloads import remote_file
from repro.runner.index.settings import IndexSettings, discover_indexes
from repro.runner.reading.archives import opened
from repro.runner.reading.choosing import Wanted, download_size, file_to_read, runs_to_read
from repro.runner.reading.release import ReleaseReader

_FILES_NAMED = 5


@dataclass(frozen=True)
class Addition:
    package: str
    releases: Sequence[ReadRelease]
    """Those that were new, oldest first."""


class Extension:
    """The releases of one package that the history lacks. Making one asks the index, and downloads nothing more."""

    def __init__(
        self, history: ApiHistory, name: str, wanted: Wanted, settings: IndexSettings | None = None, retries: int = 2
    ) -> None:
        settings = settings or discover_indexes()
        if settings.offline:
            raise HostFault("UV_OFFLINE is set.")
        pages = ((index, fetch_page(index, name, retries)) for index in settings.indexes)
        if (listed := next(((index, page) for index, page in pages if page), None)) is None:
            known = (package.name for package in history.packages())
            raise InputError(f"The index has no package named {name}.", did_you_mean(name, known))
        self._history, self._name, self._index = history, name, listed[0]
        self._files = files_by_release(listed[1].packages)
        self._runs = runs_to_read(history.package(name), list(self._files), wanted)
        self.count = sum(map(len, self._runs))
        self.size = download_size(self._runs, self._files)

    def read(self, observer: Observer = ignore) -> Addition:
        """What was read before an interruption or a fault is kept."""
        added: list[ReadRelease] = []
        if self._runs:
            versions = sorted((release.version for run in self._runs for release in run), key=Version)
            observer(Remark(f"Reading {counted(self.count, 'release')} of {self._name}, {span(versions)}."))
        folder = self._history.folders[-1] / self._name
        if self._runs and not self._history.package(self._name).releases:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / UNFINISHED).touch()
        for run in self._runs:
            segment = _NewSegment(self._history.package(self._name), run[0])
            try:
                for release in run:
                    number = len(added) + len(segment.releases) + 1
                    observer(ReadingRelease(self._name, release.version, number, self.count))
                    with without_collecting():
                        segment.add(release, *self._facts(release, segment.reader, observer))
            finally:
                segment.save(folder)
                self._history.reload(self._name)
            added += segment.releases
        (folder / UNFINISHED).unlink(missing_ok=True)
        self._history.reload(self._name)
        return Addition(self._name, sorted(added, key=lambda release: Version(release.version)))

    def _facts(self, release: Release, reader: ReleaseReader, observer: Observer) -> tuple[Facts, str]:
        """The facts, or why there are none."""
        file: DistributionPackage = file_to_read(self._files[release])
        try:
            with remote_file(self._index, file) as content, opened(content, file.filename) as archive:
                facts, refused_files = reader.read(archive)
        except InputError as error:
            refusal = f"{file.filename} was not read: {error.message}."
            observer(Remark(refusal, warning=True))
            return {}, refusal
        for why in refused_files[:_FILES_NAMED]:
            observer(Remark(f"In {file.filename}, {why}, so its names are unknown.", warning=True))
        return facts, ""


class _NewSegment:
    def __init__(self, package: PackageApi, first: Release) -> None:
        self.reader = ReleaseReader()
        self.releases: list[ReadRelease] = []
        self._rows: list[Row] = []
        self._base = next(iter(package.around(first.version)), None)
        self._base_facts = package.facts(self._base) if self._base else {}

    def add(self, release: Release, facts: Facts, refusal: str) -> None:
        version, date = release.version, release.uploaded.date().isoformat() if release.uploaded else None
        if refusal:
            self.releases.append(ReadRelease(version, None, date, release.yanked, refused=refusal))
            return
        modules = sorted(key.leaf for key in facts if key.owner == "/")
        self._rows += differences(version, facts, self._base_facts)
        self.releases.append(ReadRelease(version, self._base, date, release.yanked, modules))
        self._base, self._base_facts = version, facts

    def save(self, folder: Path) -> None:
        # An interruption may have come between a release's rows and its entry.
        complete = {release.version for release in self.releases}
        if complete:
            write_segment(folder, self.releases, [row for row in self._rows if row[1] in complete])


def read_releases(
    history: ApiHistory, package: str, wanted: Wanted | None = None, observer: Observer = ignore
) -> Addition:
    return Extension(history, package, wanted or Wanted(newest=True)).read(observer)
