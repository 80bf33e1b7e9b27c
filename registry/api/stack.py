"""One release of each of several packages, through which a name is followed from package to package."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from repro.registry.api.facts import Fact, Key
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.signatures import Signature, dataclass_parameters
from repro.registry.api.surface import ABSENT, Found, Presence, Surface

_MAX_CROSSINGS = 6
_BY_CERTAINTY = (Presence.UNKNOWN, Presence.HINTED, Presence.UNDECLARED, Presence.ABSENT)


class Sighted(NamedTuple):
    """What one release says of a name."""

    found: Found
    package: PackageApi | None = None
    version: str = ""

    @property
    def surface(self) -> Surface:
        assert self.package is not None
        return self.package.surface(self.version)


class Ancestor(NamedTuple):
    key: Key
    fact: Fact
    surface: Surface


_UNREAD = Sighted(Found(Presence.UNKNOWN))


class ApiStack:
    def __init__(self, history: ApiHistory, versions: Mapping[str, str]) -> None:
        """`versions` are releases that were read. A package that is not among them counts as its newest."""
        self.history = history
        self.versions = versions
        self.consulted: dict[str, None] = {}
        """The packages that the answers so far rest on, in the order in which they were needed."""

    def moved(self, versions: Mapping[str, str]) -> "ApiStack":
        return ApiStack(self.history, {**self.versions, **versions})

    def release_of(self, package: PackageApi) -> str:
        self.consulted[package.name] = None
        return self.versions.get(package.name) or package.versions[-1]

    def module(self, name: str) -> Sighted:
        if (package := self.history.providing(name)) is None:
            return _UNREAD
        version = self.release_of(package)
        return Sighted(package.surface(version).module(name), package, version)

    def imported(self, dotted: str) -> Sighted:
        """As `from a.b import c` finds it."""
        module, _, leaf = dotted.rpartition(".")
        owner = self.module(module or leaf)
        return owner._replace(found=owner.surface.inside(owner.found, leaf)) if module and owner.package else owner

    def find(self, dotted: str, crossed: int = 0) -> Sighted:
        """A name that a package only passes on is followed to where it is defined."""
        if crossed > _MAX_CROSSINGS or (package := self.history.providing(dotted)) is None:
            return _UNREAD
        version = self.release_of(package)
        here = Sighted(package.surface(version).find(dotted), package, version)
        if here.found.kind == "alias" and here.found.foreign:
            there = self.find(here.found.foreign[0], crossed + 1)
            return there if there.found.presence is Presence.PRESENT else here
        return self._or_inherited(here, dotted.rpartition(".")[2], crossed)

    def member(self, bases: Sequence[str], leaf: str, crossed: int = 0) -> Sighted:
        """In the first of the classes that has it. Otherwise, the least certain of their answers."""
        answers = []
        for base in bases:
            answers.append(self._in_class(base, leaf, crossed))
            if answers[-1].found.presence is Presence.PRESENT:
                return answers[-1]
        return min(answers, key=_certainty)

    def ancestors(self, of: Sighted, crossed: int = 0) -> Iterator[Ancestor | None]:
        """A class and then its bases, in any package. None is one that was not read."""
        if of.found.key is None or of.found.kind != "class":
            yield None
            return
        lineage = of.surface.lineage(of.found.key)
        yield from (Ancestor(key, fact, of.surface) for key, fact in lineage.classes)
        for base in lineage.unread_bases:
            yield from self.ancestors(self.find(base, crossed + 1), crossed + 1)

    def signature(self, of: Sighted, crossed: int = 0) -> Signature | None:
        """Of a function, or of a class's `__init__`. None if reading cannot tell."""
        if of.found.key is None:
            return None
        signature = of.surface.signature(of.found)
        if signature is not None:
            return self.generated_init(of) if signature.foreign_bases else signature
        lineage = of.surface.lineage(of.found.key) if of.found.kind == "class" else None
        if lineage is None or len(lineage.foreign) != 1 or any(_has_init(of.surface, *own) for own in lineage.classes):
            return None
        return self.signature(self.find(lineage.foreign[0], crossed + 1), crossed + 1)

    def generated_init(self, of: Sighted) -> Signature | None:
        """What `dataclass` makes of the fields of a class and its bases. None if they have none, or may have more."""
        ancestors = list(self.ancestors(of))
        facts = [ancestor.fact for ancestor in reversed(ancestors) if ancestor]
        fields = [fact.parameters for fact in facts if fact.parameters is not None]
        if not fields or None in ancestors or any("remakes" in fact.flags for fact in facts):
            return None
        old = tuple(keyword for fact in facts for keyword in fact.old_keywords)
        return Signature(dataclass_parameters(fields), old_keywords=old)

    def _in_class(self, base: str, leaf: str, crossed: int) -> Sighted:
        owner = self.find(base, crossed)
        if owner.package is None:
            return Sighted(Found(Presence.UNDECLARED, why=f"it inherits from {base}, which was not read"))
        here = owner._replace(found=owner.surface.inside(owner.found, leaf))
        return self._or_inherited(here, leaf, crossed) if owner.found.kind != "module" else _UNREAD

    def _or_inherited(self, here: Sighted, leaf: str, crossed: int) -> Sighted:
        if here.found.key or not here.found.foreign:
            return here
        there = self.member(here.found.foreign, leaf, crossed + 1)
        if there.found.presence is Presence.PRESENT:
            return there
        # A base that is gone is a fault of the package, which says nothing of this member.
        there = _UNREAD if there.found == ABSENT._replace(ownerless=True) else there
        return here._replace(found=min(here, there, key=_certainty).found)


def _certainty(sighted: Sighted) -> tuple[int, bool, bool]:
    found = sighted.found
    return _BY_CERTAINTY.index(found.presence), not found.ownerless, "sets" in found.flags


def _has_init(surface: Surface, key: Key, fact: Fact) -> bool:
    return fact.parameters is not None or "remakes" in fact.flags or surface.at(key.inner("__init__")) is not None
