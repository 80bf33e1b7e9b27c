"""Where each name of a project is bound, and under which conditions each line runs."""

import ast
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from repro.registry.api.syntax import Function
from repro.registry.code.sources import CodeCell


@dataclass(frozen=True, eq=False)
class Guard:
    """One condition around a line, inside those of `outer`."""

    outer: "Guard | None"
    scope: "CodeScope"
    test: ast.expr | None = None
    catches: tuple[str, ...] = ()
    """The exceptions that a `try` around it catches."""
    attempt: ast.AST | None = None
    """What that `try` tries."""
    gives_up: bool = False
    """Whether each of its handlers ends by raising or exiting."""
    left_by: Literal["", "return", "raise"] = ""
    """Set if the line only follows a test, which otherwise leaves the block in that way."""
    definition: str = ""
    """Set if the line is in the function or class of that name, and so runs only where that is used."""


class ImportedName(NamedTuple):
    module: str
    level: int = 0
    name: str = ""


class Declared(NamedTuple):
    annotation: ast.expr


class PartOf(NamedTuple):
    """One of the values that are unpacked from it."""

    whole: ast.expr


class OwnInstance(NamedTuple):
    """The first parameter of a method."""

    of: "CodeScope"


@dataclass(frozen=True, eq=False)
class Binding:
    source: "ast.expr | ImportedName | Declared | PartOf | OwnInstance | CodeScope | None"
    """A scope stands for its function or class. None is anything that is not followed."""
    scope: "CodeScope"
    """In which the source is evaluated."""
    order: int
    guard: Guard | None
    in_loop: bool = False


@dataclass(eq=False)
class CodeScope:
    path: Path
    node: Function | ast.ClassDef | ast.expr | None = None
    """None for a module."""
    parent: "CodeScope | None" = None
    guard: Guard | None = None
    """That of its outermost statements."""
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    stars: list[Binding] = field(default_factory=list)
    attributes: dict[str, list[Binding]] = field(default_factory=dict)
    """For a class, what its methods set on instances."""
    returns: list[Binding] = field(default_factory=list)
    passes_on: bool = False
    """For a method, whether it calls the one that it replaces."""

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    def enclosing_class(self) -> "CodeScope | None":
        return self if self.is_class else self.parent and self.parent.enclosing_class()

    def lookup(self, name: str, order: int) -> list[Binding]:
        """The bindings that may hold at that point."""
        if own := self.bindings.get(name):
            earlier = [binding for binding in own if binding.order < order]
            # What is bound on every path hides all before it.
            certain = [place for place, binding in enumerate(earlier) if _is_plain(binding, self)]
            reaching = [*earlier[max(certain, default=0) :], *(b for b in own if b.order >= order and b.in_loop)]
            if reaching or not self.is_class:
                return reaching
        outer = self.parent
        while outer and (outer.is_class or name not in outer.bindings):
            outer = outer.parent
        return outer.bindings[name] if outer else []

    def module(self) -> "CodeScope":
        return self.parent.module() if self.parent else self


def _is_plain(binding: Binding, scope: CodeScope) -> bool:
    guard = binding.guard
    while guard is not scope.guard and guard and guard.left_by:
        guard = guard.outer
    return guard is scope.guard and binding.scope is scope and not binding.in_loop


class Reference(NamedTuple):
    """A place that reads a name, an attribute or a module."""

    source: ast.expr | ImportedName
    scope: CodeScope
    guard: Guard | None


class Mention(NamedTuple):
    """A piece of syntax that may ask something of another package."""

    node: ast.AST
    cell: CodeCell
    scope: CodeScope
    order: int
    guard: Guard | None
