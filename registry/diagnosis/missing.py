"""Errors that say that something is missing: a name, a module, an attribute, a command, an extra or a model type."""

import re
from dataclasses import replace
from functools import partial

from packaging.utils import canonicalize_name

from repro.registry.api.facts import COMMANDS, EXTRAS, MODEL_TYPES, Key
from repro.registry.api.library import NICKNAMES
from repro.registry.api.package import PackageApi
from repro.registry.api.surface import Presence
from repro.registry.api.timelines import Timeline, key_timeline, member_timeline, module_timeline, name_timeline
from repro.registry.diagnosis.advice import advised, for_subclass
from repro.registry.diagnosis.classes import Definition, among_namesakes, definitions_named, foreign_bases, likely_bases
from repro.registry.diagnosis.complaints import Complaint
from repro.registry.diagnosis.explanations import Blame, Suspect, explain, one_of
from repro.registry.diagnosis.fits import Fit, fit_of
from repro.registry.diagnosis.frames import hook_before
from repro.registry.diagnosis.situation import Situation


def missing_name(complaint: Complaint, situation: Situation) -> list[Blame]:
    """In a module, or the module itself."""
    history = situation.history
    dotted = ".".join(filter(None, [NICKNAMES.get(complaint.owner, complaint.owner), complaint.name]))
    package = history.providing(dotted)
    if package is None or "." not in dotted:
        return []
    if found := _impostor(complaint, situation.text):
        situation.notes.append(
            f"Python found {found}, which is not how {package.name} installs it."
            " A file or folder of that name may hide the package, or its installation may be broken."
        )
        return []
    dotted = _as_spelt(package, dotted, situation)
    if complaint.subject == "module":
        words, timeline = f"the module {dotted}", module_timeline(package, dotted)
    else:
        module, _, leaf = dotted.rpartition(".")
        words, timeline = dotted if "." in module else leaf, name_timeline(history, package, dotted)
    blames = explain(_suspect(package, dotted, words, timeline), situation)
    frame = situation.last_frame
    if blames and frame and frame.function == "<module>" and situation.ends_in(package):
        situation.notes.append(
            f"{package.name} asks itself for {words}, so files of different releases may be mixed, or a running program"
            f" still holds the old ones. Restart it, or install {package.name} again."
        )
        return []
    return [advised(blame, situation, imported=dotted) for blame in blames]


def _impostor(complaint: Complaint, text: str) -> str:
    """What Python found in place of the package, if it was something else."""
    top = complaint.name.partition(".")[0]
    if complaint.subject == "module" and re.search(rf"(?i);\s*'?{re.escape(top)}'?\s*is\s*not\s*a\s*package", text):
        return f"{top} as a single file"
    return f"{complaint.owner} at {complaint.location}" if _is_misplaced(complaint, text) else ""


def _is_misplaced(complaint: Complaint, text: str) -> bool:
    """A folder without code has no location, a package with submodules is no single file, and none lies by a script."""
    top, location = complaint.owner.lower(), "".join(complaint.location.lower().split())
    is_one_file = re.search(rf"(?:^|[/\\]){re.escape(top)}\.py$", location) and "-packages" not in location
    folder = re.sub(r"[^/\\]+[/\\]__init__\.py$", "", complaint.location)
    is_by_script = folder and "-packages" not in location and re.search(rf"'{re.escape(folder)}\w+\.py', line", text)
    return "." not in top and bool(location == "unknownlocation" or is_one_file or is_by_script)


def missing_attribute(complaint: Complaint, situation: Situation) -> list[Blame]:
    history, owner = situation.history, NICKNAMES.get(complaint.owner, complaint.owner)
    package = history.providing(owner)
    if package and any(found.key for found in module_timeline(package, _as_spelt(package, owner, situation)).values()):
        return missing_name(complaint, situation)
    hook = hook_before(situation.text, complaint.position, history)
    # The object's class, or a base of it, is then from a package that was not read.
    if hook and not history.providing(hook):
        return []
    if classes := definitions_named(situation, owner, "class"):
        classes = [item for item in classes if hook in item.package.modules] or classes
        return among_namesakes(
            classes, situation, complaint.name, partial(_own_or_inherited, complaint.name, situation)
        )
    guessed = likely_bases(situation, owner, complaint.name)
    return one_of(_member_of(base, complaint.name, situation, subclass=owner) for base in guessed)


def _own_or_inherited(member: str, situation: Situation, owner: Definition) -> list[Blame]:
    inherited = (_member_of(base, member, situation) for base in foreign_bases(situation, owner))
    return _member_of(owner, member, situation) or one_of(inherited)


def _member_of(owner: Definition, member: str, situation: Situation, subclass: str | None = None) -> list[Blame]:
    package = owner.package
    member = situation.spelt(member, {key.leaf for key in package.named(member) if key.is_member})
    timeline = dict(member_timeline(situation.history, package, owner.timeline, member))
    timeline |= _before_the_class(owner, member, timeline, situation)
    words = f"{owner.name.rpartition('.')[2]}.{member}"
    blames = []
    for blame in explain(_suspect(package, f"{owner.name}.{member}", words, timeline), situation):
        is_set_on_instances = timeline[blame.change.at].kind == "attribute"
        if not subclass and _is_left_to_subclasses(package, timeline, blame):
            continue
        if situation.ends_in(package) or (subclass and blame.too_new and not situation.stated(package)):
            # A release does not ask for what it removed or has yet to add.
            if blame.too_new and is_set_on_instances:
                blames.append(for_subclass(blame, situation, subclass or "The object", timeline))
        elif blame.too_new and is_set_on_instances and not situation.frames and not situation.stated(package):
            # Nothing shows whether old code lacks it, or new code misses it on an object that old code made.
            upgrade = advised(blame.hedged(), situation)
            otherwise = "If it is not, the object was probably made by code, or saved by a release, from before then."
            blames.append(replace(upgrade, advice=[*upgrade.advice, otherwise]))
        else:
            blames.append(advised(blame.hedged(unless=not subclass), situation))
    return blames


def _is_left_to_subclasses(package: PackageApi, timeline: Timeline, blame: Blame) -> bool:
    """A base class gave up a mixin. The package's own classes that could use it name it themselves."""
    key = None if blame.too_new else timeline[blame.change.before].key
    return (
        key is not None and key.holder.leaf.endswith("Mixin") and package.surface(blame.change.at).at(key) is not None
    )


def _before_the_class(owner: Definition, member: str, timeline: Timeline, situation: Situation) -> Timeline:
    """A class that came later never had what its base lost earlier, but code written for the base expects it."""
    package = owner.package
    first = next((version for version, found in owner.timeline.items() if found.key), None)
    key = owner.timeline[first].key if first else None
    if first is None or key is None or timeline[first].presence is Presence.PRESENT:
        return {}
    earlier = package.versions[: package.versions.index(first)]
    for base, _ in package.surface(first).lineage(key).classes[1:] if earlier else ():
        inherited = name_timeline(situation.history, package, f"{base.dotted}.{member}")
        if any(inherited[version].key for version in earlier):
            return {version: inherited[version] for version in earlier if inherited[version].key}
    return {}


def missing_entry(complaint: Complaint, situation: Situation) -> list[Blame]:
    """A command, an extra or a model type."""
    name, packages = complaint.name.lower(), situation.history.packages()
    if complaint.subject == "extra":
        key, words = Key(canonicalize_name(name), EXTRAS), f"the extra {name}"
        packages = [package for package in packages if package.name == canonicalize_name(complaint.owner)]
    elif complaint.subject == "command":
        key, words = Key(name.removesuffix(".exe"), COMMANDS), f"the command {name}"
    else:
        key, words = Key(name, MODEL_TYPES), f"the model type {name}"
    frame = situation.last_frame
    if complaint.subject == "key" and frame and "configuration_auto" not in frame.file:
        return []
    is_any_file = complaint.subject == "command" and situation.text[complaint.position :].lower().startswith("no such")
    if is_any_file and frame and "subprocess" not in situation.text:
        return []
    found = one_of(_entry(package, key, words, situation) for package in packages)
    # Any dictionary may lack such a key, and a command is missing too where its package is not installed.
    is_guess = (complaint.subject == "key" and not frame) or (complaint.subject == "command" and not situation.versions)
    return [blame.hedged(unless=not is_guess) for blame in found]


def taken_model_type(complaint: Complaint, situation: Situation) -> list[Blame]:
    """Other code registers a model type under a name that transformers has come to use itself."""
    package, name = situation.history.package("transformers"), complaint.name.lower()
    taken = package.timeline(Key(name, MODEL_TYPES))
    fits = {version: Fit.FAILS if version in taken else Fit.WORKS for version in package.versions}
    blames = explain(
        Suspect(package, name, f"the model type {name}", fits, broke=f"added the model type {name}"), situation
    )
    advice = "Upgrade the code that registers its own {}, or hold {}."
    return [replace(blame, advice=[advice.format(name, blame.pin)]) for blame in blames if not blame.too_new]


def _entry(package: PackageApi, key: Key, words: str, situation: Situation) -> list[Blame]:
    key = next((other for other in package.named(key.leaf) if other.owner == key.owner), key)
    if not package.timeline(key):
        return []
    suspect = _suspect(package, key.leaf, words, key_timeline(package, key))
    return [advised(blame, replace(situation, frames=())) for blame in explain(suspect, situation)]


def _suspect(package: PackageApi, name: str, words: str, timeline: Timeline) -> Suspect:
    return Suspect(package, name, words, {version: fit_of(found) for version, found in timeline.items()}, timeline)


def _as_spelt(package: PackageApi, dotted: str, situation: Situation) -> str:
    top, *parts = dotted.split(".")
    spelt = next((module for module in sorted(package.modules) if module.lower() == top.lower()), top)
    for part in parts:
        here = [key.leaf for key in package.named(part) if key.is_name and key.owner.rstrip("/") == spelt]
        spelt += f".{situation.spelt(part, here)}"
    return spelt
