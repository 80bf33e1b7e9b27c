"""What releases require of each other, and the moves that this forces."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier

from repro.registry.api.facts import PYTHON_RANGE, REQUIREMENTS
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.breakage.sides import Versions
from repro.registry.model import python_fits
from repro.registry.stated.environment import Statements
from repro.registry.util import exact_version, parse_version
from repro.registry.util.names import public_version, same_release


@dataclass(frozen=True)
class Unmet:
    package: str
    version: str
    requirement: Requirement
    stand_in: str | None = None
    """The release that declares it, if that is not `version` itself."""

    def __str__(self) -> str:
        required = f"{self.requirement.name}{self.requirement.specifier}"
        if self.stand_in:
            return f"{self.package} {self.version} likely requires {required}, as {self.stand_in} does"
        return f"{self.package} {self.version} requires {required}"


@dataclass(frozen=True)
class ForcedMove:
    package: str
    before: str
    after: str | None
    """None if no release of it was read, so that only the installer can choose one."""
    because: str


class DeclaredRequirements:
    def __init__(self, history: ApiHistory, before: Versions, listed: Set[str], python: str | None) -> None:
        """Only requirements on the `listed` packages count."""
        self._listed = listed
        self._history = history
        self._python = python
        self._before = before
        self.of = cache(self._declared)
        """What one release of a package requires, by the package that it requires."""
        self._unmet_by = cache(self._first_unmet)

    def unmet(self, versions: Versions) -> Iterator[Unmet]:
        """But for those between two versions that were installed together before the upgrade."""
        for name, version in versions.items():
            needed = (needs for needs in self.of(name, version) if needs in versions)
            yield from filter(None, (self._unmet_by(name, version, needs, versions[needs]) for needs in needed))

    def allow(self, pair: Versions) -> bool:
        return next(self.unmet(pair), None) is None

    def moved_with(self, versions: Versions, package: str, version: str) -> list[str]:
        """The others of `versions` that could not stay beside that release."""
        pairs = ({found.package, found.requirement.name} for found in self.unmet({**versions, package: version}))
        return sorted({name for pair in pairs if package in pair for name in pair - {package}})

    def pins_one_of(self, name: str, version: str, others: Versions) -> bool:
        """Whether that release requires the very release of one of the `others`, and so was built for it."""
        declared = (item for items in self.of(name, version).values() for item in items if item.name in others)
        return any((pinned := exact_version(item)) and same_release(pinned, others[item.name]) for item in declared)

    def stand_in(self, name: str, stated: str) -> str | None:
        """For a version in use that was not read, such as a development build, the nearest of its minor version."""
        package, version = self._history.package(name), public_version(stated)
        if version is None or not same_release(self._before.get(name), stated) or package.covers(stated):
            return None
        near = ((parse_version(read), read) for read in reversed(package.around(stated)))
        return next(
            (read for other, read in near if (other.major, other.minor) == (version.major, version.minor)), None
        )

    def implied(self, versions: Versions, name: str) -> str | None:
        """The newest release of a package that is not listed, if a listed one requires it."""
        if not any(name in self.of(*other) for other in versions.items()):
            return None
        newest_first = reversed(self.installable(self._history.package(name)))
        return next((version for version in newest_first if self._suits(name, version, versions)), None)

    def installable(self, package: PackageApi) -> list[str]:
        """Its releases that are not yanked and that support the Python in use, oldest first."""
        pythons = package.timeline(PYTHON_RANGE)
        fitting = (v for v in package.versions if v not in pythons or self._supports(pythons[v].text))
        return [version for version in fitting if not package.releases[version].yanked]

    def newest(self, wanted: Requirement) -> str | None:
        """Of the installable releases that were read."""
        return next(iter(wanted.specifier.filter(self.installable(self._history.package(wanted.name))[::-1])), None)

    def needs_another_python(self, name: str, version: str) -> bool:
        """A release after the last that was read is taken to need what that one does."""
        package = self._history.package(name)
        if public_version(version) is None or not package.versions:
            return False
        is_later = parse_version(version) > parse_version(package.versions[-1])
        if not (is_later or package.covers(version)):
            return False
        fact = package.timeline(PYTHON_RANGE).get(package.around(version)[-1])
        return fact is not None and not self._supports(fact.text)

    def settle(
        self, versions: Versions, held: Set[str], preferred: Callable[[PackageApi], Sequence[str]]
    ) -> tuple[list[ForcedMove], list[Unmet]]:
        """The moves that make room for the `held` packages, and the requirements that no move could meet.

        Each package moves once, to the first of its `preferred` releases that suits those that are settled,
        unless another that suits them pins one of them exactly.
        """
        current, settled = dict(versions), sorted(held)
        moves: dict[str, ForcedMove] = {}
        while found := next(self._movable(current, settled, moves.keys()), None):
            name, unmet = found
            others = {other: current[other] for other in settled}
            package = self._history.package(name)
            fitting = [version for version in preferred(package) if self._suits(name, version, others)]
            chosen = min(fitting, key=lambda version: not self.pins_one_of(name, version, others), default=None)
            moves[name] = ForcedMove(name, versions[name], chosen, str(unmet))
            if chosen:
                current[name] = chosen
                settled.append(name)
        left = [unmet for unmet in self.unmet(current) if self._history.package(unmet.requirement.name).versions]
        return [move for move in moves.values() if move.after or not self._history.package(move.package).versions], left

    def _movable(self, versions: Versions, settled: Sequence[str], tried: Set[str]) -> Iterator[tuple[str, Unmet]]:
        """What the first of the `settled` packages requires is the best reason for a move."""
        for unmet in self.unmet({name: versions[name] for name in (*settled, *versions)}):
            free = {unmet.package, unmet.requirement.name}.difference(settled)
            if len(free) == 1 and not free & tried:
                yield free.pop(), unmet

    def _suits(self, name: str, version: str, others: Versions) -> bool:
        return not any(
            self._unmet_by(*other, name, version) or self._unmet_by(name, version, *other) for other in others.items()
        )

    def _first_unmet(self, name: str, version: str, needs: str, stated: str) -> Unmet | None:
        is_old = same_release(self._before.get(name), version) and same_release(self._before.get(needs), stated)
        if is_old or (release := public_version(stated)) is None:
            return None
        declared = self.of(name, version).get(needs, ())
        failing = (item for item in declared if not item.specifier.contains(release, prereleases=True))
        return next((Unmet(name, version, item, self.stand_in(name, version)) for item in failing), None)

    def _declared(self, name: str, stated: str) -> Mapping[str, Sequence[Requirement]]:
        package, stated = self._history.package(name), self.stand_in(name, stated) or stated
        if public_version(stated) is None or not package.covers(stated):
            return {}
        [version] = package.around(stated)
        keys = (key for key in package.packaging_keys() if key.owner == REQUIREMENTS and key.leaf in self._listed)
        facts = {key.leaf: fact for key in keys if (fact := package.timeline(key).get(version))}
        return {needs: found for needs, fact in facts.items() if (found := applying(fact.text, self._python))}

    def _supports(self, pythons: str) -> bool:
        try:
            return self._python is None or python_fits(pythons, self._python)
        except InvalidSpecifier:  # Installers ignore such a one.
            return True


def applying(lines: str, python: str | None) -> list[Requirement]:
    """Of the requirements that a release declares, those that hold for that Python and without extras."""
    declared = (Requirement(line) for line in lines.split("\n") if "extra ==" not in line)
    return [item for item in declared if not item.marker or Statements(python).applies(item.marker)]
