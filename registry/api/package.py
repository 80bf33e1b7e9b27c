"""All the releases of one package that have been read."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cache, cached_property
from pathlib import Path

from packaging.version import Version

from repro.registry.api.facts import Fact, Facts, Key, decode_fact
from repro.registry.api.segments import ReadRelease, Row, Segment, Topic
from repro.registry.api.surface import Surface

UNFINISHED = "unfinished"

Differences = dict[Key, dict[str, str]]
"""For each key, its encoded fact in each release in which that differs from the release's base."""


class PackageApi:
    def __init__(self, name: str, folders: Sequence[Path]) -> None:
        """Of a release that is in several `folders`, the first counts."""
        self.name = name
        self.segments = [Segment(path) for folder in folders for path in sorted(folder.glob("*.zip"))]
        self.is_unfinished = any((folder / UNFINISHED).exists() for folder in folders)
        """Whether its first reading was cut short."""
        self.source: dict[str, Segment] = {}
        """The segment whose rows count for each release."""
        self.releases: dict[str, ReadRelease] = {}
        """Each after its base. A release whose base is gone is left out, and so will be read again."""
        self._take_releases()
        self.versions = sorted((v for v, release in self.releases.items() if not release.refused), key=Version)
        self._by_leaf: dict[str, Differences] = {}
        self._timelines: dict[Key, Mapping[str, Fact]] = {}
        self._surfaces: dict[str, Surface] = {}
        self._differences = cache(self._stored)
        self._distances = cache(self._distances_from)

    def _take_releases(self) -> None:
        before = -1
        while before < len(self.releases):
            before = len(self.releases)
            for segment in self.segments:
                for release in segment.releases:
                    if release.version not in self.releases and (not release.base or release.base in self.releases):
                        self.releases[release.version], self.source[release.version] = release, segment

    @cached_property
    def modules(self) -> set[str]:
        return {module for release in self.releases.values() for module in release.modules}

    def named(self, leaf: str) -> Differences:
        """Every key that has had this leaf, in any case, but for imports and messages."""
        folded = leaf.lower()
        if folded not in self._by_leaf:
            self._by_leaf[folded] = self._collect(lambda segment: segment.rows(leaf))
        return self._by_leaf[folded]

    def taking(self, leaf: str, keyword: str) -> list[Key]:
        """The functions with that leaf that have had that keyword. There may be too many to decode them all."""
        named = re.compile(rf'[",]{re.escape(keyword)}[=,"]')
        stored = self.named(leaf).items()
        return [key for key, facts in stored if any(keyword in fact and named.search(fact) for fact in facts.values())]

    def messages_of(self, owners: Iterable[str]) -> dict[Key, Mapping[str, Fact]]:
        """The timelines of the messages that those functions raise."""
        fields = [f"\t{owner}\t".encode() for owner in owners]
        return self.timelines_on("messages", lambda line: any(field in line for field in fields))

    def timeline(self, key: Key) -> Mapping[str, Fact]:
        """By version, for the releases that have it."""
        if key not in self._timelines:
            self._timelines[key] = self._replay(self._differences(key))
        return self._timelines[key]

    def surface(self, version: str) -> Surface:
        if version not in self._surfaces:
            self._surfaces[version] = Surface(cache(lambda key: self._in_release(self._differences(key), version)))
        return self._surfaces[version]

    def keys(self, leaf: str) -> list[Key]:
        """Those with that leaf or, if there are none, with that leaf in another case."""
        found = self.named(leaf)
        return [key for key in found if key.leaf == leaf] or list(found)

    def around(self, version: str) -> list[str]:
        """The release itself if it was read, and otherwise those on either side of it."""
        wanted = Version(Version(version).public)
        place = bisect_left(self.versions, wanted, key=Version)
        if place < len(self.versions) and Version(self.versions[place]) == wanted:
            return [self.versions[place]]
        return self.versions[max(place - 1, 0) : place + 1]

    def covers(self, version: str) -> bool:
        return [Version(read) for read in self.around(version)] == [Version(Version(version).public)]

    def spans(self, version: str) -> bool:
        """Whether it lies between the oldest and the newest release that were looked at."""
        read = [Version(other) for other in self.releases]
        return bool(read) and min(read) <= Version(Version(version).public) <= max(read)

    def days_between(self, older: str, newer: str | None) -> int:
        """Up to the newest release if `newer` is None. Where the index gave no dates, each release counts as a day."""
        ends = older, newer or self.versions[-1]
        first, last = (self.releases[version].date for version in ends)
        if first and last:
            return (date.fromisoformat(last) - date.fromisoformat(first)).days
        return self.versions.index(ends[1]) - self.versions.index(older)

    def refused_between(self, older: str, newer: str) -> list[str]:
        refused = (version for version, release in self.releases.items() if release.refused)
        return sorted((v for v in refused if Version(older) < Version(v) < Version(newer)), key=Version)

    def timelines_on(self, topic: Topic, wanted: Callable[[bytes], object]) -> dict[Key, Mapping[str, Fact]]:
        """Of the imports or the messages whose stored lines are `wanted`. That must depend on the key alone."""
        found = self._collect(lambda segment: segment.rows_on(topic, wanted))
        return {key: self._replay(differences) for key, differences in found.items()}

    def steps_between(self, one: str, other: str) -> set[str]:
        """The releases whose stored lines tell those two apart."""
        return self._distances(one).keys() ^ self._distances(other).keys()

    def leaves(self) -> set[str]:
        """Of its Python names."""
        return {leaf for segment in self.segments for leaf in segment.leaves()}

    def packaging_keys(self) -> list[Key]:
        """Its commands, extras and requirements."""
        return sorted({key for segment in self.segments for key in segment.packaging_keys})

    def facts(self, version: str) -> Facts:
        """The whole of one release. It unpacks everything, so it is for describing the next release."""
        return self._all_in_release(self._collect(Segment.all_rows), version)

    def members(self, leaf: str, version: str) -> Facts:
        """Those with that leaf that the classes of one release define."""
        stored = {key: found for key, found in self.named(leaf).items() if key.leaf == leaf and key.is_member}
        return self._all_in_release(stored, version)

    def imports(self, version: str, tops: Iterable[str]) -> Facts:
        """What one release imports from within those top-level modules of other packages."""
        wanted = (self._imports_by_top.get(top, {}) for top in tops)
        return {key: fact for stored in wanted for key, fact in self._all_in_release(stored, version).items()}

    @cached_property
    def _imports_by_top(self) -> dict[str, Differences]:
        grouped: dict[str, Differences] = defaultdict(dict)
        for key, differences in self._collect(lambda segment: segment.rows_on("imports", bool)).items():
            grouped[key.owner.rpartition(" ")[2].partition(".")[0]][key] = differences
        return grouped

    def _all_in_release(self, stored: Differences, version: str) -> Facts:
        return {key: fact for key, differences in stored.items() if (fact := self._in_release(differences, version))}

    def _in_release(self, differences: Mapping[str, str], version: str) -> Fact | None:
        distances = self._distances(version)
        inherited = differences.keys() & distances.keys()
        return decode_fact(differences[min(inherited, key=distances.__getitem__)]) if inherited else None

    def _distances_from(self, version: str) -> dict[str, int]:
        """To itself, its base, that one's base, and so on."""
        distances: dict[str, int] = {}
        base: str | None = version
        while base:
            distances[base], base = len(distances), self.releases[base].base
        return distances

    def _stored(self, key: Key) -> Mapping[str, str]:
        return self._collect(lambda segment: segment.rows(*key)).get(key, {})

    def _collect(self, rows: Callable[[Segment], Iterable[Row]]) -> Differences:
        found: Differences = defaultdict(dict)
        for segment in self.segments:
            for key, version, encoded in rows(segment):
                if self.source.get(version) is segment:
                    found[key][version] = encoded
        return dict(found)

    def _replay(self, differences: Mapping[str, str]) -> dict[str, Fact]:
        found: dict[str, Fact] = {}
        for version, release in self.releases.items() if differences else ():
            if fact := decode_fact(differences[version]) if version in differences else found.get(release.base or ""):
                found[version] = fact
        return found
