"""The words of `repro check`, apart from whether they are shown as text or as Markdown."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from repro.registry.checking import Check, Verified
from repro.registry.checking.upgrade import EFFECTS, Alternative, Effect, Impact, Move, Standing, packages_of
from repro.registry.history.profile import State
from repro.registry.util.words import counted
from repro.registry.verdict import Outcome, Verdict

HEADINGS: dict[Effect, str] = {
    "newly_hit": "Starts breaking",
    "fixed": "Gets fixed",
    "still_hit": "Stays broken",
    "unknown": "Untested",
}
_COUNTS = {"newly_hit": "newly hit", "fixed": "fixed", "still_hit": "still hit", "unknown": "untested"}
_STATES = {
    State.BUG: "is affected",
    State.INFERRED_BUG: "is affected (inferred)",
    State.PASS: "passes",
    State.INFERRED_PASS: "passes (inferred)",
    State.OTHER_ERROR: "fails another way",
    State.UNAVAILABLE: "could not be tested",
    State.NOT_RUN: "has no result",
}
_NO_FIX_DUE = {
    "numerics": "a matter of numerics, not a fault of the library",
    "usage-error": "a usage error, not a fault of the library",
}
_MOVES_NAMED = 8


@dataclass(frozen=True)
class Item:
    name: str
    title: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Section:
    heading: str
    change: Effect | None
    items: tuple[Item, ...]
    folded: bool = True
    """Whether a report in Markdown hides it until asked."""


@dataclass(frozen=True)
class Report:
    title: str
    answer: str
    sections: tuple[Section, ...]
    advice: tuple[str, ...]
    basis: tuple[str, ...]


def report_of(check: Check) -> Report:
    upgrade = check.upgrade
    sections = [section for change in EFFECTS for section in _sections(check, change)]
    conditional = tuple(
        Item(each.profile.case.id, f"{HEADINGS[each.change].lower()}, if you have {' and '.join(each.only_if)}")
        for each in upgrade.conditional
    )
    ignored = tuple(
        Item(each.profile.case.id, f"{HEADINGS[each.change].lower()}: {why}") for each, why in upgrade.ignored
    )
    cleared = tuple(Item(each.name, _ran(each)) for each in check.verified if each.decided and each.change is None)
    sections += [
        Section("Depends on packages that are not listed", None, conditional),
        Section("Ignored", None, ignored),
        Section("Passes in your environment", None, cleared),
    ]
    return Report(
        title=_title(upgrade.moves),
        answer=", ".join(f"{len(check.names(change))} {_COUNTS[change]}" for change in EFFECTS) + ".",
        sections=tuple(section for section in sections if section.items),
        advice=tuple(line for move in upgrade.moves for line in _advice(check, move)),
        basis=tuple(_basis(check)),
    )


def _title(moves: tuple[Move, ...]) -> str:
    named = moves if len(moves) <= _MOVES_NAMED else tuple(move for move in moves if move.cases)
    parts = [f"{move.package} {_version(move.before)} to {_version(move.after)}" for move in named]
    parts += [f"{counted(len(moves) - len(named), 'package')} that no case concerns"] * (len(named) < len(moves))
    return ", ".join(parts) or "No version changes"


def _version(stated: str | None) -> str:
    return "(absent)" if stated is None else stated or "(unknown version)"


def _sections(check: Check, change: Effect) -> Iterator[Section]:
    findings = {each.profile.case.id: each for each in check.upgrade.findings}
    verified = {each.name: each for each in check.verified}
    moved = {move.package for move in check.upgrade.moves}
    items, failing, unmoved = [], [], []
    for name in check.names(change):
        finding, ran = findings.get(name), verified.get(name)
        lines = [_ran(ran)] if ran else []
        if finding is None or (ran and ran.decided):
            lines += _workarounds(finding) if finding and change != "fixed" else ()
            items.append(Item(name, verified[name].title, tuple(lines)))
        elif change == "unknown" and (failure := _new_failure(finding)):
            failing.append(Item(name, _standings(finding), (failure, *_companions(check, finding), *lines)))
        elif change == "unknown":
            items.append(Item(name, _standing(finding, finding.after), tuple(lines)))
        elif moved and not moved & packages_of(finding.profile):
            unmoved.append(name)
        else:
            items.append(Item(name, finding.profile.case.table.title, (*_looked_up(check, finding), *lines)))
    if unmoved:
        items.append(Item(", ".join(unmoved), "in packages that do not move"))
    yield Section("Untested, because the case's script fails another way", change, tuple(failing), folded=False)
    untested = change == "unknown"
    yield Section(HEADINGS[change], change, tuple(_merged(items) if untested else items), folded=untested)


def _new_failure(finding: Impact) -> str | None:
    """It says nothing of the case's bug, but the user's code may well fail like the script."""
    if finding.before.state is State.OTHER_ERROR:
        return None
    return finding.profile.other_errors.get(finding.device, {}).get(finding.after.version or "")


def _merged(items: list[Item]) -> list[Item]:
    """An old release is outside the range of most cases, and a line for each would bury the answer."""
    names = defaultdict(list)
    for item in items:
        names[item.title, item.lines].append(item.name)
    return [Item(", ".join(alike), title, lines) for (title, lines), alike in names.items()]


def _looked_up(check: Check, finding: Impact) -> Iterator[str]:
    profile, after = finding.profile, finding.after
    table, is_new = profile.case.table, finding.change == "newly_hit"
    yield _standings(finding)
    if is_new and not finding.before.clear:
        yield "it is not known whether it affects you already"
    if finding.device == profile.device:
        yield str(profile.verdict)
    if table.kind in _NO_FIX_DUE:
        yield _NO_FIX_DUE[table.kind]
    if after.version in profile.flaky.get(finding.device, ()):
        yield f"runs disagree on {after.version}"
    yield from _companions(check, finding)
    ways_out = [f"pin {profile.pin}"] if profile.pin and finding.device == profile.device else []
    ways_out += [f"move off {condition}" for condition in table.applies]
    if is_new and ways_out:
        yield f"to avoid this case: {', or '.join(ways_out)}"
    yield from _workarounds(finding)


def _standings(finding: Impact) -> str:
    standings = dict.fromkeys(_standing(finding, each) for each in (finding.before, finding.after))
    return "; ".join(standings) + (" (on GPU)" if finding.device == "cuda" else "")


def _companions(check: Check, finding: Impact) -> Iterator[str]:
    beside = finding.profile.companions.get(finding.device, {}).get(finding.after.version or "", {})
    yours = {name: check.after.packages[name] for name in beside if name in check.after.packages}
    differing = [
        f"{name} {beside[name]} (you: {own})" for name, own in yours.items() if own != beside[name].partition("+")[0]
    ]
    if differing:
        yield f"measured beside {', '.join(differing)}"


def _workarounds(finding: Impact) -> Iterator[str]:
    version = finding.after.version
    for workaround in finding.profile.workarounds if finding.after.hit and version else ():
        trial = workaround.trial_on(str(version), finding.device)
        measured = f"{trial.words} {version}" if trial else f"not measured on {version}"
        yield f"workaround, {measured}: {workaround.description}"


def _standing(finding: Impact, standing: Standing) -> str:
    package = finding.profile.case.package
    if standing.version is None:
        return f"{package} is absent"
    if standing.unmet:
        return f"does not apply without {' and '.join(standing.unmet)}"
    unsure = ""
    if standing.undecided and standing.state.affected:
        unsure = f", but only with {' and '.join(standing.undecided)}, whose version is not stated"
    return f"{package} {_version(standing.version)} {_STATES[standing.state]}{unsure}"


def _ran(verified: Verified) -> str:
    prefix = "verified" if verified.decided else "could not be verified"
    before, after = (_ended(each, verified.own_script) for each in (verified.before, verified.after))
    return f"{prefix}: before and after, {after}" if before == after else f"{prefix}: before, {before}; after, {after}"


def _ended(verdict: Verdict, own_script: bool) -> str:
    words = {
        Outcome.PASS: "passes",
        Outcome.BUG: "bug reproduced",
        Outcome.OTHER_ERROR: "fails" if own_script else "fails another way",
        Outcome.UNAVAILABLE: "cannot be tested",
    }
    return words[verdict.outcome] + (f" ({verdict.detail})" if verdict.detail else "")


def _advice(check: Check, move: Move) -> Iterator[str]:
    if move.yanked:
        yield f"{move.package} {move.after} is yanked from the index."
    findings = [each for each in check.upgrade.findings if each.profile.case.package == move.package]
    hits = {each.change for each in findings if each.after.hit and each.profile.case.id in check.names(each.change)}
    if not hits or not move.after:
        return
    if move.hits_none:
        yield f"Nearest release that hits none of the known cases: {_alternative(move, move.hits_none)}"
    else:
        yield f"No {move.package} release is known to be clear of every case."
    nothing_new = move.hits_nothing_new
    if "newly_hit" in hits and nothing_new and nothing_new.version != (move.hits_none and move.hits_none.version):
        yield f"Nearest release that breaks nothing new: {_alternative(move, nothing_new)}"


def _alternative(move: Move, alternative: Alternative) -> str:
    untested = f" ({counted(alternative.untested, 'case')} untested there)" if alternative.untested else ""
    return f"{move.package}=={alternative.version}{untested}"


def _basis(check: Check) -> Iterator[str]:
    upgrade = check.upgrade
    yield from check.remarks
    if len(upgrade.moves) <= _MOVES_NAMED and (unheard := [move.package for move in upgrade.moves if not move.cases]):
        yield f"No case concerns {', '.join(unheard)}, so nothing is known of that move."
    if check.kept_still and not check.verified:
        yield (
            f"Taken to stay as they are: {', '.join(check.kept_still)}. An installer may move them too, and they have "
            "cases of their own: lock the upgrade, and give that to --to-env."
        )
    consulted = f"Consulted {upgrade.consulted} of {counted(upgrade.known, 'known case')}"
    if upgrade.measured_between is None:
        yield f"{consulted}, with no results."
    else:
        days = " to ".join(dict.fromkeys(f"{each.astimezone(UTC):%Y-%m-%d}" for each in upgrade.measured_between))
        age = max((datetime.now(UTC) - upgrade.measured_between[0]).days, 0)
        yield f"{consulted}, last measured {days} ({'up to ' * (' to ' in days)}{counted(age, 'day')} old)."
    if upgrade.consulted and not check.verified:
        yield "Measured beside the packages of their time, which may differ from yours; --verify uses yours."
    yield "No known case does not mean safe."
