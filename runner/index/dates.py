"""Upload dates for an index that gives none: from another index, or from a saved file."""

import json
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import InvalidVersion, Version
from pypi_simple import DistributionPackage, UnparsableFilenameError, parse_filename

from repro.registry.errors import HostFault, InputError
from repro.registry.util import MIB, digest_of, package_name, read_text
from repro.runner.index.client import fetch_page
from repro.runner.index.settings import Index

PackageDates = dict[str, datetime]
"""By file name, or by version for all of a release's files."""


class Dates:
    def __init__(self, sources: Sequence[Index | Path]) -> None:
        self._sources = [source if isinstance(source, Index) else read_dates(source) for source in sources]
        self._known: dict[str, PackageDates] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def digest(self) -> str:
        """Of what a file says, and not of its name."""
        return digest_of([source.url if isinstance(source, Index) else dates_text(source) for source in self._sources])

    def of(self, package: str) -> PackageDates:
        """From the first source that has any."""
        with self._locks[package]:
            if package not in self._known:
                found = (_from(source, package) for source in self._sources)
                self._known[package] = next(filter(None, found), {})
            return self._known[package]

    def merged(self, package: str, files: Sequence[DistributionPackage]) -> list[DistributionPackage]:
        """A file that has a date keeps it. One of a release that no source knows stays without."""
        if all(file.upload_time for file in files):
            return list(files)
        dates = self.of(package)
        first: dict[Version | None, datetime] = {}
        for key, moment in sorted(dates.items(), key=lambda item: item[1], reverse=True):
            first[_version(key) or _version_of_file(key, package)] = moment
        first.pop(None, None)
        merged = [
            replace(file, upload_time=file.upload_time or dates.get(file.filename) or first.get(_version(file.version)))
            for file in files
        ]
        if not any(file.upload_time for file in merged):
            raise HostFault(
                f"Neither the index nor --dates-from gives upload dates for {package}.",
                f"Add them to a saved file (`repro dates {package} --out FILE`), or give one more --dates-from.",
            )
        return merged


def _from(source: Index | Mapping[str, PackageDates], package: str) -> PackageDates:
    if not isinstance(source, Index):
        return source.get(package, {})
    page = fetch_page(source, package)
    return {file.filename: _aware(file.upload_time) for file in (page.packages if page else ()) if file.upload_time}


def _version(text: str | None) -> Version | None:
    with suppress(InvalidVersion):
        return Version(Version(text or "").public)
    return None


def _version_of_file(filename: str, package: str) -> Version | None:
    with suppress(UnparsableFilenameError):
        return _version(parse_filename(filename, package)[1])
    return None


def _aware(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def read_dates(path: Path) -> dict[str, PackageDates]:
    try:
        return {
            package_name(package): {key: _aware(datetime.fromisoformat(moment)) for key, moment in dates.items()}
            for package, dates in json.loads(read_text(path, 512 * MIB)).items()
        }
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(
            f"{path} is not a file of upload dates: {error}.",
            '`repro dates` writes one. It looks like {"fsspec": {"2023.10.0": "2023-10-21"}}.',
        ) from error


def dates_text(dates: Mapping[str, PackageDates]) -> str:
    plain = {name: {key: moment.isoformat() for key, moment in days.items()} for name, days in dates.items()}
    return json.dumps(plain, indent=1, sort_keys=True) + "\n"
