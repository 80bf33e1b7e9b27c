"""Following a name through one release: re-exports, inheritance and hooks, as Python would."""

import builtins
import collections
import enum
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from repro.registry.api.facts import Fact, Key
from repro.registry.api.signatures import Signature, dataclass_parameters, parse_signature

_MAX_DEPTH = 40
_PLAIN_BASES = {"abc.ABC", "typing.Generic", "typing.Protocol", "typing_extensions.Protocol"}
STANDARD_BASES: dict[str, type] = {
    **{f"builtins.{name}": value for name, value in vars(builtins).items() if isinstance(value, type)},
    **{f"collections.{name}": getattr(collections, name) for name in ("OrderedDict", "UserDict", "defaultdict")},
    **{f"enum.{name}": getattr(enum, name) for name in ("Enum", "IntEnum")},
    **dict.fromkeys(_PLAIN_BASES, object),
}
OF_EVERY_MODULE = {"__all__", "__doc__", "__file__", "__name__", "__path__"}
WHY_DYNAMIC = {
    "sets": "{} sets attributes by name as it runs",
    "hook": "{} makes names as it runs",
    "compiled": "{} is compiled",
}


class Presence(enum.Enum):
    PRESENT = "present"
    ABSENT = "absent"
    HINTED = "hinted"
    """Not declared, but the source names it where it could serve it."""
    UNDECLARED = "undeclared"
    """Nowhere in the source, but its owner has names that reading does not show."""
    UNKNOWN = "unknown"

    @property
    def certain(self) -> bool:
        return self in (Presence.PRESENT, Presence.ABSENT)


class Found(NamedTuple):
    presence: Presence
    key: Key | None = None
    fact: Fact | None = None
    """With `key`, the definition that the name leads to."""
    why: str = ""
    """Why reading cannot tell."""
    foreign: tuple[str, ...] = ()
    """What it stands for in another package or, for a member that is not found, the bases that lie there."""
    ownerless: bool = False
    """Absent together with the module or class that would hold it."""
    flags: tuple[str, ...] = ()
    """Those of every fact on the way."""

    @property
    def kind(self) -> str:
        return self.fact.kind if self.fact else ""


class Lineage(NamedTuple):
    classes: Sequence[tuple[Key, Fact]]
    """The class and its bases in this package, in the order in which Python searches them."""
    foreign: Sequence[str]
    """Its other bases. One that cannot be followed is `?`."""

    @property
    def unread_bases(self) -> tuple[str, ...]:
        """Those of its other bases that are not Python's own."""
        return tuple(base for base in self.foreign if base not in STANDARD_BASES)


ABSENT = Found(Presence.ABSENT)


class Surface:
    def __init__(self, fact_of: Callable[[Key], Fact | None]) -> None:
        self._fact_of = fact_of
        self._lineages: dict[Key, Lineage] = {}

    def find(self, dotted: str) -> Found:
        parts = dotted.split(".")
        # A submodule wins over a function of the same name, unless it is the last part.
        inside = next((n for n in range(len(parts) - 1, 0, -1) if self._fact_of(Key.of_module(".".join(parts[:n])))), 1)
        return self._walk(self.module(".".join(parts[:inside])), parts[inside:], ())

    def module(self, name: str) -> Found:
        if found := self.at(Key.of_module(name)):
            return found
        parent, top = name.rpartition(".")[0], self._fact_of(Key.of_module(name.partition(".")[0]))
        if top and any("." in pattern and fnmatchcase(name, pattern) for pattern in top.serves):
            return Found(Presence.HINTED, why=f"the package may register {name} as it runs")
        above = self.module(parent) if parent else ABSENT
        if above.fact and above.fact.dynamic == "compiled":
            return Found(Presence.UNDECLARED, why=f"{parent} is compiled")
        return ABSENT if above.fact else self._without_owner(above)

    def at(self, key: Key) -> Found | None:
        """The fact itself, not followed."""
        fact = self._fact_of(key)
        return fact and Found(Presence.PRESENT, key, fact, flags=fact.flags)

    def inside(self, owner: Found, leaf: str, seen: tuple[Key, ...] = ()) -> Found:
        """A name in a module, or a member of a class."""
        if owner.key is None or owner.fact is None:
            return self._without_owner(owner)
        if owner.fact.kind == "module":
            found = self._in_module(owner.key, owner.fact, leaf, seen)
        elif owner.fact.kind == "class":
            found = self._in_classes(self.lineage(owner.key), leaf, seen)
        else:
            origin = f"comes from {owner.foreign[0]}" if owner.foreign else "is made as the package runs"
            return Found(Presence.UNKNOWN, why=f"{owner.key.dotted} {origin}")
        return found._replace(flags=(*found.flags, *owner.flags))

    def follow(self, target: str, module: str, seen: tuple[Key, ...] = ()) -> Found:
        """What `module:name`, or `:name` in that `module`, stands for."""
        source, _, path = target.partition(":")
        source = source or module
        if self._fact_of(Key.of_module(source.partition(".")[0])) is None:
            return Found(Presence.UNKNOWN, foreign=(f"{source}.{path}".rstrip("."),))
        found = self.module(source)
        for leaf in path.split(".") if path else ():
            if found.foreign and found.kind in ("alias", ""):
                found = found._replace(foreign=(f"{found.foreign[0]}.{leaf}",))
            else:
                found = self.inside(found, leaf, seen)
        return found

    def lineage(self, key: Key, depth: int = 0) -> Lineage:
        if key not in self._lineages and (fact := self._fact_of(key)):
            # Meanwhile, for a class that seems to inherit from itself.
            self._lineages[key] = Lineage([], ["?"])
            classes = [(key, fact)]
            foreign: list[str] = []
            for base in fact.bases:
                found = self.follow(f":{base}", key.module)
                if found.key and found.kind == "class" and depth < _MAX_DEPTH:
                    inherited = self.lineage(found.key, depth + 1)
                    classes += inherited.classes
                    foreign += inherited.foreign
                else:
                    foreign += found.foreign or [f"builtins.{base}" if base in vars(builtins) else "?"]
            # A base that several others share comes after all of them.
            self._lineages[key] = Lineage(list(dict.fromkeys(reversed(classes)))[::-1], list(dict.fromkeys(foreign)))
        return self._lineages.get(key, Lineage([], []))

    def signature(self, found: Found) -> Signature | None:
        """Of a function, or of a class's `__init__`. None if reading cannot tell."""
        if found.key and found.kind == "class":
            return self._constructor(self.lineage(found.key))
        if found.fact is None or found.fact.kind != "function" or found.fact.parameters is None:
            return None
        fact = found.fact
        return replace(parse_signature(fact.parameters or ""), takes=fact.takes, old_keywords=fact.old_keywords)

    def _constructor(self, lineage: Lineage) -> Signature | None:
        foreign = lineage.unread_bases
        for place, (key, fact) in enumerate(lineage.classes):
            if written := self.at(key.inner("__init__")):
                return self.signature(written)
            if any("remakes" in other.flags for _, other in lineage.classes[place:]):
                return None
            if fact.parameters is not None:
                inherited = [other for _, other in reversed(lineage.classes[place:])]
                fields = dataclass_parameters(other.parameters for other in inherited if other.parameters is not None)
                old = tuple(old for other in inherited for old in other.old_keywords)
                return Signature(fields, old_keywords=old, foreign_bases=foreign)
            if place < len(lineage.classes) - 1 and foreign and len(fact.bases) > 1:
                return None  # The other package's class may come first.
        return None

    def _walk(self, found: Found, leaves: Sequence[str], seen: tuple[Key, ...]) -> Found:
        for leaf in leaves:
            found = self.inside(found, leaf, seen)
        return found

    @staticmethod
    def _without_owner(owner: Found) -> Found:
        if owner.presence is Presence.ABSENT:
            return Found(Presence.ABSENT, ownerless=True)
        return Found(Presence.UNKNOWN, why=owner.why)

    def _in_module(self, module: Key, fact: Fact, leaf: str, seen: tuple[Key, ...]) -> Found:
        key = module.inner(leaf)
        # `from . import name` leads back here, and then means the submodule.
        if key not in seen and (declared := self.at(key)):
            return self._followed(declared, key, seen)
        submodule = self.module(key.dotted)
        if submodule.presence is not Presence.ABSENT and submodule.presence is not Presence.UNDECLARED:
            return submodule
        if leaf in OF_EVERY_MODULE:
            return Found(Presence.UNKNOWN, why=f"Python itself may set {leaf}")
        if fact.dynamic == "compiled" and "stub" in fact.flags:
            return ABSENT
        return self._undeclared([(module, fact)], leaf)

    def _in_classes(self, lineage: Lineage, leaf: str, seen: tuple[Key, ...]) -> Found:
        declared = [found for key, _ in lineage.classes if (found := self.at(key.inner(leaf)))]
        # Assigning to a property does not replace it.
        if first := next((found for found in declared if found.kind != "attribute"), next(iter(declared), None)):
            return self._followed(first, first.key, seen) if first.key else first
        standard = [STANDARD_BASES[base] for base in lineage.foreign if base in STANDARD_BASES]
        if any(hasattr(base, leaf) for base in (object, *standard)):
            return Found(Presence.UNKNOWN, why=f"Python's own classes have {leaf} too")
        found = self._undeclared(lineage.classes, leaf)
        return found._replace(foreign=lineage.unread_bases)

    def _followed(self, declared: Found, key: Key, seen: tuple[Key, ...]) -> Found:
        if declared.fact is None or declared.kind not in ("alias", "maybe"):
            return declared
        if declared.kind == "maybe":
            return Found(Presence.HINTED, why=f"{key.holder.dotted} may make {key.leaf} as it runs")
        if key in seen or len(seen) > _MAX_DEPTH:
            return Found(Presence.UNKNOWN, why=f"the imports of {key.dotted} go round in a circle")
        target = declared.fact.text
        found = self.follow(target + key.leaf if target.endswith(":") else target, key.module, (*seen, key))
        if found.presence is Presence.PRESENT:
            return found._replace(flags=(*found.flags, *declared.flags))
        if found.presence is Presence.ABSENT and not found.foreign and not target.startswith(":"):
            return Found(Presence.UNKNOWN, why=f"{key.module} imports {key.leaf} from where it is not found")
        return declared._replace(foreign=found.foreign if found.presence is Presence.UNKNOWN else ())

    @staticmethod
    def _undeclared(owners: Sequence[tuple[Key, Fact]], leaf: str) -> Found:
        for key, fact in owners:
            if fact.dynamic == "unread":
                return Found(Presence.UNKNOWN, why=fact.text)
            if any("." not in pattern and fnmatchcase(leaf, pattern) for pattern in fact.serves):
                return Found(Presence.HINTED, why=f"{key.dotted} may make {leaf} as it runs")
        dynamic = sorted((fact.dynamic, key) for key, fact in owners if fact.dynamic)
        if not dynamic:
            return ABSENT
        reason, key = dynamic[0]
        return Found(Presence.UNDECLARED, why=WHY_DYNAMIC[reason].format(key.dotted), flags=(reason,))
