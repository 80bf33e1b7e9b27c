"""What happened to a name, from one release to the next."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from repro.registry.api.facts import COMMANDS, EXTRAS, PYTHON_RANGE, REQUIREMENTS, Fact, Key
from repro.registry.api.package import PackageApi
from repro.registry.api.signatures import Signature
from repro.registry.api.surface import Found, Lineage, Presence
from repro.registry.api.timelines import Timeline, shortest_name
from repro.registry.util import some_of

ChangeKind = Literal["added", "removed", "changed", "message"]
_NAMED = 6


@dataclass(frozen=True)
class ApiChange:
    package: str
    name: str
    kind: ChangeKind
    at: str
    """The first release with the new state."""
    before: str
    """The last release that is known to have the old one. Reading cannot tell for any between the two."""
    detail: str = ""
    moved_to: str | None = None
    deprecated_until: str | None = None
    """Set for a deprecation: the release that is announced to remove it, or empty if none is named."""


def changes_in(package: PackageApi, name: str, timeline: Timeline) -> list[ApiChange]:
    changes = []
    certain = [(version, found) for version, found in timeline.items() if found.presence.certain]
    for (before, old), (at, new) in pairwise(certain):
        if old.presence is not new.presence:
            moved = moved_to(package, old, before, at, name) if new.presence is Presence.ABSENT else None
            kind: ChangeKind = "removed" if new.presence is Presence.ABSENT else "added"
            changes.append(ApiChange(package.name, name, kind, at, before, _how_known(old, new), moved))
        elif new.fact and old.fact:
            signatures = package.surface(before).signature(old), package.surface(at).signature(new)
            if detail := "; ".join([*_kind_change(old, new), *_signature_changes(*signatures)]):
                changes.append(ApiChange(package.name, name, "changed", at, before, detail))
        if (
            new.fact
            and new.fact.deprecated is not None
            and (not old.fact or old.fact.deprecated != new.fact.deprecated)
        ):
            until = new.fact.deprecated
            changes.append(ApiChange(package.name, name, "changed", at, before, deprecation(until), None, until))
    return changes


def deprecation(until: str) -> str:
    return f"deprecated, to be removed in {until}" if until else "deprecated"


def _how_known(old: Found, new: Found) -> str:
    if "conditional" in new.flags:
        return "only under a condition, such as an optional dependency"
    return "according to its stub" if "stub" in (*old.flags, *new.flags) else ""


def _kind_change(old: Found, new: Found) -> Iterator[str]:
    if {old.kind, new.kind} in ({"function", "property"}, {"function", "class"}, {"function", "module"}):
        yield f"became a {new.kind}"


def _signature_changes(old: Signature | None, new: Signature | None) -> Iterator[str]:
    if old is None or new is None or old == new:
        return
    if ("self" in old.required) != ("self" in new.required):  # A stub may leave it out.
        return
    had, has = ({parameter.name for parameter in signature.parameters} for signature in (old, new))
    gone = had - has - new.keywords
    # What a dataclass stops declaring, its base in another package may declare.
    may_take = new.any_keyword or bool(new.foreign_bases)
    by_position = [[p.name for p in signature.positional if p.name in had & has] for signature in (old, new)]
    shared = [[name for name in names if name in by_position[0] and name in by_position[1]] for names in by_position]
    listed = {
        "gained": has - had - new.required,
        "now requires": new.required - old.required,
        "no longer requires": (old.required - new.required) & has,
        "no longer names" if may_take else "no longer takes": gone
        | (set() if may_take else old.keywords - new.keywords),
        "takes only by keyword": (had - has - gone) | (set(by_position[0]) - set(by_position[1])),
    }
    yield from (f"{words} {some_of(sorted(names), _NAMED)}" for words, names in listed.items() if names)
    if shared[0] != shared[1]:
        yield "reordered its parameters"
    if old.any_keyword != new.any_keyword:
        yield "now takes any keyword" if new.any_keyword else "no longer takes any keyword"
    if old.any_positional != new.any_positional:
        yield f"{'now takes' if new.any_positional else 'no longer takes'} any number of arguments"
    for keyword in new.old_keywords:
        if old.old_keyword(keyword.name) != keyword:
            replaced = f" (use {keyword.replacement})" if keyword.replacement else ""
            yield f"{keyword.name} is {deprecation(keyword.until)}{replaced}"


def moved_to(package: PackageApi, old: Found, before: str, at: str, name: str) -> str | None:
    """Where the thing that `name` stood for is in the release `at`, if that is clear."""
    if old.key is None:
        return old.fact.text or None if old.fact else None
    if old.key.is_member or not old.key.is_name or old.kind == "alias":
        return old.foreign[0] if old.kind == "alias" and old.foreign else None
    then, now = package.surface(before), package.surface(at)
    if (same := now.at(old.key)) and same.kind == old.kind:
        return shortest_name(package, at, old.key) if old.key.dotted != name else None
    keys = [
        key for key in package.named(old.key.leaf) if key.leaf == old.key.leaf and key.is_name and not key.is_member
    ]
    namesakes = [key for key in keys if (found := now.at(key)) and found.kind == old.kind and "dummy_" not in key.owner]
    # A namesake that was there all along is the same thing only if the old one was a deprecated stand-in for it.
    stood_in = old.fact is not None and (old.fact.deprecated is not None or _derives_from_namesake(old, then.lineage))
    is_clear = len(namesakes) == 1 and (stood_in or not then.at(namesakes[0]))
    return shortest_name(package, at, namesakes[0]) if is_clear else None


def _derives_from_namesake(old: Found, lineage: Callable[[Key], Lineage]) -> bool:
    if old.key is None or old.kind != "class":
        return False
    return any(key.leaf == old.key.leaf for key, _ in lineage(old.key).classes[1:])


def packaging_changes(package: PackageApi) -> list[ApiChange]:
    """Of its Python range, commands, extras and the requirements that hold without an extra."""
    changes: list[ApiChange] = []
    for key in (PYTHON_RANGE, *package.packaging_keys()):
        stated = {version: _without_extras(key, fact) for version, fact in package.timeline(key).items()}
        changes += _stated_changes(package, key, stated)
    return sorted(changes, key=lambda change: package.versions.index(change.at))


def _without_extras(key: Key, fact: Fact) -> str | None:
    if key.owner != REQUIREMENTS:
        return fact.text
    return ", ".join(line for line in fact.text.split("\n") if "extra ==" not in line) or None


def _stated_changes(package: PackageApi, key: Key, stated: Mapping[str, str | None]) -> Iterator[ApiChange]:
    noun = {COMMANDS: "command", EXTRAS: "extra", REQUIREMENTS: "requirement"}.get(key.owner)
    for before, at in pairwise(package.versions):
        old, new = stated.get(before), stated.get(at)
        if old != new:
            kind: ChangeKind = "added" if old is None else "removed" if new is None else "changed"
            detail = f"the {noun} {new or key.leaf}" if noun else f"requires Python {new or 'of any version'}"
            yield ApiChange(package.name, key.leaf, kind, at, before, detail)
