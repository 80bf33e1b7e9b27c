"""What to advise someone whose text matched a case. `site/assets/search/cards.js` does the same."""

from collections.abc import Mapping
from dataclasses import replace

from packaging.version import Version

from repro.registry.history import CaseAdvice, Remedy
from repro.registry.lookup.cases import FoundCase
from repro.registry.util import parse_requirement
from repro.registry.util.names import public_version


def advice_for_match(match: FoundCase, versions: Mapping[str, str]) -> CaseAdvice:
    """Only a match by the error gets anything to install. `versions` are the user's own."""
    advice = match.profile.advice
    remedies = [remedy for remedy in advice.remedies if match.is_firm or not remedy.requirement]
    return replace(advice, remedies=tuple(_beside(remedy, versions.get(remedy.package or "")) for remedy in remedies))


def _beside(remedy: Remedy, stated: str | None) -> Remedy:
    yours = public_version(stated) if stated else None
    wanted = [item for item in map(parse_requirement, remedy.requirement.split()) if item.name == remedy.package]
    if yours is None or remedy.version is None or not wanted:
        return remedy
    if wanted[0].specifier.contains(yours, prereleases=True):
        remark = f"Your {remedy.package} {stated} meets this already, so your error may have another cause."
    elif yours > Version(remedy.version):
        remark = f"That is a downgrade from your {remedy.package} {stated}."
        remedy = replace(
            remedy,
            kind="downgrade",
            label=remedy.label if remedy.kind == "downgrade" else f"Downgrade {remedy.package}",
        )
    else:
        return remedy
    return replace(remedy, basis=(*remedy.basis, remark))
