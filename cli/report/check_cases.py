"""The part of `repro check`'s answer that is about the known cases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import islice

from repro.cli.report.model import Annotation, Block, Item, Paragraph, Section
from repro.cli.terminal import Style
from repro.registry.checking import Check, Verified
from repro.registry.checking.advice import Alternative, pin_avoiding, too_old
from repro.registry.checking.standing import EFFECTS, Effect, Impact, Standing, packages_of
from repro.registry.checking.upgrade import Move
from repro.registry.util import counted, one_line, parse_requirement, some_of
from repro.registry.verdict import Outcome, State, Verdict

HEADINGS: dict[Effect, str] = {
    "newly_hit": "Starts breaking",
    "fixed": "Gets fixed",
    "still_hit": "Stays broken",
    "unknown": "Untested",
}
_CRASHES = "The case's script crashes"
_UNKNOWN_BEFORE = "Affected after, unknown before"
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
_STYLES = {"newly_hit": Style.BAD, "fixed": Style.GOOD, "still_hit": Style.WARNING, "unknown": Style.STRONG}
_MOVES_NAMED = 8
_CASES_NAMED = 4


def _entry(name: str, title: str, *lines: str) -> Item:
    return Item([(name, Style.CODE), f"  {one_line(title)}"], [one_line(line) for line in lines])


def in_full(check: Check) -> list[Block]:
    counts = ", ".join(_count(check, effect) for effect in EFFECTS)
    sections = [*(section for effect in EFFECTS for section in _sections(check, effect)), *_asides(check)]
    return [Item(f"{_title(check.upgrade.moves)}: {counts}."), *(section for section in sections if section.blocks)]


def in_brief(check: Check, untouched: Sequence[Impact]) -> list[Block]:
    """Beside the user's own lines, only what is newly hit gets more than its name."""
    named = {HEADINGS[effect]: check.names(effect) for effect in ("fixed", "still_hit")}
    named[HEADINGS["unknown"]] = untested_cases(check)
    named["Your code never touches"] = [impact.profile.case.id for impact in untouched if impact.change == "newly_hit"]
    others = [Item(f"{heading}: {some_of(names, _CASES_NAMED)}") for heading, names in named.items() if names]
    sections = [
        *_sections(check, "newly_hit", pins=False),
        Section(_CRASHES, [_entry(name, error) for name, error in crash_errors(check).items()]),
        *_asides(check),
        Section("Other cases", others, folded=True),
    ]
    return [section for section in sections if section.blocks]


def _asides(check: Check) -> list[Section]:
    upgrade = check.upgrade
    conditional = list(map(_conditional, upgrade.conditional))
    ignored = [_set_aside(impact, f": {why}") for impact, why in upgrade.ignored]
    cleared = [_entry(ran.name, _ran(ran)) for ran in check.verified if ran.decided and ran.change is None]
    shown = {name for effect in EFFECTS for name in check.names(effect)}
    undecided = [_entry(ran.name, _ran(ran)) for ran in check.verified if not ran.decided and ran.name not in shown]
    return [
        Section("Could not be verified", undecided),
        Section("Depends on packages that are not listed", conditional, folded=True),
        Section("Ignored", ignored, folded=True),
        Section("Passes in your environment", cleared, folded=True),
    ]


def annotations(check: Check) -> Iterator[Annotation]:
    titles = {impact.profile.case.id: impact.profile.case.table.title for impact in check.upgrade.findings}
    titles |= {ran.name: ran.title for ran in check.verified}
    return (Annotation("known-case", "error", f"{name}: {one_line(titles[name])}") for name in check.names("newly_hit"))


def crash_errors(check: Check) -> dict[str, str]:
    """The error of each case whose script fails on the new release. The user's code may well fail like it."""
    errors = {impact.profile.case.id: impact.crash for impact in check.upgrade.findings}
    for ran in check.verified:
        if not ran.own_script and ran.newly_fails_another_way:
            errors[ran.name] = ran.after.detail
    return {name: error for name in check.names("unknown") if (error := errors.get(name)) is not None}


def untested_cases(check: Check) -> list[str]:
    crashes = crash_errors(check)
    return [name for name in check.names("unknown") if name not in crashes]


def _count(check: Check, effect: Effect) -> str:
    if effect == "unknown":
        crashing = f"{len(crashes)} crashing, " if (crashes := crash_errors(check)) else ""
        return f"{crashing}{len(untested_cases(check))} {_COUNTS[effect]}"
    unsure = len(check.unknown_before) if effect == "newly_hit" else 0
    return f"{len(check.names(effect))} {_COUNTS[effect]}" + (f" ({unsure} unknown before)" if unsure else "")


def _set_aside(impact: Impact, why: str) -> Item:
    heading = _UNKNOWN_BEFORE if impact.unknown_before else HEADINGS[impact.change]
    return _entry(impact.profile.case.id, heading.lower() + why)


def _conditional(impact: Impact) -> Item:
    condition = f", if you have {' and '.join(impact.only_if)}"
    if impact.crash is None:
        return _set_aside(impact, condition)
    return _entry(impact.profile.case.id, _CRASHES.lower() + condition, impact.crash)


def advice(check: Check) -> list[Block]:
    return [Paragraph(lines)] if (lines := list(_advice(check))) else []


def _advice(check: Check) -> Iterator[str]:
    yield from (f"{move.package} {move.after} is yanked from the index." for move in check.upgrade.moves if move.yanked)
    outgrown = defaultdict(list)
    for impact in check.upgrade.findings:
        if impact.change == "newly_hit" and impact.profile.case.id in check.names("newly_hit"):
            for remedy in islice(too_old(impact, check.after.packages, check.grids), 1):
                outgrown[remedy.package, remedy.requirement].append(impact.profile.case.id)
    for (package, requirement), names in outgrown.items():
        yield f"Upgrade {package} too, which avoids {some_of(names, _CASES_NAMED)}: {requirement}"
    for advice in check.advice():
        if advice.hits_none:
            nearest = _alternative(check, advice.package, advice.hits_none)
            yield f"Nearest release that hits none of the known cases: {nearest}"
        else:
            yield f"No {advice.package} release is known to be clear of every case."
        if advice.hits_nothing_new:
            nearest = _alternative(check, advice.package, advice.hits_nothing_new)
            yield f"Nearest release that breaks nothing new: {nearest}"


def _title(moves: tuple[Move, ...]) -> str:
    named = moves if len(moves) <= _MOVES_NAMED else tuple(move for move in moves if move.cases)
    parts = [f"{move.package} {_version(move.before)} to {_version(move.after)}" for move in named]
    if len(named) < len(moves):
        parts.append(f"{counted(len(moves) - len(named), 'package')} that no case concerns")
    return ", ".join(parts) or "No version changes"


def _version(stated: str | None) -> str:
    return "(absent)" if stated is None else stated or "(unknown version)"


def _sections(check: Check, effect: Effect, pins: bool = True) -> Iterator[Section]:
    impacts = {impact.profile.case.id: impact for impact in check.upgrade.findings}
    verified = {ran.name: ran for ran in check.verified}
    moved = {move.package for move in check.upgrade.moves}
    items: list[Item] = []
    unsure: list[Item] = []
    failing, unmoved, untested = [], [], defaultdict(list)
    unknown_before = check.unknown_before
    for name in check.names(effect):
        impact, ran = impacts.get(name), verified.get(name)
        lines = [_ran(ran)] if ran else []
        group = unsure if name in unknown_before else items
        if effect == "unknown" and ran and not ran.own_script and ran.newly_fails_another_way:
            failing.append(_entry(name, ran.title, *lines))
        elif impact is None or (ran and ran.decided):
            lines += _workarounds(impact) if impact and effect != "fixed" else ()
            group.append(_entry(name, verified[name].title, *lines))
        elif impact.crash is not None:
            error = impact.crash + (" (as it did before)" if impact.crashed_before else "")
            failing.append(_entry(name, _standings(impact), error, *_companions(check, impact), *lines))
        elif effect == "unknown":
            # An old release is outside the range of most cases, and a line for each would bury the answer.
            untested[_standing(impact, impact.after), *lines].append(name)
        elif effect == "still_hit" and moved and not moved & packages_of(impact.profile):
            unmoved.append(name)
        else:
            group.append(_entry(name, impact.profile.case.table.title, *_looked_up(check, impact, pins), *lines))
    items += [_entry(", ".join(names), *words) for words, names in untested.items()]
    items += [_entry(", ".join(unmoved), "in packages that you are not moving")] if unmoved else []
    yield Section([(_CRASHES, Style.WARNING)], failing)
    yield Section([(HEADINGS[effect], _STYLES[effect])], items, folded=effect == "unknown")
    yield Section([(_UNKNOWN_BEFORE, _STYLES[effect])], unsure)


def _looked_up(check: Check, impact: Impact, pins: bool) -> Iterator[str]:
    profile, after = impact.profile, impact.after
    table, is_new = profile.case.table, impact.change == "newly_hit"
    yield _standings(impact)
    if impact.profile.case.id in check.unknown_before:
        yield "it is not known whether it affects you already"
    if impact.device == profile.device:
        yield str(profile.verdict)
    if table.kind in _NO_FIX_DUE:
        yield _NO_FIX_DUE[table.kind]
    if after.version in profile.flaky.get(impact.device, ()):
        yield f"runs disagree on {after.version}"
    yield from _companions(check, impact)
    upgrades = list(too_old(impact, check.after.packages, check.grids)) if after.hit else []
    ways_out = []
    for way in upgrades:
        notes = _notes(check, way.package or "", way.version, "" if way.measured else "not measured")
        ways_out.append(f"upgrade to {way.requirement}{notes}")
    if is_new and pins:
        pin = pin_avoiding(impact, check.after.python, check.after.packages, check.grids)
        upgraded = {way.package for way in upgrades}
        if pin:
            notes = _notes(check, table.package, pin.version, "a downgrade" if pin.downgrade else "")
            ways_out.append(f"pin {pin.requirement}{notes}")
        ways_out += [
            f"move off {text}" for text in table.applies_to_others if parse_requirement(text).name not in upgraded
        ]
        ways_out += [f"install {text}" for text in table.unless]
    if ways_out:
        yield f"to avoid this case: {', or '.join(ways_out)}"
    yield from _workarounds(impact)


def _standings(impact: Impact) -> str:
    standings = dict.fromkeys(_standing(impact, side) for side in (impact.before, impact.after))
    return "; ".join(standings) + (" (on GPU)" if impact.device == "cuda" else "")


def _companions(check: Check, impact: Impact) -> Iterator[str]:
    beside = impact.profile.companions.get(impact.device, {}).get(impact.after.version or "", {})
    yours = {name: check.after.packages[name] for name in beside if name in check.after.packages}
    differing = [f"{name} {beside[name]} (you: {v})" for name, v in yours.items() if v != beside[name].split("+")[0]]
    if differing:
        yield f"measured beside {', '.join(differing)}"


def _workarounds(impact: Impact) -> Iterator[str]:
    version = impact.after.version
    for workaround in impact.profile.workarounds if impact.after.hit and version else ():
        trial = workaround.trial_on(str(version), impact.device)
        measured = f"{trial.words} {version}" if trial else f"not measured on {version}"
        yield f"workaround, {measured}: {workaround.description}"


def _standing(impact: Impact, standing: Standing) -> str:
    package = impact.profile.case.package
    if standing.version is None:
        return f"{package} is absent"
    if standing.unmet:
        return f"does not apply without {' and '.join(standing.unmet)}"
    if standing.spared_by:
        return f"does not apply with {' and '.join(standing.spared_by)}"
    unsure = ""
    if standing.undecided and standing.state.affected:
        unsure = f", but only with {' and '.join(standing.undecided)}, whose version is not stated"
    return f"{package} {_version(standing.version)} {_STATES[standing.state]}{unsure}"


def _ran(verified: Verified) -> str:
    prefix = "verified" if verified.decided else "could not be verified"
    before, after = (_ended(side, verified.own_script) for side in (verified.before, verified.after))
    return f"{prefix}: before and after, {after}" if before == after else f"{prefix}: before, {before}; after, {after}"


def _ended(verdict: Verdict, own_script: bool) -> str:
    words = {
        Outcome.PASS: "passes",
        Outcome.BUG: "bug reproduced",
        Outcome.OTHER_ERROR: "fails" if own_script else "fails another way",
        Outcome.UNAVAILABLE: "cannot be tested",
    }
    return words[verdict.outcome] + (f" ({verdict.detail})" if verdict.detail else "")


def _alternative(check: Check, package: str, alternative: Alternative) -> str:
    notes = ["a downgrade"] if alternative.downgrade else []
    notes += [f"{counted(alternative.untested, 'case')} untested there"] if alternative.untested else []
    return f"{package}=={alternative.version}{_notes(check, package, alternative.version, *notes)}"


def _notes(check: Check, package: str, version: str | None, *notes: str) -> str:
    """What follows an advised release, in brackets."""
    moved = check.moved_with(package, version)
    said = "; ".join(filter(None, [*notes, f"also moves {', '.join(moved)}" if moved else ""]))
    return f" ({said})" if said else ""


def basis(check: Check, forced: Set[str], brief: bool) -> Iterator[str]:
    upgrade = check.upgrade
    yield from check.remarks
    unheard = [move.package for move in upgrade.moves if not move.cases]
    if unheard and len(upgrade.moves) <= _MOVES_NAMED and not brief:
        yield f"No case concerns {', '.join(unheard)}, so nothing is known of that move."
    if (kept_still := [name for name in check.kept_still if name not in forced]) and not check.verified:
        yield (
            f"Assumed unchanged: {', '.join(kept_still)}. An installer may move them too, and they have "
            "cases of their own: lock the upgrade, and give that to --to-env."
        )
    consulted = f"Consulted {upgrade.consulted} of {counted(upgrade.known, 'known case')}"
    if upgrade.measured_between is None:
        yield f"{consulted}, with no results."
    else:
        days = " to ".join(dict.fromkeys(f"{moment.astimezone(UTC):%Y-%m-%d}" for moment in upgrade.measured_between))
        age = max((datetime.now(UTC) - upgrade.measured_between[0]).days, 0)
        yield f"{consulted}, last measured {days} ({'up to ' if ' to ' in days else ''}{counted(age, 'day')} old)."
    if upgrade.consulted and not check.verified and not brief:
        yield "Measured beside the packages of their time, which may differ from yours; --verify uses yours."
    yield "No known case does not mean safe."


def data(check: Check) -> dict[str, object]:
    upgrade = check.upgrade
    dates = upgrade.measured_between
    return {
        **{change: check.names(change) for change in EFFECTS},
        "unknown_before": check.unknown_before,
        "crashes": crash_errors(check),
        "unread": [asdict(line) for line in check.unread],
        "conditional": [impact.profile.case.id for impact in upgrade.conditional],
        "ignored": {impact.profile.case.id: reason for impact, reason in upgrade.ignored},
        "findings": [_impact_data(impact) for impact in (*upgrade.findings, *upgrade.conditional)],
        "verified": [asdict(ran) for ran in check.verified],
        "moves": [asdict(move) for move in upgrade.moves],
        "remarks": check.remarks,
        "kept_still": check.kept_still,
        "consulted": upgrade.consulted,
        "measured_between": dates and [moment.isoformat() for moment in dates],
    }


def _impact_data(impact: Impact) -> dict[str, object]:
    profile = impact.profile
    return {
        "case": profile.case.id,
        "title": profile.case.table.title,
        "package": profile.case.package,
        "change": impact.change,
        "unknown_before": impact.unknown_before,
        "device": impact.device,
        "before": asdict(impact.before),
        "after": asdict(impact.after),
        "only_if": impact.only_if,
        "verdict": str(profile.verdict),
        "pin": profile.pin,
    }
