"""The answer of `repro find`."""

from repro.cli.report.blames import blame_answer, blame_blocks, blame_data
from repro.cli.report.incompatibilities import incompatibility_answer, incompatibility_blocks, incompatibility_data
from repro.cli.report.model import Block, Item, Line, Paragraph, Report, Section, command_span, pin_item
from repro.cli.terminal import Style
from repro.registry.diagnosis import ErrorCauses
from repro.registry.history import Profile, Workaround
from repro.registry.lookup.cases import FoundCase, Lookup
from repro.registry.util import counted, one_line
from repro.registry.verdict import Pin

_BASIS = {"error-and-place": "same error, same place", "error": "same error message", "words": "similar words"}
_ELSEWHERE = "same message, raised elsewhere: it may be unrelated"


def find_report(lookup: Lookup, causes: ErrorCauses, consulted: int) -> Report:
    """The firmest answer comes first: a case that matches, a change that was read, a measured error, a guess."""
    found, measured, blames = lookup.cases, lookup.incompatibilities, causes.blames
    data = {
        "matches": [_match(match) for match in found],
        "changes": [*map(blame_data, blames)],
        "incompatibilities": [*map(incompatibility_data, measured)],
        "notes": list(causes.notes),
        "consulted": consulted,
    }
    is_known = bool(found) and found[0].basis != "words" and not found[0].elsewhere
    change_is_first = bool(blames) and not is_known and (blames[0].certain or not measured)
    cases: list[Block] = [*map(_section, found)]
    read, seen = blame_blocks(blames, change_is_first), incompatibility_blocks(measured)
    if change_is_first:
        answer, blocks = blame_answer(blames[0]), [*read, *cases, *seen]
    elif found:
        answer = f"This {'matches' if is_known else 'may be'} the known case {found[0].profile.case.id}."
        blocks = [*cases, *read, *seen]
    elif measured:
        answer, blocks = incompatibility_answer(measured[0]), [*seen, *read]
    else:
        answer = f"No match among {counted(consulted, 'known case')}, and no change that was read explains it."
        blocks = [Item("It may still be a bug: `repro bisect SCRIPT --pkg PACKAGE` finds the release to blame.")]
    closing: list[Line] = [
        *causes.notes,
        *([["More: ", command_span("show", found[0].profile.case.id)]] if found else []),
    ]
    return Report(answer, [*blocks, Paragraph(closing)] if closing else blocks, data=data)


def _section(match: FoundCase) -> Section:
    profile, table = match.profile, match.profile.case.table
    where = " on GPU" if profile.device == "cuda" else ""
    items = [Item(one_line(table.title)), Item(f"{table.package}{where}: {profile.verdict}")]
    if table.kind != "library-bug":
        items.append(Item(f"Kind: {table.kind.replace('-', ' ')}"))
    if table.applies:
        items.append(Item(f"Only with: {', '.join(table.applies)} (moving off that avoids it too)"))
    if profile.pin and not match.elsewhere:
        items.append(pin_item(Pin(profile.pin, profile.pin_remarks)))
    for workaround in profile.workarounds:
        items.append(Item(f"Workaround: {one_line(workaround.description)}", [_measured(profile, workaround)]))
    basis = _ELSEWHERE if match.elsewhere else _BASIS[match.basis]
    return Section([(profile.case.id, Style.STRONG), (f"  {basis}", Style.FAINT)], items)


def _match(match: FoundCase) -> dict[str, object]:
    profile = match.profile
    return {
        "case": profile.case.id,
        "basis": match.basis,
        "elsewhere": match.elsewhere,
        "title": profile.case.table.title,
        "package": profile.case.package,
        "applies": profile.case.table.applies,
        "verdict": str(profile.verdict),
        "pin": profile.pin,
        "workarounds": [
            {"name": way.name, "description": way.description, "measured": _measured(profile, way)}
            for way in profile.workarounds
        ],
    }


def _measured(profile: Profile, workaround: Workaround) -> str:
    return "; ".join(map(str, workaround.trials.get(profile.device, ()))) or "not measured on any affected release"
