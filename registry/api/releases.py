"""What each release removed and changed. The stored differences say where to look, so no release is read whole."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from packaging.version import Version

from repro.registry.api.changes import ApiChange, changes_in, packaging_changes
from repro.registry.api.facts import Key
from repro.registry.api.importers import is_tool
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.segments import Row
from repro.registry.api.surface import Found, Presence
from repro.registry.api.timelines import Timeline, member_timeline, name_timeline, packages_above, shortest_name

# For one release. The names that differ are examined in order of use, until so many have a change.
_MOST_GONE, _MOST_ALTERED = 400, 80
_EXAMINED_FOR_EACH = 3
_DEEPEST = 3
"""Dots in a name, as in torch.nn.functional.pad. Anything deeper is listed only if another package imports it."""
_NOT_FOR_USE = re.compile(r"\.(?:dummy_|modular_|convert_|tests?\b|testing\._)|^torchgen")
_ONLY_GAINS = re.compile(r"(?:(?:gained|no longer requires|now takes)[^;]*(?:; |$))+")


class ListedChange(NamedTuple):
    name: str
    noun: str
    """What it was, such as a class."""
    detail: str
    moved_to: str | None
    importers: tuple[str, ...]
    """The other packages that have imported it by that name."""


@dataclass(frozen=True)
class ReleaseChanges:
    """Each list has the names that are most used first."""

    version: str
    date: str | None
    yanked: bool
    before: str | None = None
    """The release that it is compared with. None for the oldest that was read."""
    removed: tuple[ListedChange, ...] = ()
    changed: tuple[ListedChange, ...] = ()
    """In a way that may break a caller, or deprecated."""
    widened: tuple[ListedChange, ...] = ()
    """They only accept more, which can break nothing but an override."""
    packaging: tuple[str, ...] = ()
    is_cut: bool = False
    """Whether more names differ than were examined."""
    is_exact: bool = True
    """False if a release between the two could not be read."""


Importers = Mapping[str, set[str]]
"""For a dotted name, the packages that have imported it from another."""


def importers_in(history: ApiHistory) -> Importers:
    found = defaultdict(set)
    for package in history.packages():
        for key in {key for segment in package.segments for key, _, _ in segment.rows_on("imports", bool)}:
            if not is_tool(key):
                found[f"{key.owner.rpartition(' ')[2]}.{key.leaf}".lstrip(".")].add(package.name)
    return dict(found)


def release_changes(history: ApiHistory, package: PackageApi, importers: Importers) -> list[ReleaseChanges]:
    """Oldest first."""
    comparison = _Comparison(history, package, importers)
    packaging = defaultdict(list)
    for change in packaging_changes(package):
        verb = "" if change.kind == "changed" and not change.detail.startswith("the ") else f"{change.kind} "
        packaging[change.at].append(verb + change.detail)
    releases = []
    for before, at in pairwise([None, *package.versions]):
        assert at is not None
        release = ReleaseChanges(at, package.releases[at].date, package.releases[at].yanked, before)
        releases.append(
            replace(comparison.filled(release, before), packaging=tuple(packaging[at])) if before else release
        )
    return releases


class _Comparison:
    def __init__(self, history: ApiHistory, package: PackageApi, importers: Importers) -> None:
        self._history, self._package, self._importers = history, package, importers
        rows = list(_public_rows(package))
        self._aliases = {key for key, _, fact in rows if fact.startswith("alias")}
        self._mentions = Counter(key.leaf for key in self._aliases)
        self._packages = {key.owner[:-1] for key, _, fact in rows if fact.startswith("module")}
        self._use = cache(self._use_of)
        self._differing: dict[str, list[Key]] = defaultdict(list)
        for key, version, fact in rows:
            if package.releases[version].base and self._is_offered(key, fact):
                self._differing[version].append(key)

    def filled(self, release: ReleaseChanges, before: str) -> ReleaseChanges:
        package, at = self._package, release.version
        keys = {key for step in package.steps_between(before, at) for key in self._differing[step]}
        # What was in a module or a class that is gone needs no line of its own.
        survives = cache(lambda holder: self._survives(holder, before, at))
        lists: dict[str, dict[str, ListedChange]] = {"removed": {}, "changed": {}, "widened": {}}
        effort = {True: _MOST_GONE * _EXAMINED_FOR_EACH, False: _MOST_ALTERED * _EXAMINED_FOR_EACH}
        is_cut = False
        for key in sorted(keys, key=self._rank):
            if not (key.dotted in self._importers or survives(key.holder)):
                continue
            old, new = package.surface(before).at(key), package.surface(at).at(key)
            if old is None or (new and _outline(old) == _outline(new)):
                continue
            if effort[new is None] <= 0:
                is_cut = True
                continue
            listed = [found for name in self._names(key, before) if (found := self._listed(name, before, at))]
            effort[new is None] -= _EXAMINED_FOR_EACH if listed else 1
            for group, change in listed:
                lists[group].setdefault(change.name, change)
        removed, changed, widened = (tuple(sorted(found.values(), key=self._tier)) for found in lists.values())
        is_exact = not package.refused_between(before, at)
        return replace(release, removed=removed, changed=changed, widened=widened, is_cut=is_cut, is_exact=is_exact)

    def _is_offered(self, key: Key, fact: str) -> bool:
        """Not what a module merely imports or sets for itself. A dataclass's fields show in its parameters."""
        if fact.startswith(("alias", "value")) and key.dotted not in self._importers:
            is_exported = key.owner in self._packages if fact.startswith("alias") else self._use(key)[1] == 1
            if key.is_member or not is_exported:
                return False
        importers, depth = self._use(_outermost(key))
        return depth > 0 and (importers > 0 or depth <= _DEEPEST)

    def _use_of(self, key: Key) -> tuple[int, int]:
        """How many packages import it, and how deep its shortest name lies. That is 0 if it has no public name."""
        is_reexport = key in self._aliases and key.owner in self._packages
        above = (module for module in packages_above(key.owner) if Key(key.leaf, module) in self._aliases)
        names = [*(() if key.is_module or is_reexport else (f"{module}.{key.leaf}" for module in above)), key.dotted]
        public = [name for name in names if "._" not in name and not _NOT_FOR_USE.search(name.rpartition(".")[0])]
        if not public or _NOT_FOR_USE.search(key.module):
            return 0, 0
        return len({user for name in names for user in self._importers.get(name, ())}), public[0].count(".") or 1

    def _rank(self, key: Key) -> tuple[object, ...]:
        outermost = _outermost(key)
        importers, depth = self._use(outermost)
        is_member = key.is_member and key.leaf != "__init__"
        # A class that is gone matters more than a method of one that is used as much.
        tier = 0 if importers else depth + (outermost.is_module and depth > 1)
        return tier, is_member, -importers, -self._mentions[outermost.leaf], key.dotted, key.owner

    def _tier(self, change: ListedChange) -> int:
        """By the name that it turned out to have. Until then, it shares the rank of any namesake higher up."""
        name = change.name.rpartition(".")[0] if change.noun in ("method", "property") else change.name
        return 0 if name in self._importers else name.count(".")

    def _survives(self, holder: Key, before: str, at: str) -> bool:
        if holder.is_module:
            # A name that the package offers higher up may outlive its module, or be missed there.
            return "._" in holder.dotted or not holder.leaf or self._package.surface(at).at(holder) is not None
        was_there = self._package.surface(before).at(holder) is not None
        return was_there and self._found(shortest_name(self._package, before, holder), at).key is not None

    def _names(self, key: Key, before: str) -> Iterable[str]:
        key = key.holder if key.leaf == "__init__" else key
        found = self._found(key.dotted, before)
        if found.kind == "alias" and "." in key.owner and key.dotted not in self._importers:
            return ()  # Only an import from another package.
        is_own = found.key is not None and found.key.leaf == key.leaf and not key.is_member
        shortest = shortest_name(self._package, before, found.key if is_own and found.key else key)
        names = [shortest, *([key.dotted] if key.dotted in self._importers else [])]
        return [name for name in dict.fromkeys(names) if "._" not in name.removesuffix(".__call__")]

    def _found(self, name: str, version: str) -> Found:
        return self._package.surface(version).find(name)

    def _listed(self, name: str, before: str, at: str) -> tuple[str, ListedChange] | None:
        timeline = self._timeline(name, before, at)
        changes = changes_in(self._package, name, timeline)
        if not changes or changes[0].kind == "added":
            return None
        detail = "; ".join(change.detail for change in changes if change.detail)
        importers = tuple(sorted(self._importers.get(name, ())))
        listed = ListedChange(name, _noun(timeline[before]), detail, changes[0].moved_to, importers)
        return _group(changes[0], detail), listed

    def _timeline(self, name: str, before: str, at: str) -> Timeline:
        """Two releases of what `repro api` shows. Where other releases have a say, it takes them all."""
        pair = {version: self._found(name, version) for version in (before, at)}
        old, new = pair.values()
        if old.presence is not Presence.PRESENT or "private" in (*old.flags, *new.flags):
            return {}
        if new.presence is Presence.PRESENT or not (new.foreign or {"stub", "sets"} & set(new.flags)):
            return pair
        kinds = {fact.kind for fact in self._package.timeline(old.key).values()} if old.key else set()
        if "stub" in new.flags or len(kinds) > 1:
            whole = name_timeline(self._history, self._package, name)
            return {version: whole[version] for version in pair}
        owner, _, leaf = name.rpartition(".")
        return member_timeline(self._history, self._package, {v: self._found(owner, v) for v in pair}, leaf)


def _public_rows(package: PackageApi) -> Iterator[Row]:
    """Those that may tell of a public name's change, and every alias and module. Decoding all would take too long.

    Attributes are left out, since reading can seldom tell that one is gone. A line without a fact stands for a removal
    only in a release that is described against an older one.
    """
    for segment in package.segments:
        bases = [release.base and Version(release.base) < Version(release.version) for release in segment.releases]
        forwards = "|".join(str(place) for place, is_older in enumerate(bases) if is_older)
        roots = "|".join(str(place) for place, is_older in enumerate(bases) if is_older is None)
        wanted = re.compile(
            rf"(?:[A-Za-z]\w*|__init__|__call__)\t(?![^\t]*\.(?:dummy|modular)_)[^!\t]+\t"
            rf"(?:\d+\t(?:alias|module)|(?!(?:{roots})\t)\d+\t(?:class|function|property|value)|(?:{forwards})\t$)".encode()
        )
        yield from (row for row in segment.rows_like(wanted.match) if package.source.get(row[1]) is segment)


def _outline(found: Found) -> object:
    """Without what no caller sees."""
    return found.fact and found.fact._replace(calls=(), loads=(), serves=(), dynamic="", flags=())


def _outermost(key: Key) -> Key:
    return _outermost(key.holder) if key.is_member else key


def _noun(found: Found) -> str:
    is_method = found.kind == "function" and found.key is not None and found.key.is_member
    return "method" if is_method else "name" if found.kind in ("alias", "value") else found.kind


def _group(change: ApiChange, detail: str) -> str:
    return "removed" if change.kind == "removed" else "widened" if _ONLY_GAINS.fullmatch(detail) else "changed"
