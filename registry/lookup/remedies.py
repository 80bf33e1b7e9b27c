"""What to advise someone whose versions are known. `site/assets/search/advice.js` does the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from repro.registry.breakage.displacing import moved_with
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.diagnosis import Blame
from repro.registry.grids import Grid
from repro.registry.grids.pairs import within_working_regions
from repro.registry.history import CaseAdvice, Remedy
from repro.registry.lookup.cases import FoundCase
from repro.registry.util import parse_requirement
from repro.registry.util.names import public_version

_NARROWED = "The pin leaves out the releases that cannot be installed or fail beside your other packages."
_NONE_FITS = (
    "No pin is offered: each release of {} that avoids it cannot be installed or fails beside your other packages."
)


@dataclass(frozen=True)
class Adviser:
    versions: Mapping[str, str] = field(default_factory=dict)
    """The user's own."""
    grids: Sequence[Grid] = ()
    requirements: DeclaredRequirements | None = None

    def pin(self, requirement: str | None) -> str | None:
        return within_working_regions(requirement, self.versions, self.grids) if requirement else None

    def for_match(self, match: FoundCase) -> CaseAdvice:
        """Only a match by the error gets anything to install."""
        advice = match.profile.advice
        remedies = (remedy for remedy in advice.remedies if match.is_firm or not remedy.requirement)
        fitting = (self._beside_yours(self._fitting(remedy)) for remedy in remedies)
        return replace(advice, remedies=tuple(map(self._with_moves, fitting)))

    def for_blame(self, blame: Blame) -> Blame:
        if blame.pin is None or (pin := self.pin(blame.pin)) == blame.pin:
            return blame
        if pin:
            return replace(blame, pin=pin, advice=[*(line.replace(blame.pin, pin) for line in blame.advice), _NARROWED])
        lines = (line.replace(f", or hold {blame.pin}", "") for line in blame.advice)
        kept = [line for line in lines if blame.pin not in line]
        return replace(blame, pin=None, advice=[*kept, _NONE_FITS.format(blame.change.package)])

    def _fitting(self, remedy: Remedy) -> Remedy:
        """One that moves several packages was measured as a whole."""
        if not remedy.package or len(remedy.requirement.split()) != 1:
            return remedy
        if (pin := self.pin(remedy.requirement)) == remedy.requirement:
            return remedy
        if pin is None:
            return replace(remedy, requirement="", version=None, basis=(_NONE_FITS.format(remedy.package),))
        if remedy.version and not parse_requirement(pin).specifier.contains(remedy.version, prereleases=True):
            return replace(remedy, requirement=pin, basis=(_NARROWED,))  # What it would have installed is left out.
        return replace(remedy, requirement=pin, basis=(*remedy.basis, _NARROWED))

    def _with_moves(self, remedy: Remedy) -> Remedy:
        """It speaks of the remedy's release alone, since the pin may admit an older one that moves nothing."""
        if not (self.requirements and remedy.package and remedy.version and len(remedy.requirement.split()) == 1):
            return remedy
        if not parse_requirement(remedy.requirement).specifier.contains(remedy.version, prereleases=True):
            return remedy
        moved = moved_with(self.requirements, self.versions, remedy.package, remedy.version)
        remark = f"Installing {remedy.package} {remedy.version} would also move {', '.join(moved)}."
        return replace(remedy, basis=(*remedy.basis, remark)) if moved else remedy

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
