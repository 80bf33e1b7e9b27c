"""Pairs of releases that may be installed together, and of which one imports a name that the other lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, permutations

from packaging.version import Version

from repro.registry.api.facts import IMPORTS, Facts
from repro.registry.api.importers import is_tool
from repro.registry.api.library import ApiHistory
from repro.registry.api.stack import ApiStack
from repro.registry.api.surface import Presence
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.breakage.sides import Versions


@dataclass(frozen=True)
class ImportConflict:
    package: str
    needs: str
    name: str
    """What `package` imports, and `needs` lacks."""
    modules: tuple[str, ...]
    """Those of `package` that import it."""
    at_import: bool
    """Whether importing the package itself fails, and not only importing one of those modules."""
    reached: bool
    """Whether the project's own imports load one of them."""
    new: bool
    ignored: bool

    @property
    def breaks(self) -> bool:
        return self.new and (self.at_import or self.reached) and not self.ignored


@dataclass(frozen=True)
class PairConflicts:
    """All that one release imports in vain from another."""

    versions: Versions
    conflicts: Sequence[ImportConflict]
    """The worst first."""
    nearest: Versions
    """For each of the two, the nearest release that fits the other, if there is one."""


class ConflictFinder:
    def __init__(
        self, before: ApiStack, requirements: DeclaredRequirements, imported: Iterable[str], ignored: Set[str]
    ) -> None:
        """`imported` are the dotted names that the project imports, and `ignored` pairs like `peft:transformers`."""
        self._ignored = ignored
        self._before = before
        self._history = history = before.history
        self._requirements = requirements
        self._imports = cache(self._imports_from)
        self._loaded = cache(partial(modules_loaded, history, sorted(imported)))
        self._lacks = cache(partial(is_lacking, history))

    def conflicts(self, versions: Versions) -> Iterator[ImportConflict]:
        """In pairs of which one moves: the new ones, and the old ones that fail at import."""
        for package, needs in permutations(sorted(versions), 2):
            pair = {package: versions[package], needs: versions[needs]}
            if not pair.items() <= self._before.versions.items():
                yield from self._of_pair(package, needs, pair, self._before.versions)

    def by_pair(
        self, versions: Versions, works: Callable[[Versions], bool] = lambda pair: True
    ) -> Iterator[PairConflicts]:
        """`works` says that nothing else speaks against a pair that would end a conflict."""
        for pair, found in groupby(self.conflicts(versions), lambda conflict: (conflict.package, conflict.needs)):
            worst_first = sorted(found, key=lambda item: (not item.breaks, not item.at_import, item.name))
            both = {name: versions[name] for name in pair}
            yield PairConflicts(both, worst_first, self._nearest_fitting(worst_first[0], both, works))

    def _nearest_fitting(
        self, conflict: ImportConflict, pair: Versions, works: Callable[[Versions], bool]
    ) -> dict[str, str]:
        """For each of the two, the nearest release with which that conflict is gone and nothing else breaks."""

        def fits(name: str, version: str) -> bool:
            other = {**pair, name: version}
            left = self._of_pair(conflict.package, conflict.needs, other, was={})
            is_clear = not any(found.at_import or found.reached or found.name == conflict.name for found in left)
            return self._requirements.allow(other) and is_clear and works(other)

        nearest = {name: next((v for v in self._nearest(name, pair[name]) if fits(name, v)), None) for name in pair}
        return {name: version for name, version in nearest.items() if version}

    def _nearest(self, name: str, version: str) -> list[str]:
        """Any upgrade comes before a downgrade."""
        releases = self._requirements.installable(self._history.package(name))
        newer = [other for other in releases if Version(other) > Version(version)]
        return [*newer, *(other for other in reversed(releases) if Version(other) < Version(version))]

    def _of_pair(self, package: str, needs: str, pair: Versions, was: Versions) -> Iterator[ImportConflict]:
        imports = self._imports(package, pair[package], needs)
        if not imports or not self._requirements.allow(pair):
            return
        old_imports = self._imports(package, was[package], needs) if package in was else {}
        for name, modules in imports.items():
            is_unchanged = was.get(needs) == pair[needs] and old_imports.get(name) == modules
            if not is_unchanged and self._lacks(name, needs, pair[needs]):
                at_import, reached = (not loaded.isdisjoint(modules) for loaded in self._loaded(package, pair[package]))
                is_old = self._was_broken(package, needs, name, old_imports.get(name, set()), reached)
                if at_import or not is_old:
                    importers, ignored = tuple(sorted(modules)), f"{package}:{needs}" in self._ignored
                    yield ImportConflict(package, needs, name, importers, at_import, reached, not is_old, ignored)

    def _imports_from(self, package: str, version: str, needs: str) -> Mapping[str, Set[str]]:
        facts = self._history.package(package).imports(version, sorted(self._history.package(needs).modules))
        return unguarded_imports(self._history, facts).get(needs, {})

    def _was_broken(self, package: str, needs: str, name: str, modules: Set[str], is_loaded: bool) -> bool:
        old = self._before.versions
        if not modules or needs not in old or not self._lacks(name, needs, old[needs]):
            return False
        return not is_loaded or not self._loaded(package, old[package])[1].isdisjoint(modules)


def is_lacking(history: ApiHistory, name: str, package: str, version: str) -> bool:
    found = ApiStack(history, {package: version}).imported(name).found
    return found.presence is Presence.ABSENT and "stub" not in found.flags


def unguarded_imports(history: ApiHistory, facts: Facts) -> Mapping[str, Mapping[str, Set[str]]]:
    """By the package that is imported from, and by dotted name, the modules that import it as they load."""
    found: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for key, fact in facts.items():
        importer, _, module = key.owner.removeprefix(IMPORTS).partition(" ")
        if module and not fact.flags and (provider := history.providing(module)) and not is_tool(key):
            found[provider.name][f"{module}.{key.leaf}"].add(importer)
    for imports in found.values():
        # A module is noted beside the names that come from it, which say more.
        for module in {dotted.rpartition(".")[0] for dotted in imports} & imports.keys():
            if imports[module] <= set().union(
                *(by for dotted, by in imports.items() if dotted.rpartition(".")[0] == module)
            ):
                del imports[module]
    return found


def modules_loaded(history: ApiHistory, imported: Sequence[str], name: str, version: str) -> tuple[Set[str], Set[str]]:
    """By importing the package, and by that and the `imported` names together."""
    package, stack = history.package(name), ApiStack(history, {name: version})
    own = [dotted for dotted in imported if history.providing(dotted) is package]
    defining = [key.module for dotted in own if (key := stack.imported(dotted).found.key)]
    tops = [top for top in package.releases[version].modules if history.providing(top) is package]
    named = [dotted.rpartition(".")[0] for dotted in own]
    alone = _loaded_with(stack, tops)
    return alone, _loaded_with(stack, [*tops, *defining, *named]) if own else alone


def _loaded_with(stack: ApiStack, modules: Sequence[str]) -> set[str]:
    loaded: set[str] = set()
    pending = list(modules)
    while pending:
        if (module := pending.pop()) and module not in loaded:
            loaded.add(module)
            fact = stack.module(module).found.fact
            pending += [module.rpartition(".")[0], *(fact.loads if fact else ())]
    return loaded
