"""Following an expression through aliases, re-exports, base classes and simple flows of values."""

import ast
import builtins
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from repro.registry.api.syntax import called_name, dotted, string
from repro.registry.code.modules import OwnModules
from repro.registry.code.scopes import Binding, CodeScope, Declared, ImportedName, OwnInstance, PartOf
from repro.registry.code.values import (
    FACTORIES,
    RETURN_THEIR_OBJECT,
    Inherited,
    Instance,
    Meaning,
    Named,
    OwnModule,
    made_by_factory,
)

_END = 2**62
_MAX_DEPTH = 60
_ADD_NOTHING = {"abc.ABC", "typing.Generic", "typing.Protocol", "builtins.object"}

Lineage = Sequence[CodeScope | Named | None]
"""A class and its bases, in the order in which Python searches them. None is one that cannot be followed."""


class ExpressionResolver:
    def __init__(self, modules: OwnModules) -> None:
        self._modules = modules
        self._of_bindings: dict[Binding, Meaning | None] = {}
        self._of_nodes: dict[ast.AST, Meaning | None] = {}
        self._lineages: dict[CodeScope, Lineage] = {}
        self._depth = 0

    def meaning(self, node: ast.AST | None, scope: CodeScope, order: int = _END) -> Meaning | None:
        if not isinstance(node, ast.Name | ast.Attribute | ast.Call) or self._depth > _MAX_DEPTH:
            return None
        if node not in self._of_nodes:
            self._depth += 1
            if isinstance(node, ast.Name):
                found = (
                    self._agreed(bindings)
                    if (bindings := self.bindings(node, scope, order))
                    else self.starred(node, scope)
                )
            elif isinstance(node, ast.Attribute):
                found = self._attribute(node, scope, order)
            else:
                found = self._result(node, scope, order)
            self._depth -= 1
            self._of_nodes[node] = found
        return self._of_nodes[node]

    def bindings(self, node: ast.AST, scope: CodeScope, order: int = _END) -> list[Binding]:
        """Those in the project that a name or an attribute may stand for."""
        if isinstance(node, ast.Name):
            return scope.lookup(node.id, order) or self._in_own_stars(scope.module(), node.id, ())
        owner = self.meaning(node.value, scope, order) if isinstance(node, ast.Attribute) else None
        return self._own_members(owner, getattr(node, "attr", ""))

    def starred(self, node: ast.Name, scope: CodeScope) -> Named | None:
        """What a name that nothing binds must be, if one star import of another package is all that could."""
        stars = [star for star in scope.module().stars if isinstance(self._of_binding(star), Named)]
        if len(stars) != 1 or node.id in vars(builtins) or self.bindings(node, scope):
            return None
        module = self._of_binding(stars[0])
        return (
            Named(f"{module.dotted}.{node.id}", len(scope.module().stars) == 1) if isinstance(module, Named) else None
        )

    def imported(self, source: ImportedName, importer: Path) -> Meaning | None:
        if (own := self._modules.find(source, importer)) is None:
            return Named(".".join(filter(None, [source.module, source.name])))
        return self._in_module(OwnModule(own), source.name) if source.name else OwnModule(own)

    def through_imports(self, binding: Binding) -> list[Binding]:
        """For an import from the project itself, what the name is bound to there."""
        source = binding.source
        own = self._modules.find(source, binding.scope.path) if isinstance(source, ImportedName) else None
        return self._own_members(OwnModule(own), source.name) if own and isinstance(source, ImportedName) else []

    def lineage(self, own: CodeScope) -> Lineage:
        if own not in self._lineages:
            self._lineages[own] = [own, None]  # Meanwhile, for a class that seems to inherit from itself.
            found: list[CodeScope | Named | None] = [own]
            for node in getattr(own.node, "bases", ()):
                node = node.value if isinstance(node, ast.Subscript) else node
                base = self.meaning(node, own.parent or own) or (
                    dotted(node) in vars(builtins) and Named(f"builtins.{dotted(node)}")
                )
                if isinstance(base, CodeScope) and base.is_class:
                    found += self.lineage(base)
                elif not isinstance(base, Named) or base.dotted not in _ADD_NOTHING:
                    found.append(base if isinstance(base, Named) else None)
            # A base that several others share comes after all of them.
            self._lineages[own] = list(dict.fromkeys(reversed(found)))[::-1]
        return self._lineages[own]

    def inherited(self, lineage: Lineage, leaf: str, exact: bool = True) -> Inherited | None:
        """None if the project's own classes, or one that cannot be followed, may have that member."""
        bases = [base for base in lineage if isinstance(base, Named)]
        own = [base for base in lineage if isinstance(base, CodeScope)]
        if not bases or None in lineage or any(leaf in base.bindings or leaf in base.attributes for base in own):
            return None
        is_dynamic = any("__getattr__" in base.bindings or "*" in base.attributes for base in own)
        is_firm = all(base.firm for base in bases) and not is_dynamic
        return Inherited(tuple(base.dotted for base in bases), leaf, exact, is_firm)

    def _agreed(self, bindings: Iterable[Binding]) -> Meaning | None:
        """`None` is assigned so often, before the real value or in its place, that it does not count."""
        bindings = list(bindings)
        real = [binding for binding in bindings if not _is_none(binding.source)]
        meanings = set(map(self._of_binding, real))
        found = meanings.pop() if len(meanings) == 1 else None
        has_fallback = len(real) < len(bindings) and isinstance(found, Named)
        return replace(found, firm=False) if has_fallback and isinstance(found, Named) else found

    def _of_binding(self, binding: Binding) -> Meaning | None:
        if binding not in self._of_bindings:
            self._of_bindings[binding] = None  # Meanwhile, for one that depends on itself.
            self._of_bindings[binding] = self._of_source(binding)
        return self._of_bindings[binding]

    def _of_source(self, binding: Binding) -> Meaning | None:
        match source := binding.source:
            case ImportedName():
                return self.imported(source, binding.scope.path)
            case OwnInstance(of):
                return Instance(of)
            case Declared(annotation):
                named = self.meaning(_annotated_class(annotation), binding.scope.parent or binding.scope)
                guessed = made_by_factory(named) if isinstance(named, Named) else None
                annotated = guessed.of if guessed else _own_class(named)
                return Instance(annotated, exact=False, firm=False) if annotated else None
            case CodeScope():
                return source
            case PartOf():
                return None
        return self.meaning(source, binding.scope, binding.order)

    def _own_members(self, owner: Meaning | None, leaf: str) -> list[Binding]:
        if isinstance(owner, OwnModule):
            scope = self._modules.scope(owner.path)
            return scope.lookup(leaf, _END) or self._in_own_stars(scope, leaf, ()) if scope else []
        own = _own_class(owner.of if isinstance(owner, Instance) else owner)
        classes = [base for base in self.lineage(own) if isinstance(base, CodeScope)] if own else []
        declared = next((base.bindings[leaf] for base in classes if leaf in base.bindings), [])
        return [*declared, *(binding for base in classes for binding in base.attributes.get(leaf, ()))]

    def _in_own_stars(self, module: CodeScope, name: str, seen: tuple[CodeScope, ...]) -> list[Binding]:
        for star in reversed(module.stars) if module not in seen and len(seen) < 8 else ():
            found = self._of_binding(star)
            other = self._modules.scope(found.path) if isinstance(found, OwnModule) else None
            if other and (bindings := other.lookup(name, _END) or self._in_own_stars(other, name, (*seen, module))):
                return bindings
        return []

    def _in_module(self, module: OwnModule, leaf: str) -> Meaning | None:
        submodule = OwnModule(module.path / leaf) if self._modules.exists(module.path / leaf) else None
        return self._agreed(self._own_members(module, leaf)) or submodule

    def _attribute(self, node: ast.Attribute, scope: CodeScope, order: int) -> Meaning | None:
        if isinstance(node.value, ast.Call) and dotted(node.value.func) == "super":
            named = self.meaning(node.value.args[0], scope, order) if node.value.args else scope.enclosing_class()
            return self.inherited(self.lineage(subclass)[1:], node.attr) if (subclass := _own_class(named)) else None
        match owner := self.meaning(node.value, scope, order):
            case Named(name, firm):
                return Named(f"{name}.{node.attr}", firm)
            case OwnModule():
                return self._in_module(owner, node.attr)
            case Instance(Named(name, firm), exact):
                return Inherited((name,), node.attr, exact, firm and owner.firm)
            case Instance(CodeScope() as own, exact, firm):
                if found := self.inherited(self.lineage(own), node.attr, exact):
                    return replace(found, firm=found.firm and firm)
            case CodeScope(is_class=True):
                if found := self.inherited(self.lineage(owner), node.attr):
                    return replace(found, on_instance=False)
        return self._agreed(self._own_members(owner, node.attr))

    def _result(self, call: ast.Call, scope: CodeScope, order: int) -> Meaning | None:
        if isinstance(call.func, ast.Attribute):
            owner = self.meaning(call.func.value, scope, order)
            if isinstance(owner, Instance) and call.func.attr in RETURN_THEIR_OBJECT:
                return owner
            if FACTORIES.fullmatch(call.func.attr) and not self._own_members(owner, call.func.attr):
                if own := _own_class(owner):
                    return Instance(own)
                return made_by_factory(owner) if isinstance(owner, Named) else None
        match called := self.meaning(call.func, scope, order):
            case Named() if called_name(call)[:1].isupper():
                return Instance(called)
            case CodeScope(is_class=True) if "__new__" not in called.bindings:
                return Instance(called)
            case CodeScope(node=ast.FunctionDef(decorator_list=[])):
                return self._agreed(called.returns)
        return None


def _own_class(meaning: Meaning | None) -> CodeScope | None:
    return meaning if isinstance(meaning, CodeScope) and meaning.is_class else None


def _is_none(source: object) -> bool:
    return isinstance(source, ast.Constant) and source.value is None


def _annotated_class(annotation: ast.expr) -> ast.expr | None:
    """Through `Optional`, `| None` and quotes."""
    if (quoted := string(annotation)) is not None:
        names = quoted.split(".")
        found: ast.expr = ast.Name(names[0])
        for name in names[1:]:
            found = ast.Attribute(found, name)
        return found
    if isinstance(annotation, ast.Subscript) and called_name(annotation.value) == "Optional":
        return _annotated_class(annotation.slice)
    if isinstance(annotation, ast.BinOp) and _is_none(annotation.right):
        return _annotated_class(annotation.left)
    return annotation
