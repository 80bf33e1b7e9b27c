"""Errors that say that a call does not fit its function: a keyword, the number of arguments, or a missing one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from repro.registry.api.keywords import keyword_timeline
from repro.registry.api.library import NICKNAMES
from repro.registry.api.signatures import Signature
from repro.registry.api.surface import ABSENT, Found, Presence
from repro.registry.api.timelines import Timeline, member_timeline
from repro.registry.diagnosis.advice import advised, for_override
from repro.registry.diagnosis.classes import (
    Definition,
    among_namesakes,
    class_named,
    definitions_named,
    foreign_bases,
    is_particular,
    likely_bases,
)
from repro.registry.diagnosis.complaints import Complaint
from repro.registry.diagnosis.explanations import Blame, Suspect, explain, one_of
from repro.registry.diagnosis.fits import Fit, fit_of
from repro.registry.diagnosis.situation import Situation

_MOST_CANDIDATES = 12


def misfit_call(complaint: Complaint, situation: Situation) -> list[Blame]:
    if "<" in complaint.owner:  # A function within a function.
        return []
    *outer, function = complaint.owner.split(".")
    function = situation.spelt(function, ["__init__"])
    if not outer:
        return _without_class(function, complaint, situation)
    if classes := definitions_named(situation, outer[-1], "class"):
        asked = max(function, complaint.name, key=is_particular)
        return among_namesakes(classes, situation, asked, lambda item: _of_class(item, function, complaint, situation))
    bases = likely_bases(situation, outer[-1], function)
    return one_of(_of_subclass(base, function, complaint, situation, outer[-1]) for base in bases)


def _of_class(owner: Definition, method: str, complaint: Complaint, situation: Situation) -> list[Blame]:
    suspect = _suspect(_method(owner, method, situation), complaint, situation)
    own = explain(suspect, situation)
    bases = list(foreign_bases(situation, owner))
    if method != "__init__":
        overridden = (_began_to_pass(base, method, complaint, situation, suspect) for base in bases)
        if Fit.FAILS in suspect.fits.values() and (found := one_of(overridden)):
            return [*found, *(advised(blame, situation) for blame in own if blame.too_new)]
    if own or method != "__init__":
        return [advised(blame, situation) for blame in own]
    # A dataclass has the fields of its bases, though the message names the subclass.
    is_dataclass = any(found.fact and found.fact.parameters is not None for found in owner.timeline.values())
    inherited = (explain(_suspect(base, complaint, situation), situation) for base in bases if is_dataclass)
    return [advised(blame, situation) for blame in one_of(inherited)] or _left_by_loader(owner, complaint, situation)


def _of_subclass(base: Definition, method: str, complaint: Complaint, situation: Situation, name: str) -> list[Blame]:
    """For a class of the user's, or of a package that was not read."""
    if method == "__init__":
        found = _left_by_loader(base, complaint, situation)
    else:
        found = _began_to_pass(base, method, complaint, situation, f"{name}.{method}")
    return [blame.hedged(unless=situation.ends_in(base.package)) for blame in found]


def _began_to_pass(
    base: Definition, method: str, complaint: Complaint, situation: Situation, override: Suspect | str
) -> list[Blame]:
    """An override stops fitting when the base class's own method comes to take what it is called with."""
    suspect = _suspect(_method(base, method, situation), complaint, situation, exactly=False)
    opposite = {Fit.WORKS: Fit.FAILS, Fit.FAILS: Fit.WORKS}
    fits = {version: opposite.get(fit, Fit.UNKNOWN) for version, fit in suspect.fits.items()}
    called = f"{base.name.rpartition('.')[2]}.{method}"
    broke = {
        "keyword": f"began to pass {complaint.name} to {called}",
        "count": f"began to call {called} with {complaint.name} positional arguments",
        "required": f"stopped passing {complaint.name} to {called}",
    }[complaint.subject]
    blames = explain(replace(suspect, fits=fits, broke=broke), situation)
    return [for_override(blame, situation, override) for blame in blames if not blame.too_new]


def _left_by_loader(model: Definition, complaint: Complaint, situation: Situation) -> list[Blame]:
    """`from_pretrained` hands the keywords that it does not know to the constructor."""
    loads = not situation.frames or any(frame.function == "from_pretrained" for frame in situation.frames)
    if complaint.subject != "keyword" or not loads:
        return []
    loader = _method(model, "from_pretrained", situation)
    taken = keyword_timeline(situation.history, loader.package, loader.timeline, complaint.name)
    timeline = {version: ABSENT if found.presence is Presence.HINTED else found for version, found in taken.items()}
    blames = explain(_keyword_suspect(loader, complaint.name, timeline), situation)
    return [advised(blame, situation).hedged(unless=situation.frames) for blame in blames]


def _without_class(function: str, complaint: Complaint, situation: Situation) -> list[Blame]:
    """A plain function or, before Python 3.10, a method."""
    functions = definitions_named(situation, function, "function") if function != "__init__" else []
    source = situation.last_frame.source if situation.last_frame else ""
    # Any package in the world may have a function with a common name.
    is_telling = is_particular(function) or is_particular(complaint.name) or any(f.name in source for f in functions)
    if is_telling and (found := one_of(_of_function(item, complaint, situation, source) for item in functions)):
        return found
    if situation.python and int(situation.python.partition(".")[2]) >= 10:
        return []
    called = re.findall(r"\b([A-Z]\w+)(?:\.from_pretrained)?\(", source) if function == "__init__" else []
    classes = [item for name in dict.fromkeys(called) for item in definitions_named(situation, name, "class")]
    if classes:
        return one_of(_of_class(item, function, complaint, situation) for item in classes)
    bases = list(likely_bases(situation, "", function)) if situation.frames and function != "__init__" else []
    if found := one_of(_of_subclass(base, function, complaint, situation, "A subclass") for base in bases):
        return found
    if complaint.subject != "keyword" or not is_particular(complaint.name):
        return []
    found = one_of(
        _of_class(item, function, complaint, situation) for item in _taking(function, complaint.name, situation)
    )
    return [blame.hedged() for blame in found]


def _of_function(function: Definition, complaint: Complaint, situation: Situation, source: str) -> list[Blame]:
    """Many packages have a `load_model` or a `get_logger`, so a name of two words needs the traceback's support."""
    leaf = function.name.rpartition(".")[2]
    seen = {*(frame.top for frame in situation.frames), *(NICKNAMES.get(w, w) for w in re.findall(r"(\w+)\.", source))}
    is_ours = bool(seen & function.package.modules) or leaf.strip("_").count("_") > 1
    reached_from = re.search(rf"(\w+)\.{re.escape(leaf)}\(", source)
    if not is_ours and reached_from and reached_from[1] not in function.name.split("."):
        return []
    blames = explain(_suspect(function, complaint, situation), situation)
    return [advised(blame.hedged(unless=is_ours), situation) for blame in blames]


def _taking(method: str, keyword: str, situation: Situation) -> Iterator[Definition]:
    """The classes whose method has had that keyword. None if there are many."""
    holders = [
        key.holder.dotted
        for package in situation.history.packages()
        for leaf in ([method, keyword] if method == "__init__" else [method])
        for key in (package.named(leaf) if leaf == keyword else package.taking(leaf, keyword))
        if key.is_member
    ]
    for holder in dict.fromkeys(holders) if len(set(holders)) <= _MOST_CANDIDATES else ():
        yield from class_named(situation, holder)


def _method(owner: Definition, method: str, situation: Situation) -> Definition:
    if method == "__init__":
        return owner
    method = situation.spelt(method, {key.leaf for key in owner.package.named(method) if key.is_member})
    timeline = member_timeline(situation.history, owner.package, owner.timeline, method)
    return Definition(owner.package, f"{owner.name}.{method}", timeline)


def _called(function: Definition) -> str:
    parts = function.name.split(".")
    return ".".join(parts[-2:]) if parts[-2:-1] and parts[-2][:1].isupper() else parts[-1]


def _suspect(function: Definition, complaint: Complaint, situation: Situation, exactly: bool = True) -> Suspect:
    """Without `exactly`, a release counts as failing even if its message would give other numbers."""
    package, called = function.package, _called(function)
    if complaint.subject == "keyword":
        keyword = situation.spelt(complaint.name, _keywords_of(function))
        timeline = keyword_timeline(situation.history, package, function.timeline, keyword)
        return _keyword_suspect(function, keyword, timeline)
    fits = {
        version: _fit(package.surface(version).signature(found), complaint, exactly) if found.fact else _unfit(found)
        for version, found in function.timeline.items()
    }
    if complaint.subject == "count":
        broke, mended = f"made {called} take fewer positional arguments", f"let {called} take more positional arguments"
    else:
        broke, mended = f"made {called} require {complaint.name}", f"stopped requiring {complaint.name} in {called}"
    return Suspect(package, function.name, called, fits, broke=broke, mended=mended)


def _unfit(found: Found) -> Fit:
    return Fit.FAILS_OTHERWISE if found.presence is Presence.ABSENT else Fit.UNKNOWN


def _fit(signature: Signature | None, complaint: Complaint, exactly: bool) -> Fit:
    if signature is None or signature.foreign_bases:
        return Fit.UNKNOWN
    if complaint.takes is None:
        return Fit.FAILS if complaint.name.lower() in map(str.lower, signature.required) else Fit.WORKS
    positional = signature.positional
    if signature.any_positional or len(positional) >= int(complaint.name):
        return Fit.WORKS
    takes = sum(parameter.required for parameter in positional), len(positional)
    return Fit.FAILS if takes == complaint.takes or not exactly else Fit.FAILS_OTHERWISE


def _keyword_suspect(function: Definition, keyword: str, timeline: Timeline) -> Suspect:
    fits: dict[str, Fit] = {}
    for version, found in timeline.items():
        # `**kwargs` accepts any mistake, so it shows nothing about a keyword that no release has named yet.
        is_idle = found.presence is Presence.HINTED and Fit.WORKS not in fits.values()
        fits[version] = Fit.FAILS_OTHERWISE if is_idle else fit_of(found)
    words = f"the keyword {keyword} of {_called(function)}"
    return Suspect(function.package, f"{function.name}({keyword})", words, fits, timeline)


def _keywords_of(function: Definition) -> set[str]:
    signatures = (function.package.surface(version).signature(found) for version, found in function.timeline.items())
    return {name for signature in signatures if signature for name in signature.keywords}
