"""What a release declares that it requires, read from the index once and then from the store."""

from contextlib import suppress
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.version import Version

from repro.registry.errors import HostFault, InputError
from repro.registry.store import Store
from repro.registry.util import Value, digest_of, parse_requirement
from repro.runner.events import Observer, Remark
from repro.runner.index.settings import Index, IndexSettings
from repro.runner.reading.archives import opened
from repro.runner.reading.choosing import file_to_read

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage


class _StoredRequirements(Value):
    texts: tuple[str, ...] = ()


class RequirementReader:
    """Requirements only guide a search, so those that cannot be read count as none."""

    def __init__(self, settings: IndexSettings, store: Store, observer: Observer) -> None:
        self._settings = settings
        self._store = store
        self._observer = observer
        self._unreachable = settings.offline
        self._listed: dict[str, tuple[Index, dict[Version, list[DistributionPackage]]] | None] = {}

    def of(self, package: str, version: str, small_only: bool = False) -> list[Requirement]:
        """With `small_only`, only where the index serves them apart from the wheel."""
        key = digest_of([self._settings.digest, package, version])
        stored = self._store.note("requirements", key, _StoredRequirements)
        if stored is None and (text := self._metadata(package, Version(version), small_only)) is not None:
            from packaging.metadata import parse_email  # Slow to import.

            stored = _StoredRequirements(texts=tuple(_without_addresses(parse_email(text)[0].get("requires_dist", []))))
            self._store.save_note("requirements", key, stored)
        return [parse_requirement(text) for text in stored.texts] if stored else []

    def _metadata(self, package: str, version: Version, small_only: bool) -> str | None:
        if self._unreachable:
            return None
        from repro.runner.index.downloads import remote_file, served_metadata  # Slow to import.

        try:
            index, files = self._files(package) or (None, {})
            if index is None or not (built := files.get(version) or files.get(Version(version.public))):
                return None
            file = file_to_read(built)
            # Only a build tells what a source archive requires.
            if (text := served_metadata(index, file)) is not None or small_only or file.package_type != "wheel":
                return text
            with remote_file(index, file) as content, opened(content, file.filename) as archive:
                return archive.packaging.get("METADATA")
        except InputError:
            return None
        except HostFault as fault:
            if not self._unreachable:
                self._unreachable = True
                text = f"{fault.message} Without the packages' requirements, the search may take more probes."
                self._observer(Remark(text, warning=True))
            return None

    def _files(self, package: str) -> "tuple[Index, dict[Version, list[DistributionPackage]]] | None":
        from repro.runner.index.client import fetch_page, files_by_release  # Slow to import.

        if package not in self._listed:
            pages = ((index, fetch_page(index, package)) for index in self._settings.indexes)
            found = (
                (index, {Version(release.version): files for release, files in files_by_release(page.packages).items()})
                for index, page in pages
                if page
            )
            self._listed[package] = next(found, None)
        return self._listed[package]


def _without_addresses(texts: list[str]) -> list[str]:
    """An address may hold a credential, and says nothing of versions."""
    kept = []
    for text in texts:
        with suppress(InputError):  # No installer would take it either.
            requirement = parse_requirement(text)
            requirement.url = None
            kept.append(str(requirement))
    return kept
