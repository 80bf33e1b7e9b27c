"""Errors that say that something is missing: a name, a module, an attribute, a command, an extra or a model type."""

from dataclasses import replace

from packaging.utils import canonicalize_name

from repro.registry.api.facts import COMMANDS, EXTRAS, MODEL_TYPES, Key
from repro.registry.api.package import PackageApi
from repro.registry.api.surface import Presence
from repro.registry.api.timelines import Timeline, key_timeline, member_timeline, module_timeline, name_timeline
from repro.registry.diagnosis.advice import advised, for_subclass
from repro.registry.diagnosis.classes import Definition, definitions_named, foreign_bases, likely_bases, narrowed
from repro.registry.diagnosis.complaints import Complaint
from repro.registry.diagnosis.explanations import Blame, Suspect, explain, one_of
from repro.registry.diagnosis.fits import fit_of
from repro.registry.diagnosis.situation import Situation

_NICKNAMES = {"np": "numpy"}


def missing_name(complaint: Complaint, situation: Situation) -> list[Blame]:
    """In a module, or the module itself."""
    history = situation.history
    dotted = ".".join(filter(None, [_NICKNAMES.get(complaint.owner, complaint.owner), complaint.name]))
    package = history.providing(dotted)
    if package is None or "." not in dotted:
        return []
    dotted = _as_spelt(package, dotted)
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


def missing_attribute(complaint: Complaint, situation: Situation) -> list[Blame]:
    history, owner = situation.history, _NICKNAMES.get(complaint.owner, complaint.owner)
    package = history.providing(owner)
    if package and any(found.key for found in module_timeline(package, _as_spelt(package, owner)).values()):
        return missing_name(complaint, situation)
    if classes := definitions_named(situation, owner, "class"):
        classes = list(narrowed(classes, situation, complaint.name))
        found = one_of(_member_of(item, complaint.name, situation) for item in classes)
        bases = (base for item in classes for base in foreign_bases(situation, item))
        return found or one_of(_member_of(base, complaint.name, situation) for base in bases)
    guessed = likely_bases(situation, owner, complaint.name)
    return one_of(_member_of(base, complaint.name, situation, subclass=owner) for base in guessed)


def _member_of(owner: Definition, member: str, situation: Situation, subclass: str | None = None) -> list[Blame]:
    package = owner.package
    member = next((key.leaf for key in package.keys(member) if key.is_member), member)
    timeline = dict(member_timeline(situation.history, package, owner.timeline, member))
    timeline |= _before_the_class(owner, member, timeline, situation)
    words = f"{owner.name.rpartition('.')[2]}.{member}"
    blames = []
    for blame in explain(_suspect(package, f"{owner.name}.{member}", words, timeline), situation):
        is_set_on_instances = timeline[blame.change.at].kind == "attribute"
        if situation.ends_in(package) or (subclass and blame.too_new and not situation.stated(package)):
            # A release does not ask for what it removed or has yet to add.
            if blame.too_new and is_set_on_instances:
                blames.append(for_subclass(blame, situation, subclass or "The object", timeline))
        else:
            blames.append(replace(advised(blame, situation), certain=blame.certain and not subclass))
    return blames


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
    found = one_of(_entry(package, key, words, situation) for package in packages)
    # Any dictionary may lack such a key, and a command is missing too where its package is not installed.
    is_guess = (complaint.subject == "key" and not frame) or (complaint.subject == "command" and not situation.versions)
    return [replace(blame, certain=False) for blame in found] if is_guess else found


def _entry(package: PackageApi, key: Key, words: str, situation: Situation) -> list[Blame]:
    key = next((other for other in package.named(key.leaf) if other.owner == key.owner), key)
    if not package.timeline(key):
        return []
    suspect = _suspect(package, key.leaf, words, key_timeline(package, key))
    return [advised(blame, replace(situation, frames=())) for blame in explain(suspect, situation)]


def _suspect(package: PackageApi, name: str, words: str, timeline: Timeline) -> Suspect:
    return Suspect(package, name, words, {version: fit_of(found) for version, found in timeline.items()}, timeline)


def _as_spelt(package: PackageApi, dotted: str) -> str:
    """With the case that the package uses, if it was lost."""
    spelt: list[str] = []
    for part in dotted.split("."):
        here = [key.leaf for key in package.named(part) if key.is_name and key.owner.rstrip("/") == ".".join(spelt)]
        spelt.append(part if part in here or not here else here[0])
    return ".".join(spelt)
