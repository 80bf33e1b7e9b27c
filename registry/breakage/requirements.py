"""What releases require of each other, and the moves that this forces."""

from collections.abc import Callable, Iterator, Sequence, Set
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
from repro.registry.util.names import public_version


@dataclass(frozen=True)
class Unmet:
    package: str
    version: str
    requirement: Requirement

    def __str__(self) -> str:
        return f"{self.package} {self.version} requires {self.requirement.name}{self.requirement.specifier}"


@dataclass(frozen=True)
class ForcedMove:
    package: str
    before: str
    after: str | None
    """None if no release of it was read, so that only the installer can choose one."""
    because: str


class DeclaredRequirements:
    def __init__(self, history: ApiHistory, before: Versions, python: str | None) -> None:
        self._history = history
        self._python = python
        self._markers = Statements(python)
        self._of = cache(self._declared)
        self._unmet_before: set[tuple[str, str, str | None, str | None]] = set()
        self._unmet_before = {self._pair(unmet, before) for unmet in self.unmet(before)}

    def unmet(self, versions: Versions) -> Iterator[Unmet]:
        """But for those that were just as unmet before the upgrade."""
        for name, version in versions.items():
            for requirement in self._of(name, version):
                stated = public_version(versions.get(requirement.name))
                if stated and not requirement.specifier.contains(stated, prereleases=True):
                    unmet = Unmet(name, version, requirement)
                    if self._pair(unmet, versions) not in self._unmet_before:
                        yield unmet

    def allow(self, pair: Versions) -> bool:
        return next(self.unmet(pair), None) is None

    def installable(self, package: PackageApi) -> list[str]:
        """Its releases that are not yanked and that support the Python in use, oldest first."""
        pythons = package.timeline(PYTHON_RANGE)
        fitting = (v for v in package.versions if v not in pythons or self._supports(pythons[v].text))
        return [version for version in fitting if not package.releases[version].yanked]

    def settle(
        self, versions: Versions, held: Set[str], preferred: Callable[[PackageApi], Sequence[str]]
    ) -> tuple[list[ForcedMove], list[Unmet]]:
        """The moves that make room for the `held` packages, and the requirements that no move could meet.

        Each package moves once, to the first of its `preferred` releases that suits those that are settled.
        """
        current, settled = dict(versions), set(held)
        moves: dict[str, ForcedMove] = {}
        while found := next(self._movable(current, settled, moves.keys()), None):
            name, unmet = found
            others = {other: current[other] for other in settled if other in current}
            package = self._history.package(name)
            fitting = (version for version in preferred(package) if self._suits(name, version, others))
            chosen = next(fitting, None)
            moves[name] = ForcedMove(name, versions[name], chosen, str(unmet))
            if chosen:
                current[name] = chosen
                settled.add(name)
        left = [unmet for unmet in self.unmet(current) if self._history.package(unmet.requirement.name).versions]
        return [move for move in moves.values() if move.after or not self._history.package(move.package).versions], left

    def _movable(self, versions: Versions, settled: Set[str], tried: Set[str]) -> Iterator[tuple[str, Unmet]]:
        for unmet in self.unmet(versions):
            free = {unmet.package, unmet.requirement.name} - settled
            if len(free) == 1 and not free & tried:
                yield free.pop(), unmet

    def _suits(self, name: str, version: str, others: Versions) -> bool:
        return all(
            name not in (unmet.package, unmet.requirement.name) for unmet in self.unmet({**others, name: version})
        )

    def _declared(self, name: str, stated: str) -> list[Requirement]:
        package = self._history.package(name)
        if public_version(stated) is None or not package.covers(stated):
            return []
        surface = package.surface(package.around(stated)[0])
        facts = (surface.at(key) for key in package.packaging_keys() if key.owner == REQUIREMENTS)
        lines = (line for found in facts if found and found.fact for line in found.fact.text.split("\n"))
        declared = (Requirement(line) for line in lines if "extra ==" not in line)
        return [item for item in declared if item.specifier and (not item.marker or self._markers.applies(item.marker))]

    def _supports(self, pythons: str) -> bool:
        try:
            return self._python is None or python_fits(pythons, self._python)
        except InvalidSpecifier:  # Installers ignore such a one.
            return True

    @staticmethod
    def _pair(unmet: Unmet, versions: Versions) -> tuple[str, str, str | None, str | None]:
        return unmet.package, unmet.requirement.name, unmet.version, versions.get(unmet.requirement.name)
