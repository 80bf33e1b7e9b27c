"""What to advise someone whose versions are known. `site/assets/search/advice.js` does the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.diagnosis import Blame
from repro.registry.grids import Grid
from repro.registry.grids.pairs import within_working_regions
from repro.registry.history import CaseAdvice, Remedy
from repro.registry.lookup.cases import FoundCase
from repro.registry.util import parse_requirement
from repro.registry.util.names import public_version

_NARROWED = "The pin leaves out the releases that cannot be installed or fail beside your other packages."
_MOST_NOTES = 3


@dataclass(frozen=True)
class Adviser:
    versions: Mapping[str, str] = field(default_factory=dict)
    """The user's own."""
    grids: Sequence[Grid] = ()
    requirements: DeclaredRequirements | None = None

    def pin(self, requirement: str | None) -> str | None:
        return within_working_regions(requirement, self.versions, self.grids) if requirement else None

    def notes(self) -> list[str]:
        """A torchvision beside another torch than its own fails with errors that name neither."""
        unmet = self.requirements.unmet(self.versions) if self.requirements else ()
        return sorted(
            f"{found}, and you have {self.versions[found.requirement.name]}. That can cause errors by itself."
            for found in unmet
        )[:_MOST_NOTES]

    def for_match(self, match: FoundCase) -> CaseAdvice:
        """Only a match by the error gets anything to install."""
        advice = match.profile.advice
        remedies = (remedy for remedy in advice.remedies if match.is_firm or not remedy.requirement)
        fitting = (self._beside_yours(self._fitting(remedy)) for remedy in remedies)
        return replace(advice, remedies=tuple(map(self._with_moves, fitting)))

    def for_blame(self, blame: Blame) -> Blame:
        if blame.pin is None:
            return blame
        if (pin := self.pin(blame.pin)) is None:
            return replace(blame, pin=None, advice=[*blame.advice, self._none_fits(blame.pin)])
        advice = [line.replace(blame.pin, pin) for line in blame.advice] + ([] if pin == blame.pin else [_NARROWED])
        name = blame.change.package
        if self.requirements and name in self.versions and (newest := self.requirements.newest(parse_requirement(pin))):
            advice += self._also_moves(name, newest)
        return replace(blame, pin=pin, advice=advice)

    def _none_fits(self, pin: str) -> str:
        name = parse_requirement(pin).name
        left = [(grid, within_working_regions(pin, self.versions, [grid])) for grid in self.grids]
        barring = [grid for grid, rest in left if rest is None] or [grid for grid, rest in left if rest != pin]
        yours = " or ".join(sorted(f"{grid.other(name)} {self.versions[grid.other(name)]}" for grid in barring))
        return (
            f"Each release that {pin} admits cannot be installed or fails beside your {yours}, which has to move too. "
            f"repro check --to '{pin}' looks for a set that goes together."
        )

    def _also_moves(self, name: str, version: str) -> list[str]:
        moved = self.requirements.moved_with(self.versions, name, version) if self.requirements else []
        return [f"Installing {name} {version} would also move {', '.join(moved)}."] if moved else []

    def _fitting(self, remedy: Remedy) -> Remedy:
        """One that moves several packages was measured as a whole."""
        if not remedy.package or len(remedy.requirement.split()) != 1:
            return remedy
        if (pin := self.pin(remedy.requirement)) == remedy.requirement:
            return remedy
        if pin is None:
            return replace(remedy, requirement="", version=None, basis=(self._none_fits(remedy.requirement),))
        if remedy.version and not parse_requirement(pin).specifier.contains(remedy.version, prereleases=True):
            return replace(remedy, requirement=pin, basis=(_NARROWED,))  # What it would have installed is left out.
        return replace(remedy, requirement=pin, basis=(*remedy.basis, _NARROWED))

    def _with_moves(self, remedy: Remedy) -> Remedy:
        """It speaks of the remedy's release alone, since the pin may admit an older one that moves nothing."""
        if not (remedy.package and remedy.version and len(remedy.requirement.split()) == 1):
            return remedy
        if not parse_requirement(remedy.requirement).specifier.contains(remedy.version, prereleases=True):
            return remedy
        return replace(remedy, basis=(*remedy.basis, *self._also_moves(remedy.package, remedy.version)))

    def _beside_yours(self, remedy: Remedy) -> Remedy:
        stated = self.versions.get(remedy.package or "")
        wanted = [item for item in map(parse_requirement, remedy.requirement.split()) if item.name == remedy.package]
        if (yours := public_version(stated)) is None or remedy.version is None or not wanted:
            return remedy
        if wanted[0].specifier.contains(yours, prereleases=True):
            remark = f"Your {remedy.package} {stated} meets this already, so your error may have another cause."
            return replace(remedy, basis=(*remedy.basis, remark))
        if yours <= Version(remedy.version):
            return remedy
        label = remedy.label if remedy.kind == "downgrade" else f"Downgrade {remedy.package}"
        remark = f"That is a downgrade from your {remedy.package} {stated}."
        basis = (line for line in remedy.basis if not line.startswith("That is a downgrade"))
        return replace(remedy, kind="downgrade", label=label, basis=(*basis, remark))
