"""Asking the API history what a grid's releases declare of each other, and what they import in vain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations, product

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.api.library import ApiHistory
from repro.registry.api.stack import ApiStack
from repro.registry.breakage.conflicts import ConflictFinder
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.code import read_code
from repro.registry.grids.survey import MissingName, Survey
from repro.registry.grids.workload import Workload
from repro.registry.model import Release


def survey_of(workload: Workload, releases: Mapping[str, Sequence[Release]], history: ApiHistory) -> Survey:
    """It says nothing of releases that were not read."""
    requirements = DeclaredRequirements(history, {}, set(workload.packages), None)
    requires: dict[str, dict[str, str]] = defaultdict(dict)
    for package, other in permutations(workload.packages):
        for release in releases[package]:
            declared = requirements.of(package, release.version).get(other, ())
            if clauses := ",".join(str(wanted.specifier) for wanted in declared if wanted.specifier):
                requires[package][release.version] = str(SpecifierSet(clauses))
    return Survey(
        format="repro-grid",
        version=1,
        code=workload.target.script.digest,
        releases={
            package: tuple(
                Release(version=whole.version, uploaded=whole.uploaded, yanked=whole.yanked)
                for whole in releases[package]
            )
            for package in workload.packages
        },
        requires=requires,
        missing=_missing_names(workload, releases, history, requirements),
    )


def _missing_names(
    workload: Workload, releases: Mapping[str, Sequence[Release]], history: ApiHistory, declared: DeclaredRequirements
) -> tuple[MissingName, ...]:
    imported = read_code([workload.target.path]).unguarded_imports
    finder = ConflictFinder(ApiStack(history, {}), declared, imported, set())
    read = (
        [release.version for release in releases[package] if release.version in history.package(package).versions]
        for package in workload.packages
    )
    found: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
    for pair in (dict(zip(workload.packages, versions, strict=True)) for versions in product(*read)):
        for conflict in (conflict for conflict in finder.conflicts(pair) if conflict.breaks):
            found[conflict.name, conflict.package].add((pair[conflict.package], pair[conflict.needs]))

    names: list[MissingName] = []
    explained: set[tuple[str, tuple[str, str]]] = set()
    # One name is reason enough for a cell, so the widest go first and those that add no cell are left out.
    for (name, package), pairs in sorted(found.items(), key=lambda item: (-len(item[1]), item[0])):
        if news := {(package, pair) for pair in pairs} - explained:
            explained |= news
            importing, lacking = (tuple(sorted(set(side), key=Version)) for side in zip(*pairs, strict=True))
            names.append(MissingName(name=name, package=package, importing=importing, lacking=lacking))
    return tuple(names)
