"""The answer of `repro find`."""

from collections.abc import Sequence

from repro.cli.report.blames import blame_answer, blame_blocks, blame_data
from repro.cli.report.find_grids import found_region_data, region_answer, region_blocks
from repro.cli.report.incompatibilities import incompatibility_answer, incompatibility_blocks, incompatibility_data
from repro.cli.report.model import Block, Item, Line, Paragraph, Report, Section, command_span
from repro.cli.report.remedies import advice_blocks
from repro.cli.terminal import Style
from repro.registry.diagnosis import ErrorCauses
from repro.registry.history import Profile, Workaround
from repro.registry.lookup.cases import FoundCase, Lookup
from repro.registry.lookup.grid_errors import FoundRegion
from repro.registry.lookup.remedies import Adviser
from repro.registry.util import counted, one_line, some_of

_BASIS = {"error-and-place": "same error, same place", "error": "same error message", "words": "similar words"}
_BISECT = "It may still be a bug: `repro bisect SCRIPT --pkg PACKAGE` finds the release to blame."
_ELSEWHERE = "same message, raised elsewhere: it may be unrelated"


def find_report(
    lookup: Lookup, causes: ErrorCauses, consulted: int, adviser: Adviser, regions: Sequence[FoundRegion]
) -> Report:
    """The firmest answer comes first: a case that matches, a change that was read, a measured error, a guess."""
    found, measured, blames = lookup.cases, lookup.incompatibilities, [*map(adviser.for_blame, causes.blames)]
    data = {
        "matches": [_match(match, adviser) for match in found],
        "changes": [*map(blame_data, blames)],
        "grids": [*map(found_region_data, regions)],
        "incompatibilities": [*map(incompatibility_data, measured)],
        "notes": list(causes.notes),
        "consulted": consulted,
    }
    is_known = bool(found) and found[0].is_firm
    # Beside an error, words match only if they are all in a message that was measured.
    is_likely = is_known or (bool(found) and found[0].basis == "words")
    is_in_region = bool(regions) and regions[0].is_firm
    has_rival = is_likely or bool(measured) or is_in_region
    change_is_first = bool(blames) and not is_known and (blames[0].certain or not has_rival)
    cases: list[Block] = [_section(match, adviser) for match in found]
    read, seen = blame_blocks(blames, change_is_first), incompatibility_blocks(measured)
    pairs = region_blocks(regions)
    if change_is_first:
        answer, blocks = blame_answer(blames[0]), [*read, *pairs, *cases, *seen]
    elif is_in_region and not is_likely:
        answer, blocks = region_answer(regions[0]), [*pairs, *read, *cases, *seen]
    elif found:
        answer, blocks = _case_answer(found), [*cases, *read, *pairs, *seen]
    elif measured:
        answer, blocks = incompatibility_answer(measured[0]), [*seen, *read, *pairs]
    elif lookup.release:
        answer, blocks = _release_answer(*lookup.release)
    else:
        answer = f"No match among {counted(consulted, 'known case')}, and no change that was read explains it."
        blocks = [Item(_BISECT), *pairs]
    closing: list[Line] = [
        *causes.notes,
        *([["More: ", command_span("show", found[0].profile.case.id)]] if found else []),
    ]
    return Report(answer, [*blocks, Paragraph(closing)] if closing else blocks, data=data)


def _case_answer(found: Sequence[FoundCase]) -> str:
    if tied := [match.profile.case.id for match in found if match.tied]:
        return f"Several known cases give this message, and your text does not tell them apart: {some_of(tied, 3)}."
    if found[0].everyday:
        return f"This may be the known case {found[0].profile.case.id}, but the message has many causes."
    return f"This {'matches' if found[0].is_firm else 'may be'} the known case {found[0].profile.case.id}."


def _release_answer(package: str, version: str) -> tuple[str, list[Block]]:
    command = command_span("check", "--to", f"{package or 'PACKAGE'}=={version}")
    return "That is a version, and no error.", [Item(["What an upgrade to it breaks and fixes: ", command])]


def _section(match: FoundCase, adviser: Adviser) -> Section:
    profile, table = match.profile, match.profile.case.table
    where = " on GPU" if profile.device == "cuda" else ""
    items: list[Block] = [Item(one_line(table.title)), Item(f"{table.package}{where}: {profile.verdict}")]
    if table.kind != "library-bug":
        items.append(Item(f"Kind: {table.kind.replace('-', ' ')}"))
    if table.applies_to_others:
        items.append(Item(f"Only with: {', '.join(table.applies_to_others)} (moving off that avoids it too)"))
    if table.unless:
        items.append(Item(f"Not with: {' or '.join(table.unless)} (installing that avoids it too)"))
    advice = adviser.for_match(match)
    if advice.headline:
        items.append(Item([(f"{advice.headline}.", Style.STRONG), f" {advice.reason}"]))
    items += advice_blocks(advice)
    basis = _ELSEWHERE if match.elsewhere else _BASIS[match.basis]
    return Section([(profile.case.id, Style.STRONG), (f"  {basis}", Style.FAINT)], items)


def _match(match: FoundCase, adviser: Adviser) -> dict[str, object]:
    profile = match.profile
    return {
        "case": profile.case.id,
        "basis": match.basis,
        "elsewhere": match.elsewhere,
        "tied": match.tied,
        "everyday": match.everyday,
        "title": profile.case.table.title,
        "package": profile.case.package,
        "applies": profile.case.table.applies,
        "unless": profile.case.table.unless,
        "verdict": str(profile.verdict),
        "pin": adviser.pin(profile.pin),
        "advice": adviser.for_match(match).plain(),
        "workarounds": [
            {
                "name": way.name,
                "description": way.description,
                "code": way.code,
                "instead_of": way.instead_of,
                "measured": _measured(profile, way),
            }
            for way in profile.workarounds
        ],
    }


def _measured(profile: Profile, workaround: Workaround) -> str:
    return "; ".join(map(str, workaround.trials.get(profile.device, ()))) or "not measured on any affected release"
