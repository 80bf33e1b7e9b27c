"""What one release says about one name. Facts are stored as they were read, and followed only when a question comes."""

import json
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

COMMANDS = "!command"
MODEL_TYPES = "!model-type"
EXTRAS = "!extra"
REQUIREMENTS = "!requirement"
IMPORTS = "!import "
"""Followed by the importing module, a space, and the module that it imports from."""
MESSAGE_MARK = "~"
"""Starts the leaf of a message's key."""


class Key(NamedTuple):
    leaf: str
    """The last part of the name, by which facts are stored and found."""
    owner: str
    """`a.b/` for a submodule of a.b, `a.b` for a name in it, and `a.b:C` for a member of its class C."""

    @classmethod
    def of_module(cls, module: str) -> Self:
        parent, _, leaf = module.rpartition(".")
        return cls(leaf, f"{parent}/")

    @property
    def is_name(self) -> bool:
        return not (self.owner.startswith("!") or self.leaf.startswith(MESSAGE_MARK))

    @property
    def is_module(self) -> bool:
        return self.owner.endswith("/")

    @property
    def is_member(self) -> bool:
        return self.is_name and ":" in self.owner

    @property
    def module(self) -> str:
        """The module that it is, or that it is in."""
        return self.dotted if self.is_module else self.owner.partition(":")[0]

    @property
    def dotted(self) -> str:
        return f"{self.owner.rstrip('/').replace(':', '.')}.{self.leaf}".lstrip(".")

    @property
    def holder(self) -> "Key":
        """The class of a member, or the module of anything else."""
        module, _, classes = self.owner.rstrip("/").partition(":")
        outer, _, leaf = classes.rpartition(".")
        return Key(leaf, f"{module}:{outer}".rstrip(":")) if classes else Key.of_module(module)

    def inner(self, leaf: str) -> "Key":
        """A name in this module, or a member of this class."""
        if self.is_module:
            return Key(leaf, self.dotted)
        return Key(leaf, f"{self.owner}{'.' if ':' in self.owner else ':'}{self.leaf}")


PYTHON_RANGE = Key("python", "!python")

Kind = Literal["module", "class", "function", "property", "attribute", "value", "alias", "maybe", "import", "message"]
Dynamic = Literal["", "sets", "hook", "compiled", "unread"]


class OldKeyword(NamedTuple):
    """A keyword that is deprecated, but still accepted."""

    name: str
    until: str = ""
    """The release that is announced to drop it."""
    replacement: str = ""


class Fact(NamedTuple):
    kind: Kind
    """An attribute is set on instances or only annotated. A maybe is a name that the source hints at."""
    text: str = ""
    """An alias's target as `module:name`, where an empty module is its own and an empty name is its leaf.

    Also a requirement, a message's exception, and why a module could not be read.
    """
    parameters: str | None = None
    """As `Signature` reads them. A class has them if it is a dataclass. None if they are not known."""
    bases: tuple[str, ...] = ()
    """As the class's module spells them."""
    takes: tuple[str, ...] = ()
    """Keywords that a function or its decorator takes out of `**kwargs`."""
    old_keywords: tuple[OldKeyword, ...] = ()
    calls: tuple[str, ...] = ()
    """For a method, how its own class calls it: the calling method, a colon, and a `CallForm`."""
    loads: tuple[str, ...] = ()
    """For a module, the others of its package that importing it is sure to import, but for those above it."""
    deprecated: str | None = None
    """The release that is announced to remove it; empty if none is named."""
    dynamic: Dynamic = ""
    """Why a module or class may have names that reading does not show."""
    serves: tuple[str, ...] = ()
    """Patterns of names that its `__getattr__` may answer. Dotted ones are modules that a package registers."""
    flags: tuple[str, ...] = ()
    """`conditional`, `stub`, `static`, `remakes` (it may rewrite its subclasses), `private` and `rewraps`.

    A method may be `classmethod`, and an import is `late` in a function.
    """

    def encode(self) -> str:
        given = zip(self._fields[1:], self[1:], strict=True)
        stated = {name: value for name, value in given if value != self._field_defaults[name]}
        return self.kind + (json.dumps(stated, separators=(",", ":")) if stated else "")

    def flagged(self, flag: str) -> "Fact":
        return self if flag in self.flags else self._replace(flags=(*self.flags, flag))


@lru_cache(maxsize=50_000)
def decode_fact(encoded: str) -> Fact | None:
    """None for the empty text, which says that the name is gone."""
    if not encoded:
        return None
    kind, brace, rest = encoded.partition("{")
    stated: dict[str, Any] = json.loads(brace + rest) if brace else {}
    fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in stated.items()}
    fields["old_keywords"] = tuple(OldKeyword(*old) for old in stated.get("old_keywords", ()))
    return Fact(**fields, kind=kind)  # type: ignore[arg-type]


Facts = dict[Key, Fact]
