"""What to do about a case, best first, and how far each remedy was measured."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from packaging.version import Version

from repro.registry.case import Case
from repro.registry.commit_boundary import short
from repro.registry.history.history import History
from repro.registry.history.workarounds import Workaround
from repro.registry.util import parse_requirement
from repro.registry.util.names import public_version
from repro.registry.verdict import Outcome, Pin
from repro.registry.verdict.pins import above

RemedyKind = Literal["upgrade", "upgrade-other", "workaround", "downgrade"]


@dataclass(frozen=True)
class Remedy:
    kind: RemedyKind
    """An "upgrade" is of the case's own package, and an "upgrade-other" of one that is too old for it."""
    label: str
    measured: bool
    """Whether it was seen to pass."""
    basis: tuple[str, ...]
    """Sentences on how far it was measured."""
    package: str | None = None
    requirement: str = ""
    version: str | None = None
    """The release of `package` that it installs, or was tried with."""
    workaround: str | None = None
    code: str = ""
    instead_of: str = ""


@dataclass(frozen=True)
class CaseAdvice:
    headline: str = ""
    """Empty until the bug has been seen."""
    reason: str = ""
    remedies: tuple[Remedy, ...] = ()
    upgrade_helps: bool = False

    def plain(self) -> dict[str, Any]:
        return asdict(self)


def outgrown(case: Case) -> dict[str, str]:
    """The other packages whose newer releases the case does not apply to, each with a requirement for those."""
    conditions = map(parse_requirement, case.table.applies_to_others)
    return {other.name: newer for other in conditions if (newer := above(other))}


def advice_for(history: History, pin: Pin | None, workarounds: Sequence[Workaround]) -> CaseAdvice:
    affected = [version for version, state in history.states.items() if state.affected]
    if history.case.table.repository:
        return _by_commit(history, workarounds)
    if not affected:
        return CaseAdvice()
    tried = {way.name: _of_workaround(history, way) for way in workarounds}
    useful = [way for way in workarounds if tried[way.name].measured or not _results(history, way)]
    remedies = [*(tried[way.name] for way in useful), *_declared_upgrades(history.case, [*tried.values()])]
    remedies += [_of_pin(history, pin, affected[-1])] if pin else []
    lasting = {way.name for way in useful if _results(history, way)[-1:] == [Outcome.PASS]}
    remedies.sort(key=lambda remedy: _rank(remedy, remedy.workaround in lasting))

    package, first = history.case.package, next(iter(remedies), None)
    if first and first.kind == "upgrade":
        reason = f"The last release with the bug is {affected[-1]}."
    elif first and first.kind == "upgrade-other":
        reason = f"It happens when {first.package} is too old for {package}."
    else:
        headline, reason = _why_no_upgrade(history, affected)
        if history.case.table.kind == "breaking-change":
            reason += " If the code that relies on the old behaviour is another package's, upgrading that one may help."
        return CaseAdvice(headline, reason, tuple(remedies))
    return CaseAdvice(f"Upgrade {first.package}", reason, tuple(remedies), upgrade_helps=True)


def _rank(remedy: Remedy, works_on_newest: bool) -> tuple[int, bool]:
    """Going back comes after what is known to work without it, and before what is not."""
    if remedy.kind == "workaround":
        return 2 if works_on_newest else 4, not remedy.measured
    if remedy.kind == "downgrade":
        return 3 if remedy.measured else 5, remedy.workaround is not None
    return int(remedy.kind == "upgrade-other"), not remedy.measured


def _why_no_upgrade(history: History, affected: Sequence[str]) -> tuple[str, str]:
    case, last = history.case, affected[-1]
    known = (*history.listed, *history.releases)
    later = {release.version: release for release in known if Version(release.version) > Version(last)}
    if any(history.outcome(version) is Outcome.PASS for version in later):
        return "No upgrade is known to help", f"The releases of {case.package} that pass after {last} are yanked."
    if any(release.is_final and not release.yanked for release in later.values()):
        return "No upgrade is known to help", f"{case.package} {last} has it, and no later release is known to pass."
    headline = "No upgrade helps yet" if case.table.kind == "library-bug" else "No upgrade helps"
    if len(history.transitions) > 1:
        headline = f"No upgrade helps from {history.transitions[-1].at} on"
    if any(state.passes for state in history.states.values()):
        return headline, f"The newest release of {case.package}, {last}, still has it."
    return headline, f"Every release of {case.package} that was tested has it, up to the newest, {last}."


def _of_pin(history: History, pin: Pin, last_affected: str) -> Remedy:
    package, version = history.case.package, pin.installs
    assert version
    kind: RemedyKind = "downgrade" if Version(version) < Version(last_affected) else "upgrade"
    measured = not history.states[version].inferred
    # Which release it installs depends on what the user's other packages allow.
    seen = f"The newest release that it admits, {version}, {'was measured' if measured else 'is inferred'} to pass."
    label = f"{kind.capitalize()} {package}"
    return Remedy(kind, label, measured, (seen, *pin.remarks), package, pin.requirement, version)


def _declared_upgrades(case: Case, tried: Sequence[Remedy]) -> Iterator[Remedy]:
    covered = {remedy.package for remedy in tried if remedy.kind == "upgrade-other"}
    for name, requirement in outgrown(case).items():
        if name not in covered:
            basis = f"Not measured: the case states that it happens only with {', '.join(case.table.applies)}."
            yield Remedy("upgrade-other", f"Upgrade {name}", False, (basis,), name, requirement)


def _results(history: History, way: Workaround) -> list[Outcome]:
    return [trial.outcome for trial in way.trials.get(history.device, ()) if trial.outcome is not Outcome.UNAVAILABLE]


def _of_workaround(history: History, way: Workaround) -> Remedy:
    case, written = history.case, history.case.table.workarounds[way.name]
    trials = "; ".join(map(str, way.trials.get(history.device, ())))
    held = " and ".join(f"{name} {version}" for name, version in written.hold.items())
    subject = f"Measured with {held}," if held else "Measured"
    basis = f"{subject} by release of {case.package}: {trials}." if trials else "Not measured on any affected release."
    remedy = Remedy(
        "workaround",
        way.description,
        Outcome.PASS in _results(history, way),
        (basis,),
        requirement=" ".join([*written.dependencies, *(f"{name}=={at}" for name, at in written.hold.items())]),
        workaround=way.name,
        code=way.code,
        instead_of=way.instead_of,
    )
    moves = {name: _move(history, name, version) for name, version in written.hold.items()}
    if lowered := [name for name, move in moves.items() if move == "downgrade"]:
        remedy = replace(remedy, basis=(basis, f"That is a downgrade of {' and '.join(lowered)}."))
    if way.code or len(kinds := set(moves.values())) != 1 or (kind := kinds.pop()) is None:
        return remedy
    capped = outgrown(case)
    name = min(written.hold, key=lambda name: name not in capped)
    remedy = replace(remedy, kind=kind, package=name, version=written.hold[name])
    # Without the case's word that newer releases are clear too, only the one that was tried is advised.
    if kind == "upgrade-other" and name in capped and len(written.hold) == 1:
        requirement = " ".join([*written.dependencies, f"{name}>={remedy.version}"])
        remarks = [f"No newer {name} was run."] if remedy.measured else []
        if parse_requirement(capped[name]).specifier != parse_requirement(f"{name}>={remedy.version}").specifier:
            remarks.append(f"The case states that {capped[name]} is enough, which was not measured.")
        return replace(remedy, requirement=requirement, basis=(basis, *remarks))
    return remedy


def _move(history: History, name: str, version: str) -> RemedyKind | None:
    """Which way a workaround moves another package, from wherever it was when the bug showed."""
    if name in history.case.table.hold:
        stated = [history.case.table.hold[name]]
    else:
        failing = (reading.environment for reading in history.measured.values() if reading.outcome is Outcome.BUG)
        stated = [environment.packages[name] for environment in failing if environment and name in environment.packages]
    before, after = list(filter(None, map(public_version, stated))), Version(Version(version).public)
    if not before or min(before) <= after <= max(before):
        return None
    return "upgrade-other" if after > max(before) else "downgrade"


def _by_commit(history: History, workarounds: Sequence[Workaround]) -> CaseAdvice:
    remedies = tuple(_of_workaround(history, way) for way in workarounds)
    if not history.commits or history.commits[-1].kind != "fixed":
        return CaseAdvice(remedies=remedies)
    reason = f"It was measured to pass at {short(history.commits[-1].at)}."
    return CaseAdvice("Update your checkout", reason, remedies, upgrade_helps=True)
