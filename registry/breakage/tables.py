"""What every release requires of the others and imports from them in vain, worked out ahead for the site."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from packaging.specifiers import SpecifierSet

from repro.registry.api.facts import IMPORTS, REQUIREMENTS, Facts
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.breakage.conflicts import is_lacking, modules_loaded, unguarded_imports
from repro.registry.breakage.requirements import applying
from repro.registry.stated.environment import DEFAULT_PYTHON
from repro.registry.util import parse_version
from repro.registry.util.runs import runs

_Table = dict[str, Any]
_PYTHONS = [f"3.{minor}" for minor in range(6, 21)]


@dataclass(frozen=True)
class BreakageTables:
    """By package. Runs count its releases that were read."""

    requires: dict[str, _Table]
    imports: dict[str, _Table]


def breakage_tables(history: ApiHistory) -> BreakageTables:
    maker = _TableMaker(history)
    return BreakageTables(
        {name: maker.requirements(name) for name in maker.packages},
        {name: maker.imports(name) for name in maker.packages},
    )


class _TableMaker:
    def __init__(self, history: ApiHistory) -> None:
        self._history = history
        self.packages = {package.name: package for package in history.packages()}
        self._declared = {name: _declared(package) for name, package in self.packages.items()}
        self._lacks = cache(partial(is_lacking, history))
        self._loaded = cache(partial(modules_loaded, history, ()))

    def requirements(self, name: str) -> _Table:
        """By the package that is required, runs of specifiers. Each names its Pythons, unless it holds for all."""
        versions = self.packages[name].versions
        found = {
            needs: runs(versions, {version: _specifiers(text) for version, text in texts.items()}.get)
            for needs, texts in self._declared[name].items()
        }
        return {needs: along for needs, along in found.items() if along}

    def imports(self, name: str) -> _Table:
        """By the package that is imported from, each name that is missing from a release which could stand beside."""
        package = self.packages[name]
        importers: defaultdict[tuple[str, str], dict[str, Set[str]]] = defaultdict(dict)
        for version, facts in self._import_facts(package).items():
            for needs, names in unguarded_imports(self._history, facts).items():
                for dotted, modules in names.items():
                    importers[needs, dotted][version] = modules
        found = defaultdict(list)
        for (needs, dotted), modules_in in sorted(importers.items()):
            if needs != name and self._can_conflict(name, modules_in, needs, dotted):
                lacking = runs(self.packages[needs].versions, partial(self._lacks, dotted, needs))
                found[needs].append({"name": dotted, "lacking": lacking, "uses": self._uses(package, modules_in)})
        return found

    def _import_facts(self, package: PackageApi) -> dict[str, Facts]:
        """Most imports are of the standard library, and leaving them out first saves most of the time."""

        def is_from_a_read_package(line: bytes) -> bool:
            module = line.split(b"\t")[1].decode().removeprefix(IMPORTS).partition(" ")[2]
            return bool(module and self._history.providing(module))

        facts: dict[str, Facts] = {version: {} for version in package.versions}
        for key, timeline in package.timelines_on("imports", is_from_a_read_package).items():
            for version in timeline.keys() & facts.keys():
                facts[version][key] = timeline[version]
        return facts

    def _can_conflict(self, name: str, versions: Iterable[str], needs: str, dotted: str) -> bool:
        texts = {self._declared[name].get(needs, {}).get(version, "") for version in versions}
        allowed = set().union(*(_allowed(text, self.packages[needs]) for text in texts))
        return any(self._lacks(dotted, needs, version) for version in allowed)

    def _uses(self, package: PackageApi, modules_in: Mapping[str, Set[str]]) -> object:
        """A set of modules may be long, so it is given by a number, its first module and its size."""
        numbers: dict[frozenset[str], int] = {}

        def use(version: str) -> object:
            if not (modules := modules_in.get(version)):
                return None
            at_import = not self._loaded(package.name, version)[0].isdisjoint(modules)
            return numbers.setdefault(frozenset(modules), len(numbers)), min(modules), len(modules), at_import

        return runs(package.versions, use)


def _declared(package: PackageApi) -> dict[str, dict[str, str]]:
    keys = (key for key in package.packaging_keys() if key.owner == REQUIREMENTS)
    return {key.leaf: {version: fact.text for version, fact in package.timeline(key).items()} for key in keys}


@cache
def _specifiers(lines: str) -> list[_Table]:
    pythons = defaultdict(list)
    for python in (_PYTHONS if "python" in lines else [DEFAULT_PYTHON]) if lines else ():
        for requirement in applying(lines, python):
            pythons[str(requirement.specifier), bool(requirement.marker and "python" in lines)].append(python)
    return [{"specifier": text} | ({"pythons": some} if varies else {}) for (text, varies), some in pythons.items()]


@cache
def _allowed(lines: str, needed: PackageApi) -> set[str]:
    """With some Python."""
    always = SpecifierSet(",".join(found["specifier"] for found in _specifiers(lines) if "pythons" not in found))
    return {version for version in needed.versions if always.contains(parse_version(version), prereleases=True)}
