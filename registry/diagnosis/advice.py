"""Which package to move."""

from collections.abc import Sequence
from dataclasses import replace

from repro.registry.api.importers import Importer, importer_of
from repro.registry.api.timelines import Timeline
from repro.registry.diagnosis.explanations import Blame, Suspect, pin_for
from repro.registry.diagnosis.fits import Fit, failing_stretches, fit_of
from repro.registry.diagnosis.frames import PastedFrame
from repro.registry.diagnosis.situation import Situation

_IMPORTERS_NAMED = 3


def advised(blame: Blame, situation: Situation, imported: str | None = None) -> Blame:
    """`imported` is the name as an import statement would give it, if one may have failed."""
    package = situation.history.package(blame.change.package)
    asker = situation.asker(package)
    importers = _importers(imported, asker, situation) if imported else []
    yours = f" {situation.versions[package.name]}" if package.name in situation.versions else ""
    if blame.too_new:
        too_old = f"Your {package.name}{yours} is too old for it:" if blame.certain else "If yours is older,"
        advice = [f"{too_old} upgrade to {blame.pin}."]
        advice += [_since(importer) for importer in importers] or ([f"{_who(asker)} asks for it."] if asker else [])
    else:
        advice = [_until(importer, blame) for importer in importers] or [_change_or_hold(asker, blame)]
        advice += (
            [f"In {blame.change.at} its place is taken by {blame.change.moved_to}."] if blame.change.moved_to else []
        )
    return replace(blame, advice=advice)


def _importers(imported: str, asker: PastedFrame | None, situation: Situation) -> Sequence[Importer]:
    history = situation.history
    if asker:
        package = history.providing(asker.module)
        found = package and (importer_of(package, imported, asker.module) or importer_of(package, imported))
        return [found] if found else []
    others = [package for package in history.packages() if package is not history.providing(imported)]
    importers = [found for package in others if (found := importer_of(package, imported))]
    # Of a package whose version is known, only that release matters.
    importers = [
        item for item in importers if set(situation.stated(item.package) or item.versions) & set(item.versions)
    ]
    importers = [item for item in importers if item.package.name in situation.versions] or importers
    importers = [item for item in importers if item.when_loaded] or importers
    return sorted(importers, key=_last_date, reverse=True)[:_IMPORTERS_NAMED]


def _last_date(importer: Importer) -> str:
    return importer.package.releases[importer.versions[-1]].date or ""


def _until(importer: Importer, blame: Blame) -> str:
    name, last = importer.package.name, importer.versions[-1]
    if last == importer.package.versions[-1]:
        return f"{name} still imports it in {last}, its newest release that was read: hold {blame.pin}."
    return f"{name} imported it up to {last}: upgrade {name}, or hold {blame.pin}."


def _since(importer: Importer) -> str:
    name, first = importer.package.name, importer.versions[0]
    if first == importer.package.versions[0]:
        return f"{name} imports it in {first}, its oldest release that was read."
    return f"{name} has imported it since {first}, so holding {name}<{first} avoids that import."


def _who(asker: PastedFrame) -> str:
    return asker.top or (f"The code in {asker.file}" if asker.file else "Your code")


def _change_or_hold(asker: PastedFrame | None, blame: Blame) -> str:
    if asker is None:
        return f"Update the code that relies on it, or hold {blame.pin}."
    remedy = f"look for a newer {asker.top}" if asker.top else "update that code"
    return f"{_who(asker)} relies on it: {remedy}, or hold {blame.pin}."


def for_override(blame: Blame, situation: Situation, override: Suspect | str) -> Blame:
    """`override` is the method that no longer fits, or only its name if its package was not read."""
    if isinstance(override, str):
        return replace(blame, advice=[f"{override} overrides it: give it the new parameters, or hold {blame.pin}."])
    name, method = override.package.name, override.name.split(".", 1)[1].partition("(")[0]
    stated = situation.stated(override.package)
    failing = [found for found in failing_stretches(override.fits) if not stated or set(stated) & set(found.versions)]
    last = [version for version in failing[0].versions if override.fits[version] is Fit.FAILS][-1] if failing else None
    if last is None or last == override.package.versions[-1]:
        advice = f"{name}'s {method} overrides it, and no later release of {name} is known to fit: hold {blame.pin}."
    else:
        advice = f"{name}'s {method} overrode it in that form up to {last}: upgrade {name}, or hold {blame.pin}."
    return replace(blame, advice=[advice])


def for_subclass(blame: Blame, situation: Situation, subclass: str, timeline: Timeline) -> Blame:
    """For an attribute that a release began to set and to expect."""
    package, change = situation.history.package(blame.change.package), blame.change
    fits = {version: Fit.FAILS if fit_of(found) is Fit.WORKS else Fit.WORKS for version, found in timeline.items()}
    pin = pin_for(package, fits, change.before)
    advice = f"{subclass} lacks it, so it was probably written or saved for an older release: update it, or hold {pin}."
    return replace(blame, too_new=False, pin=pin, advice=[advice], certain=False)
