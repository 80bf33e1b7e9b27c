"""`repro api`: from a name as someone typed it to its history."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from packaging.utils import canonicalize_name

from repro.registry.api.changes import ApiChange, changes_in, packaging_changes
from repro.registry.api.facts import COMMANDS, MODEL_TYPES, Key
from repro.registry.api.keywords import keyword_timeline
from repro.registry.api.library import NICKNAMES, ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.surface import Found, Presence
from repro.registry.api.timelines import (
    Timeline,
    definition_timeline,
    key_timeline,
    member_timeline,
    name_timeline,
    public_name,
)
from repro.registry.errors import InputError

_SPELLING = re.compile(r"((?:[\w-]+\.){0,30}[\w-]+)(?:\((\w*)=?\))?")
_LONGEST_NAME = 500
_SUGGESTED = 3
_CONSIDERED = 25
_MOST_HOLDERS = 12


@dataclass(frozen=True)
class NameStretch:
    """Neighbouring releases of which reading says the same."""

    versions: Sequence[str]
    state: str
    """`present`, `absent` or `unknown`."""
    why: str = ""


@dataclass(frozen=True)
class NameHistory:
    name: str
    package: PackageApi
    kind: str
    """What it last was, such as a class or a command. Empty if no release is known to have it."""
    changes: Sequence[ApiChange]
    stretches: Sequence[NameStretch]
    deprecated_until: str | None = None
    """Set if the newest release that has it deprecates it."""


def split_name(spelling: str) -> tuple[str, str | None]:
    """The dotted name, and the keyword of a spelling such as `Trainer(tokenizer)`."""
    found = _SPELLING.fullmatch(spelling.strip().strip("`'\"").replace(":", ".")[: _LONGEST_NAME + 1])
    if found is None or len(found[0]) > _LONGEST_NAME:
        remedy = "Write it like transformers.Trainer.log, or 'transformers.Trainer(tokenizer)' for a keyword."
        raise InputError(f"{spelling[:80]!r} is not a dotted name.", remedy)
    top, dot, rest = found[1].partition(".")
    return (NICKNAMES.get(top, top) if dot else top) + dot + rest, found[2] or None


def name_history(history: ApiHistory, spelling: str) -> NameHistory | None:
    """None if the name belongs to no package that has been read."""
    dotted, keyword = split_name(spelling)
    top, _, rest = dotted.partition(".")
    if owner := history.providing(top.replace("-", "_")):
        return history_in(history, owner, spelling)
    if not rest and (special := _command_or_model_type(history, top)):
        return special
    if (found := _bare(history, top)) is None:
        return None
    owner, name, timeline = found
    for leaf in filter(None, rest.split(".")):
        name, timeline = _inside(history, owner, name, timeline, leaf)
    return _history(history, owner, name, timeline, keyword)


def history_in(history: ApiHistory, package: PackageApi, spelling: str) -> NameHistory:
    """For a name that starts with one of the package's modules."""
    dotted, keyword = split_name(spelling)
    if canonicalize_name(dotted) == package.name and len(package.modules) == 1:
        [dotted] = package.modules
    return _history(history, package, *_dotted(history, package, dotted.replace("-", "_")), keyword)


def suggested_names(history: ApiHistory, top: str) -> str | None:
    """A question for someone who may have misspelt a package, or a bare class or function."""
    packages = history.packages()
    modules = [module for package in packages for module in package.modules if history.providing(module)]
    close = difflib.get_close_matches(top.lower(), modules, _SUGGESTED, 0.8)
    if not close and not top.islower():
        similar = _similar(top, {leaf for package in packages for leaf in package.leaves() if leaf[0].isupper()}, 0.85)
        close = [name for leaf in similar[:_SUGGESTED] for name in _elsewhere(history, leaf)]
    close = close or [f"{holder}({top})" for holder in classes_with_field(history, top)]
    return f"Did you mean {' or '.join(close[:_SUGGESTED])}?" if close else None


def classes_with_field(history: ApiHistory, field: str) -> list[str]:
    """Those that declare it and have taken it as a keyword. None if there are many.

    Other keywords are stored only within their function's signature, and finding them would mean reading everything.
    """
    keys = ((package, key) for package in history.packages() for key in package.named(field))
    holders = [(package, key.holder.dotted) for package, key in keys if key.is_member and key.leaf == field]
    found = set()
    for package, dotted in holders if len(holders) <= _MOST_HOLDERS else ():
        timeline = name_timeline(history, package, dotted)
        if _exists(keyword_timeline(history, package, timeline, field)):
            found.add(public_name(package, timeline))
    return sorted(found, key=lambda name: (name.count("."), name))


def _history(history: ApiHistory, owner: PackageApi, name: str, timeline: Timeline, keyword: str | None) -> NameHistory:
    if keyword:
        name, timeline = _keyword(history, owner, name, timeline, keyword)
    changes = changes_in(owner, name, timeline)
    return _summary(name, owner, timeline, changes if "." in name else [*changes, *packaging_changes(owner)])


def _summary(
    name: str, package: PackageApi, timeline: Timeline, changes: list[ApiChange], kind: str = ""
) -> NameHistory:
    stretches = [
        NameStretch([version for version, _ in group], *state)
        for state, group in groupby(timeline.items(), key=lambda item: _state(item[1]))
    ]
    last = next((found.fact for found in reversed(list(timeline.values())) if found.fact), None)
    kind = kind or ("keyword" if name.endswith(")") else last.kind if last else "")
    return NameHistory(name, package, kind, changes, stretches, last.deprecated if last else None)


def _state(found: Found) -> tuple[str, str]:
    return (found.presence.value, "") if found.presence.certain else ("unknown", found.why)


def _command_or_model_type(history: ApiHistory, name: str) -> NameHistory | None:
    for owner, kind in ((COMMANDS, "command"), (MODEL_TYPES, "model type")):
        for package in history.packages():
            if package.timeline(Key(name, owner)):
                timeline = key_timeline(package, Key(name, owner))
                return _summary(name, package, timeline, changes_in(package, name, timeline), kind)
    return None


def _bare(history: ApiHistory, leaf: str) -> tuple[PackageApi, str, Timeline] | None:
    """A lower-case word could be any package on the index, so it counts only if its package offers it at the top."""
    found = [
        (package, public_name(package, timeline), timeline)
        for package in history.packages()
        for kind in ("class", "function")
        if _exists(timeline := definition_timeline(package, next(iter(package.keys(leaf)), Key(leaf, "")).leaf, kind))
    ]
    if leaf.islower():
        found = [item for item in found if "_" in leaf.strip("_") and item[1].endswith(leaf)]
    found = [item for item in found if "._" not in item[1].rpartition(".")[0]] or found
    if len({name for _, name, _ in found}) > 1:
        raise InputError(f"{leaf} is ambiguous.", f"Did you mean {' or '.join(name for _, name, _ in found)}?")
    return next(((package, name, name_timeline(history, package, name)) for package, name, _ in found), None)


def _exists(timeline: Timeline) -> bool:
    return any(found.presence is Presence.PRESENT for found in timeline.values())


def _dotted(history: ApiHistory, package: PackageApi, dotted: str) -> tuple[str, Timeline]:
    timeline = name_timeline(history, package, dotted)
    if _exists(timeline):
        return dotted, timeline
    owner, _, leaf = dotted.rpartition(".")
    if not owner:
        modules = sorted(package.modules)
        if same := next((module for module in modules if module.lower() == leaf.lower()), None):
            return same, name_timeline(history, package, same)
        raise InputError(f"{package.name} has no module {leaf}.", f"It installs {', '.join(modules) or 'none'}.")
    return _inside(history, package, *_dotted(history, package, owner), leaf)


def _inside(history: ApiHistory, package: PackageApi, name: str, owner: Timeline, leaf: str) -> tuple[str, Timeline]:
    def inside(spelling: str) -> Timeline:
        return member_timeline(history, package, owner, spelling)

    timeline = inside(leaf)
    if _exists(timeline):
        return f"{name}.{leaf}", timeline
    is_callable = any(found.kind in ("function", "class") for found in owner.values())
    if is_callable and _exists(keyword_timeline(history, package, owner, leaf)):
        return _keyword(history, package, name, owner, leaf)
    is_open = any(found.presence is Presence.UNDECLARED for found in timeline.values())
    if not is_open and any(not found.presence.certain for found in timeline.values()):
        return f"{name}.{leaf}", timeline
    close = [other for other in _similar(leaf, package.leaves()) if _exists(inside(other))]
    if same := [other for other in close if other.lower() == leaf.lower()]:
        return f"{name}.{same[0]}", inside(same[0])
    suggested = [*_elsewhere(history, leaf), *(f"{name}.{other}" for other in close)][:_SUGGESTED]
    if is_open and not suggested:
        return f"{name}.{leaf}", timeline
    read = f"{package.name} from {package.versions[0]} to {package.versions[-1]}"
    raise InputError(
        f"No release of {read} declares {name}.{leaf}.",
        f"Did you mean {' or '.join(suggested)}?"
        if suggested
        else "To read older releases, add --from. `repro read` adds the newest.",
    )


def _similar(leaf: str, leaves: set[str], cutoff: float = 0.66) -> list[str]:
    by_case: dict[str, list[str]] = {}
    wanted, slack = leaf.lower(), max(2, len(leaf) // 4)
    # Comparing with every name of a large package would take seconds. A typo leaves one end alone.
    for other in leaves:
        if abs(len(other) - len(leaf)) <= slack:
            folded = other.lower()
            if folded[:3] == wanted[:3] or folded[-3:] == wanted[-3:] or (len(leaf) < 6 and folded[0] == wanted[0]):
                by_case.setdefault(folded, []).append(other)
    close = difflib.get_close_matches(wanted, by_case, _CONSIDERED, cutoff)
    return [other for folded in close for other in sorted(by_case[folded])]


def _elsewhere(history: ApiHistory, leaf: str) -> Iterator[str]:
    for package in history.packages() if len(leaf) > 5 else ():
        for kind in ("class", "function"):
            if _exists(timeline := definition_timeline(package, leaf, kind)):
                yield public_name(package, timeline)


def _keyword(
    history: ApiHistory, package: PackageApi, name: str, function: Timeline, keyword: str
) -> tuple[str, Timeline]:
    timeline = keyword_timeline(history, package, function, keyword)
    if all(found.presence is Presence.ABSENT for found in timeline.values()):
        signatures = (package.surface(version).signature(found) for version, found in function.items())
        known = {other for signature in signatures if signature for other in signature.keywords}
        close = " or ".join(_similar(keyword, known)[:_SUGGESTED])
        raise InputError(f"In no release that was read does {name} take {keyword}.", close and f"Did you mean {close}?")
    return f"{name}({keyword})", timeline
