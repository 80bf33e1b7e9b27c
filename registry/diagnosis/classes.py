"""Which class an error means, when it gives only a bare name."""

import builtins
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from repro.registry.api.package import PackageApi
from repro.registry.api.timelines import Timeline, definition_timeline, name_timeline, public_name
from repro.registry.diagnosis.situation import Situation

# People name a subclass after its base.
_USUAL_BASES = {
    r".+Trainer": "transformers.Trainer",
    r".+Tokenizer": "transformers.PreTrainedTokenizer",
    r".+TokenizerFast": "transformers.PreTrainedTokenizerFast",
    r".+(For[A-Z]\w+|Model)": "transformers.PreTrainedModel",
}
_NOT_SUBCLASSES = {
    *map(str.lower, vars(builtins)),
    "nonetype",
    "function",
    "method",
    "module",
    "generator",
    "namespace",
}


class Definition(NamedTuple):
    package: PackageApi
    name: str
    timeline: Timeline


def definitions_named(situation: Situation, spelling: str, kind: str) -> list[Definition]:
    """One for each package that has such a class or function. A private one counts only if there is no other."""
    history, leaf = situation.history, spelling.rpartition(".")[2]
    if "." in spelling or leaf.lower() in _NOT_SUBCLASSES - {"module"}:
        packages = list(filter(None, [history.providing(spelling)]))
    else:
        packages = history.packages()
    timelines = ((package, definition_timeline(package, leaf, kind)) for package in packages)
    found = [
        Definition(package, public_name(package, timeline), timeline)
        for package, timeline in timelines
        if any(step.key for step in timeline.values())
    ]
    return [item for item in found if "._" not in item.name.rpartition(".")[0]] or found


def narrowed(found: Sequence[Definition], situation: Situation, asked: str) -> Sequence[Definition]:
    """Of namesakes in several packages, those that the traceback or the environment points to.

    All are left if what is `asked` of them is too particular to be a coincidence, and otherwise none.
    """
    if len(found) < 2:
        return found
    tops = {frame.top for frame in situation.frames}
    in_traceback = [item for item in found if tops & item.package.modules]
    installed = [item for item in found if item.package.name in situation.versions]
    for candidates in (in_traceback, installed if len(situation.versions) > len(found) else []):
        if len(candidates) == 1 and not is_particular(asked):
            return candidates
    if not is_particular(asked):
        situation.notes.append(f"The name is ambiguous: it may mean {' or '.join(item.name for item in found)}.")
    return found if is_particular(asked) else []


def is_particular(name: str) -> bool:
    return "_" in name.strip("_")


def likely_bases(situation: Situation, spelling: str, member: str) -> Iterator[Definition]:
    """For a class that no package that was read defines: by the traceback's last frame, or else by its name."""
    history, frame = situation.history, situation.last_frame
    if spelling.lower() in _NOT_SUBCLASSES or "." in spelling:
        return
    names = [base for pattern, base in _USUAL_BASES.items() if re.fullmatch(pattern, spelling, re.IGNORECASE)]
    if frame and (package := history.providing(frame.module)) and "self." in frame.source:
        methods = package.keys(frame.function) if frame.function else []
        holders = {key.holder.dotted for key in methods if key.is_member and key.module == frame.module}
        names = list(holders) if len(holders) == 1 else names
    if not names and member.strip("_").count("_") > 1:
        names = list(_USUAL_BASES.values())
    for name in names:
        if (package := history.providing(name)) and any(
            (timeline := name_timeline(history, package, name))[v].key for v in package.versions
        ):
            yield Definition(package, public_name(package, timeline), timeline)


def foreign_bases(situation: Situation, subclass: Definition) -> Iterator[Definition]:
    """Its bases in the other packages that were read."""
    package = subclass.package
    keys = ((version, found.key) for version, found in subclass.timeline.items() if found.key and found.kind == "class")
    for base in dict.fromkeys(base for version, key in keys for base in package.surface(version).lineage(key).foreign):
        if other := situation.history.providing(base):
            timeline = name_timeline(situation.history, other, base)
            if any(found.key for found in timeline.values()):
                yield Definition(other, public_name(other, timeline), timeline)
