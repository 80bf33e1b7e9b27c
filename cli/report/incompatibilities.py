"""The part of `repro find` that tells of measured runs which failed with the same error."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from repro.cli.report.model import Block, Item, Paragraph, Section
from repro.cli.terminal import OUTCOME_WORDS, Style
from repro.registry.lookup.incompatibilities import Incompatibility, Neighbour, Sighting
from repro.registry.util import counted, shorten, some_of, span
from repro.registry.verdict import Outcome

_SHOWN = 3
_BASIS = {"error-and-place": "same error, same place", "error": "same error message"}


def incompatibility_answer(found: Incompatibility) -> str:
    releases = some_of([span(sighting.releases) for sighting in found.seen], 3)
    return f"No known case matches, but the same error was measured with {found.package} {releases}."


def incompatibility_blocks(found: Sequence[Incompatibility]) -> list[Block]:
    blocks: list[Block] = [*map(_section, found[:_SHOWN])]
    if more := len(found[_SHOWN:]):
        blocks.append(Paragraph([f"--json lists {counted(more, 'more measurement')} of this error."]))
    return blocks


def incompatibility_data(found: Incompatibility) -> dict[str, object]:
    return {"knowledge": "measured", **asdict(found)}


def _section(found: Incompatibility) -> Section:
    who = f"the case {found.case}" if found.case else f"your stored runs of {found.script}"
    who += f" ({shlex.join(found.arguments)})" if found.arguments else ""
    who += " on GPU" if found.device == "cuda" else ""
    items = [Item(found.error)]
    if not found.as_written:
        items.append(Item("It was run with other dependencies or settings than the case's own."))
    items += [Item(_seen(found.package, sighting)) for sighting in found.seen]
    nearest = [_nearest(found, neighbour) for neighbour in found.nearest]
    if nearest:
        items.append(Item("Nearest runs without this error:", nearest))
    else:
        items.append(Item(f"No run was without it, so the release of {found.package} may not be the cause."))
    return Section([(f"Measured in {who}", Style.STRONG), (f"  {_BASIS[found.basis]}", Style.FAINT)], items)


def _seen(package: str, sighting: Sighting) -> str:
    count = f" ({counted(len(sighting.releases), 'release')} run)" if len(sighting.releases) > 1 else ""
    versions = {name: some_of(found, 4, " or ") for name, found in sighting.packages.items()}
    return f"Seen on {package} {span(sighting.releases)}{count}{_beside(versions)}"


def _nearest(found: Incompatibility, neighbour: Neighbour) -> str:
    words = OUTCOME_WORDS[neighbour.outcome]
    if neighbour.outcome is Outcome.BUG:
        words = "fails with the case's own bug"
    elif neighbour.outcome is Outcome.OTHER_ERROR:
        words += f" ({shorten(neighbour.detail, 100)})"
    return f"{found.package} {neighbour.release}{_beside(neighbour.packages)}: {words}"


def _beside(versions: Mapping[str, str]) -> str:
    return f", with {', '.join(f'{name} {version}' for name, version in versions.items())}" if versions else ""
