"""What the requirements of two environments say about the mixes between them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from repro.registry.model import PYTHON_UNIT, Environment, python_fits
from repro.runner.host.process import Stop, in_parallel
from repro.runner.index.releases import ReleaseFinder
from repro.runner.planning.ladder import is_part_of_torch
from repro.runner.planning.plan import Resolved
from repro.runner.planning.python_choice import prefers_another
from repro.runner.reading.requirements import RequirementReader
from repro.runner.search.steps import ChangeGraph

_READ_AT_ONCE = 8


class Dependencies:
    def __init__(self, reader: RequirementReader, releases: ReleaseFinder, platform: str, stop: Stop) -> None:
        self._reader = reader
        self._releases = releases
        self._platform = platform
        self._stop = stop

    def graph(self, old: Resolved, new: Resolved, asked: Sequence[Requirement] = ()) -> ChangeGraph:
        """`asked` are the target's own requirements, for their extras."""
        changes, unit_of = old.changes_to(new), old.unit_of_each(new)
        before, after = old.environment, new.environment
        needs: defaultdict[str, set[str]] = defaultdict(set)
        if len(changes) > 1:
            for package, other in self._lost(after, before, unit_of, asked):
                needs[unit_of[package]].add(unit_of.get(other, other))
            for package, other in self._lost(before, after, unit_of, asked):
                needs[unit_of.get(other, other)].add(unit_of[package])
        added = frozenset(unit for unit, change in changes.items() if change.old is None)
        removed = frozenset(unit for unit, change in changes.items() if change.new is None)
        return ChangeGraph(list(changes), needs, added, removed)

    def required_by(self, package: str, environment: Environment, extras: Collection[str] = ()) -> list[Requirement]:
        if package not in environment.packages or package in environment.sources:
            return []
        # An index that cannot send a part of a file would send gigabytes.
        declared = self._reader.of(package, environment.packages[package], small_only=is_part_of_torch(package))
        return [wanted for wanted in declared if _applies(wanted, environment.python, extras)]

    def fits(self, package: str, plan: Resolved) -> bool:
        """Whether the plan meets that package's requirements."""
        return all(_meets(plan.environment, wanted) for wanted in self.required_by(package, plan.environment))

    def _lost(
        self, own: Environment, other: Environment, changed: Collection[str], asked: Sequence[Requirement]
    ) -> Iterator[tuple[str, str]]:
        """Each changed package of `own`, with a package or Python that suits it there, and does not in `other`."""
        for package, requirements in self._in_force(own, changed, asked).items():
            for wanted in requirements:
                if wanted.name in changed and _meets(own, wanted) and not _meets(other, wanted):
                    yield package, wanted.name
            if own.python != other.python and not self._runs_on(package, own.packages[package], other.python):
                yield package, PYTHON_UNIT

    def _in_force(
        self, environment: Environment, changed: Collection[str], asked: Sequence[Requirement]
    ) -> Mapping[str, Sequence[Requirement]]:
        """With those of the extras that the target, or another of these packages, asks for."""
        extras: dict[str, set[str]] = {
            name: set() for name in changed if name in environment.packages and name not in environment.sources
        }

        def read(package: str) -> list[Requirement]:
            return self.required_by(package, environment, extras[package])

        found: dict[str, list[Requirement]] = {}
        unread = set(extras)
        _add_extras(asked, extras)
        while unread:
            found |= dict(in_parallel(read, unread, _READ_AT_ONCE, self._stop))
            unread = _add_extras([wanted for package in unread for wanted in found[package]], extras)
        return found

    def _runs_on(self, package: str, version: str, python: str) -> bool:
        listed = self._releases.listed(package)
        release = listed.get(version) or listed.get(Version(version).public)
        return release is None or (
            python_fits(release.requires_python, python) and not prefers_another(release, python, self._platform)
        )


def _add_extras(requirements: Iterable[Requirement], extras: Mapping[str, set[str]]) -> set[str]:
    """Returns the packages that gained one."""
    gained = set()
    for wanted in requirements:
        if wanted.name in extras and (new := set(map(canonicalize_name, wanted.extras)) - extras[wanted.name]):
            extras[wanted.name].update(new)
            gained.add(wanted.name)
    return gained


def _applies(wanted: Requirement, python: str, extras: Collection[str]) -> bool:
    values = {"python_version": python, "python_full_version": f"{python}.99"}
    try:
        return not wanted.marker or any(wanted.marker.evaluate({**values, "extra": extra}) for extra in ("", *extras))
    except (UndefinedComparison, UndefinedEnvironmentName, KeyError, InvalidVersion):
        return False


def _meets(environment: Environment, wanted: Requirement) -> bool:
    version = environment.packages.get(wanted.name)
    return version is not None and wanted.specifier.contains(version, prereleases=True)
