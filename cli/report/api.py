"""The answer of `repro api`."""

from dataclasses import asdict

from repro.cli.report.model import Block, Item, Paragraph, Report, Table
from repro.registry.api.changes import ApiChange, deprecation
from repro.registry.api.names import NameHistory, NameStretch
from repro.registry.api.package import PackageApi
from repro.registry.util import counted, some_of, span

READ = "(read from its releases)"
_NOUNS = {"alias": "name", "value": "name"}


def api_report(found: NameHistory) -> Report:
    package = found.package
    rows = [[_when(change, package), _what(change)] for change in found.changes]
    unknown = [stretch for stretch in found.stretches if stretch.state == "unknown"]
    blocks: list[Block] = [Table(["Release", "Change"], rows)] if rows else []
    blocks += [
        Item(f"Cannot tell for {span(item.versions)}{_because(item)}.")
        for item in unknown
        if item is not found.stretches[-1]
    ]
    refused = {version: release.refused for version, release in package.releases.items() if release.refused}
    coverage = [f"Covers {counted(len(package.versions), 'release')} of {package.name}, {span(package.versions)}."]
    coverage += [f"Not covered: {some_of(list(refused.values()), 3, ' ')}"] if refused else []
    data = {
        "name": found.name,
        "package": package.name,
        "knowledge": "read",
        "changes": [change_data(change) for change in found.changes],
        "stretches": [
            {"first": item.versions[0], "last": item.versions[-1], "state": item.state, "why": item.why}
            for item in found.stretches
        ],
        "refused": refused,
    }
    return Report(_answer(found), [*blocks, Paragraph(coverage)], data=data)


def change_data(change: ApiChange) -> dict[str, object]:
    return asdict(change)


def _answer(found: NameHistory) -> str:
    package, now = found.package, found.stretches[-1]
    if now.state == "unknown":
        return f"Reading cannot tell whether {package.name} {span(now.versions)} has {found.name}{_because(now)}."
    removals = [change for change in found.changes if change.kind == "removed" and change.name == found.name]
    if now.state == "absent" and removals:
        when = removals[-1].at if _is_exact(removals[-1], package) else f"or before {removals[-1].at}"
        return f"{package.name} removed {found.name} in {when} {READ}."
    if now.state == "absent":
        return f"{package.name} {span(now.versions)} does not have {found.name} {READ}."
    deprecated = "" if found.deprecated_until is None else f", and it is {deprecation(found.deprecated_until)}"
    noun = _NOUNS.get(found.kind, found.kind)
    return f"{package.name} {span(now.versions)} has the {noun} {found.name}{deprecated} {READ}."


def _because(stretch: NameStretch) -> str:
    return f": {stretch.why}" if stretch.why else ""


def _is_exact(change: ApiChange, package: PackageApi) -> bool:
    are_neighbours = package.versions.index(change.at) - package.versions.index(change.before) == 1
    return are_neighbours and not package.refused_between(change.before, change.at)


def _when(change: ApiChange, package: PackageApi) -> str:
    return change.at if _is_exact(change, package) else f"after {change.before}, by {change.at}"


def _what(change: ApiChange) -> str:
    words = change.detail if change.kind == "changed" else ": ".join(filter(None, [change.kind, change.detail]))
    return f"{words}; see {change.moved_to}" if change.moved_to else words
