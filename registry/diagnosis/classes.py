"""Which class an error means, when it gives only a bare name."""

import builtins
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from repro.registry.api.package import PackageApi
from repro.registry.api.timelines import Timeline, definition_timeline, name_timeline, public_name
from repro.registry.diagnosis.explanations import Blame, one_of
from repro.registry.diagnosis.situation import Situation

# People name a subclass after its base.
USUAL_BASES = {
    r".+Trainer": "transformers.Trainer",
    r".+Tokenizer": "transformers.PreTrainedTokenizer",
    r".+TokenizerFast": "transformers.PreTrainedTokenizerFast",
    r".+(For[A-Z]\w+|Model)": "transformers.PreTrainedModel",
}
WELL_KNOWN_WORDS = {"Accelerator", "Dataset", "Tensor", "Tokenizer", "Trainer"}
"""Classes whose name is one word, and yet is seldom that of a class outside this field."""
_FEW_CLASSES = 4
NOT_SUBCLASSES = {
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
    if "." in spelling or leaf.lower() in NOT_SUBCLASSES - {"module"}:
        packages = list(filter(None, [history.providing(spelling)]))
    else:
        packages = history.packages()
    spellings = ((package, situation.spelt(leaf, {key.leaf for key in package.named(leaf)})) for package in packages)
    timelines = ((package, definition_timeline(package, name, kind)) for package, name in spellings)
    found = [
        Definition(package, public_name(package, timeline), timeline)
        for package, timeline in timelines
        if any(step.key for step in timeline.values())
    ]
    return [item for item in found if "._" not in item.name.rpartition(".")[0]] or found


def among_namesakes(
    found: Sequence[Definition], situation: Situation, asked: str, account: Callable[[Definition], list[Blame]]
) -> list[Blame]:
    """The account of the class that the traceback or the versions point to, or else the one on which all agree.

    That is only a guess, unless what is `asked` of the class is too particular to be a coincidence.
    """
    tops = {frame.top for frame in situation.frames}
    in_traceback = [item for item in found if tops & item.package.modules]
    installed = [item for item in found if item.package.name in situation.versions]
    pointed_to = (found, in_traceback, installed if len(situation.versions) > len(found) else [])
    likeliest = next((items[0] for items in pointed_to if len(items) == 1), None)
    # Code that asks `self` shows that the class is its own, whichever package has a namesake.
    source = situation.last_frame.source if situation.last_frame else ""
    asks_itself = asked in re.findall(r"\bself\.(\w+)", source)
    is_common = not is_particular(asked) and all(_could_be_anyones(item.name) for item in found)
    is_weak = not in_traceback and (asks_itself or is_common)
    if is_weak and situation.last_frame and situation.last_frame.top:
        return []
    if likeliest and (len(found) == 1 or not is_particular(asked)):
        return [blame.hedged(unless=not is_weak) for blame in account(likeliest)]
    accounts = [*filter(None, map(account, found))]
    if accounts and not one_of(accounts):
        situation.notes.append(f"The name is ambiguous: it may mean {' or '.join(item.name for item in found)}.")
    return [blame.hedged(unless=is_particular(asked) and not is_weak) for blame in one_of(accounts)]


def _could_be_anyones(dotted: str) -> bool:
    leaf = dotted.rpartition(".")[2]
    return leaf[:1].isupper() and leaf[1:].islower() and leaf not in WELL_KNOWN_WORDS


def is_particular(name: str) -> bool:
    return "_" in name.strip("_")


def likely_bases(situation: Situation, spelling: str, member: str) -> Iterator[Definition]:
    """For a class that no package that was read defines: by the traceback's last frame, or else by its name."""
    history, frame = situation.history, situation.last_frame
    if spelling.lower() in NOT_SUBCLASSES or "." in spelling:
        return
    names = [base for pattern, base in USUAL_BASES.items() if re.fullmatch(pattern, spelling, re.IGNORECASE)]
    if frame and (package := history.providing(frame.module)) and "self." in frame.source:
        methods = package.keys(frame.function) if frame.function else []
        holders = {key.holder.dotted for key in methods if key.is_member and key.module == frame.module}
        names = list(holders) if len(holders) == 1 else names
    if not names and member.strip("_").count("_") > 1:
        names = [*USUAL_BASES.values(), *_few_classes_with(situation, member)]
    for name in dict.fromkeys(names):
        yield from class_named(situation, name)


def _few_classes_with(situation: Situation, member: str) -> list[str]:
    keys = (key for package in situation.history.packages() for key in package.named(member))
    holders = [key.holder.dotted for key in keys if key.is_member and key.leaf == member]
    return holders if len(holders) <= _FEW_CLASSES else []


def class_named(situation: Situation, dotted: str) -> Iterator[Definition]:
    """Nothing if no release that was read has it."""
    if package := situation.history.providing(dotted):
        timeline = name_timeline(situation.history, package, dotted)
        if any(found.key for found in timeline.values()):
            public = public_name(package, timeline)
            was_renamed = public.rpartition(".")[2] != dotted.rpartition(".")[2]
            yield Definition(package, dotted if was_renamed else public, timeline)


def foreign_bases(situation: Situation, subclass: Definition) -> Iterator[Definition]:
    """Its bases in the other packages that were read."""
    package = subclass.package
    keys = ((version, found.key) for version, found in subclass.timeline.items() if found.key and found.kind == "class")
    for base in dict.fromkeys(base for version, key in keys for base in package.surface(version).lineage(key).foreign):
        yield from class_named(situation, base)
