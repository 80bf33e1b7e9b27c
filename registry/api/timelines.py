"""One name through all the releases of its package."""

from collections.abc import Iterator, Mapping
from itertools import groupby, takewhile

from repro.registry.api.facts import Key
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.surface import ABSENT, Found, Presence

Timeline = Mapping[str, Found]
"""By version, oldest first."""
_MAX_PACKAGES_CROSSED = 3


def name_timeline(history: ApiHistory, package: PackageApi, dotted: str, crossed: int = 0) -> Timeline:
    found = {version: package.surface(version).find(dotted) for version in package.versions}
    return _settled(history, found, dotted.rpartition(".")[2], crossed)


def module_timeline(package: PackageApi, module: str) -> Timeline:
    return {version: package.surface(version).module(module) for version in package.versions}


def member_timeline(history: ApiHistory, package: PackageApi, owner: Timeline, leaf: str) -> Timeline:
    found = {version: package.surface(version).inside(holder, leaf) for version, holder in owner.items()}
    return _settled(history, found, leaf, 0)


def key_timeline(package: PackageApi, key: Key) -> Timeline:
    """For what is no Python name, such as a command."""
    return {version: package.surface(version).at(key) or ABSENT for version in package.versions}


def _settled(history: ApiHistory, timeline: Timeline, leaf: str, crossed: int) -> Timeline:
    """Adds what one release cannot say by itself."""
    bases = {base for found in timeline.values() if found.key is None for base in found.foreign}
    inherited = {base: _inherited(history, base, leaf, crossed) for base in sorted(bases)}
    # What sets attributes by name sets data, and no methods.
    is_method = {found.kind for found in timeline.values() if found.fact} == {"function"}

    # A stub often lags behind compiled code, so only what it drops for good counts as absent.
    stubbed = [version for version, found in timeline.items() if found.fact and "stub" in found.fact.flags]
    lagging = set(takewhile(lambda version: version != stubbed[-1], timeline)) if stubbed else set()

    def settle(version: str, found: Found) -> Found:
        if version in lagging and found.presence is Presence.ABSENT and "stub" in found.flags:
            return Found(Presence.UNDECLARED, why="it is compiled, and its stub is silent", flags=("compiled",))
        if "private" in found.flags:
            return Found(Presence.HINTED, why="only a stub declares it, perhaps for its own use")
        if found.key is None and found.presence in (Presence.ABSENT, Presence.UNDECLARED):
            doubts = [inherited[base] for base in found.foreign if inherited[base].presence is not Presence.ABSENT]
            worst = min([found, *doubts], key=_certainty)
            if is_method and "sets" in worst.flags:
                worst = ABSENT
            return worst._replace(foreign=found.foreign, ownerless=found.ownerless)
        return found

    return {version: settle(version, found) for version, found in timeline.items()}


def _certainty(found: Found) -> tuple[int, bool]:
    order = (Presence.UNKNOWN, Presence.HINTED, Presence.UNDECLARED, Presence.ABSENT)
    return order.index(found.presence), "sets" in found.flags


def _inherited(history: ApiHistory, base: str, leaf: str, crossed: int) -> Found:
    """Whether a class in another package may have that member, in any of its releases."""
    package = history.providing(base)
    if package is None or crossed >= _MAX_PACKAGES_CROSSED:
        named = "a class that is chosen as it runs" if base == "?" else f"{base}, which was not read"
        return Found(Presence.UNDECLARED, why=f"it inherits from {named}")
    seen = name_timeline(history, package, f"{base}.{leaf}", crossed + 1).values()
    if any(found.presence not in (Presence.ABSENT, Presence.UNDECLARED) for found in seen):
        return Found(Presence.UNKNOWN, why=f"it may inherit {leaf} from {base}")
    return min(seen, key=_certainty)


def definition_timeline(package: PackageApi, leaf: str, kind: str) -> Timeline:
    """The class or function that a bare name stands for. Among namesakes, it is the one nearest the package's top."""
    stored = package.named(leaf)
    keys = [key for key in stored if key.leaf == leaf and key.is_name and not key.is_member and not key.is_module]
    defining = [key for key in keys if _is_real(key) and any(fact.startswith(kind) for fact in stored[key].values())]
    if not defining:
        return {}
    by_depth = [list(group) for _, group in groupby(sorted(filter(_is_real, keys), key=_depth), _depth)]

    def defined(version: str) -> Found:
        surface = package.surface(version)
        found = [here for key in defining if (here := surface.at(key)) and here.kind == kind]
        for group in by_depth if len(found) != 1 else ():
            # A class that was renamed lives on under its old name too.
            reached = (surface.follow(f":{key.leaf}", key.owner) for key in group if surface.at(key))
            if nearest := {here.key: here for here in reached if here.kind == kind}:
                found = list(nearest.values())
                break
        if len(found) > 1:
            return Found(Presence.UNKNOWN, why=f"{package.name} has several things named {leaf}")
        return found[0] if found else ABSENT

    return {version: defined(version) for version in package.versions}


def _is_real(key: Key) -> bool:
    """Stand-ins for missing dependencies, and the sources that models are generated from, repeat real names."""
    return not any(part.startswith(("dummy_", "modular_")) or part == "tests" for part in key.owner.split("."))


def _depth(key: Key) -> tuple[bool, int]:
    return "._" in key.owner, key.owner.count(".")


def public_name(package: PackageApi, timeline: Timeline) -> str:
    """The shortest name under which the newest release that has it offers it."""
    version, key = next((v, found.key) for v, found in reversed(list(timeline.items())) if found.key)
    return shortest_name(package, version, key)


def shortest_name(package: PackageApi, version: str, key: Key) -> str:
    if key.is_member:
        return f"{shortest_name(package, version, key.holder)}.{key.leaf}"
    surface = package.surface(version)
    above = (Key(key.leaf, module) for module in packages_above(key.owner))
    offered = (other for other in above if surface.at(other) and surface.find(other.dotted).key == key)
    return key.dotted if key.is_module else next(offered, key).dotted


def packages_above(module: str) -> Iterator[str]:
    parts = module.split(".")
    return (".".join(parts[:length]) for length in range(1, len(parts)))
