"""A set of versions to install, and its ranges for the packages of which only an installer knows the releases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import Version

from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.breakage.sides import Versions
from repro.registry.history import Remedy


@dataclass(frozen=True)
class ChosenVersion:
    package: str
    before: str | None
    requirement: str
    """An exact pin, or a range for a package whose releases were not read."""
    downgrade: bool
    because: str | None
    """Why it is not what was asked for or, if nothing was, why it cannot stay."""
    version: str | None = None
    """The newest release that the requirement admits, where its releases are known."""
    yanked: bool = False


@dataclass(frozen=True)
class VersionSet:
    chosen: Sequence[ChosenVersion]
    """The packages that move, and those that were asked to."""
    newly_hit: Sequence[str]
    unproven: Sequence[str]
    """Pairs that move and have a grid, which does not show them to work."""


@dataclass(frozen=True)
class HeldBack:
    """A package that was to go to its newest release, and cannot."""

    package: str
    newest: str
    version: str
    because: str


class Ranges:
    def __init__(self, requirements: DeclaredRequirements, whole: Versions, chosen: Versions) -> None:
        """`whole` is every stated package, and `chosen` those of them that have known releases."""
        self._requirements, self._whole, self._chosen = requirements, whole, chosen

    def admit(self, remedy: Remedy) -> bool:
        """Whether a range can make that upgrade of another package."""
        name = str(remedy.package)
        is_refused = remedy.version is not None and _is_past(remedy.version, self._specifier(name))
        return name not in self._chosen and " " not in remedy.requirement and not is_refused

    def needed(self, remedies: Mapping[str, Remedy]) -> Iterator[ChosenVersion]:
        """Those that declared requirements call for, and the `remedies`, which are by the case that they avoid."""
        whole = self._whole
        reasons = {found.requirement.name: str(found) for found in self._requirements.unmet(whole)}
        for case, remedy in remedies.items():
            name, doubt = str(remedy.package), "" if remedy.measured else " (the upgrade was not measured)"
            reasons.setdefault(name, f"{name} {whole[name]} hits {case}{doubt}")
        for name in sorted(reasons.keys() - self._chosen.keys()):
            specifier = self._specifier(name, (way.requirement for way in remedies.values() if way.package == name))
            goes_back = _is_past(whole[name], specifier)
            yield ChosenVersion(name, whole[name], f"{name}{specifier}", goes_back, reasons[name])

    def _specifier(self, name: str, more: Iterable[str] = ()) -> SpecifierSet:
        declared = (item for pin in self._chosen.items() for item in self._requirements.of(*pin).get(name, ()))
        return _tightest([clause for item in (*declared, *map(Requirement, more)) for clause in item.specifier])


def _tightest(clauses: Sequence[Specifier]) -> SpecifierSet:
    """Of several `>=` or several `<`, one says it all."""
    bounds = {
        operator: pick((c.version for c in clauses if c.operator == operator), key=Version, default=None)
        for operator, pick in ((">=", max), ("<", min))
    }
    return SpecifierSet(clause for clause in clauses if bounds.get(clause.operator, clause.version) == clause.version)


def _is_past(version: str, specifier: SpecifierSet) -> bool:
    broken = (clause for clause in specifier if clause.operator[0] in "<=~" and not clause.contains(version, True))
    return any(Version(clause.version.removesuffix(".*")) <= Version(version) for clause in broken)
