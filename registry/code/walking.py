"""One pass over a file, which notes its bindings and its mentions. What they mean is worked out later."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from repro.registry.api.syntax import Function, called_name, dotted, string, typing_branches
from repro.registry.code.scopes import (
    Binding,
    CodeScope,
    Declared,
    Guard,
    ImportedName,
    Mention,
    OwnInstance,
    PartOf,
    Reference,
)
from repro.registry.code.sources import CodeCell

_SURVIVING = {"suppress", "raises", "assertRaises", "assertRaisesRegex"}
_LEAVING_CALLS = {"skip", "skipTest", "xfail"}
_LONGEST_WORDS = 300


@dataclass
class Walked:
    """What was seen in all files."""

    modules: dict[Path, CodeScope] = field(default_factory=dict)
    mentions: list[Mention] = field(default_factory=list)
    classes: list[tuple[CodeScope, Mention]] = field(default_factory=list)
    references: defaultdict[str, list[Reference]] = field(default_factory=lambda: defaultdict(list))
    """By each name, attribute or imported module that is read anywhere, the places at which that runs."""
    given_attributes: set[str] = field(default_factory=set)
    """Those that the project sets or defines, on anything."""
    patches: list[tuple[Mention, str]] = field(default_factory=list)
    """The objects on which it sets an attribute, each with that attribute."""
    supplied_modules: set[str] = field(default_factory=set)
    """Those that it puts in `sys.modules` itself."""
    strings: set[str] = field(default_factory=set)

    def add(self, path: Path, cells: Iterable[CodeCell]) -> None:
        walker = _Walker(self, self.modules.setdefault(path, CodeScope(path)))
        for cell in cells:
            walker.walk(cell)


class _Walker:
    def __init__(self, walked: Walked, scope: CodeScope) -> None:
        self._walked = walked
        self._scope = scope
        self._guard: Guard | None = None
        self._order = 0
        self._in_loop = False
        self._runs = True
        self._outer_names: set[str] = set()
        self._evaluates_annotations = True
        visitors = (name for name in dir(self) if name.startswith("_on_"))
        self._visitors: dict[str, Callable[[Any], None]] = {name[4:]: getattr(self, name) for name in visitors}

    def walk(self, cell: CodeCell) -> None:
        self._cell = cell
        self._block(cell.tree.body)

    def _visit(self, node: ast.AST | None) -> None:
        if visitor := self._visitors.get(type(node).__name__.lower()):
            visitor(node)
        elif node:
            self._all(ast.iter_child_nodes(node))

    def _all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in nodes:
            self._visit(node)

    def _block(self, body: Sequence[ast.AST], **condition: Any) -> None:
        outer = self._guard
        self._guard = Guard(outer, self._scope, **condition) if condition else outer
        for node in body:
            self._visit(node)
            if isinstance(node, ast.If) and (way := _way_out(node.body) or _way_out(node.orelse)):
                self._guard = Guard(self._guard, self._scope, node.test, left_by=way)
            elif isinstance(node, ast.Assert):
                self._guard = Guard(self._guard, self._scope, node.test, left_by="raise")
            elif isinstance(node, ast.Try) and _way_out([*node.body, *node.orelse]) == "return":
                self._guard = Guard(self._guard, self._scope, catches=_caught(node), attempt=_attempt(node))
            elif isinstance(node, ast.Assign | ast.Expr) and _skips_the_rest(node):
                self._guard = Guard(self._guard, self._scope, node.value, left_by="return")
        self._guard = outer

    def _mention(self, node: ast.AST) -> Mention:
        return Mention(node, self._cell, self._scope, self._order + 1, self._guard)

    def _refer_to(self, name: str, source: ast.expr | ImportedName) -> None:
        places = self._walked.references[name]
        if self._runs:
            places.append(Reference(source, self._scope, self._guard))

    def _binding(self, source: Any) -> Binding:
        self._order += 1
        return Binding(source, self._scope, self._order, self._guard, self._in_loop)

    def _bind(self, name: str, source: Any = None) -> None:
        scope = self._scope
        while name in self._outer_names and scope.parent and (scope is self._scope or name not in scope.bindings):
            scope = scope.parent
        scope.bindings.setdefault(name, []).append(self._binding(source))
        if scope.is_class:
            self._walked.given_attributes.add(name)

    def _assign(self, target: ast.expr, source: Any) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, source)
        elif isinstance(target, ast.Attribute):
            self._visit(target.value)
            self._set_attribute(target.value, target.attr, source)
        elif isinstance(target, ast.Tuple | ast.List) and isinstance(source, ast.expr):
            values = source.elts if isinstance(source, ast.Tuple) else []
            for place, part in enumerate(target.elts):
                self._assign(part, values[place] if len(values) == len(target.elts) else PartOf(source))
        else:
            self._visit(target)
            if isinstance(target, ast.Subscript):
                self._set_item(target.value, target.slice)

    def _set_item(self, mapping: ast.expr, key: ast.expr) -> None:
        if dotted(mapping) == "sys.modules" and (module := string(key)):
            self._walked.supplied_modules.add(module)

    def _set_attribute(self, owner: ast.expr, name: str, source: Any) -> None:
        self._walked.given_attributes.add(name)
        if dotted(owner) == "self" and (holder := self._scope.enclosing_class()):
            holder.attributes.setdefault(name, []).append(self._binding(source))
        else:
            self._walked.patches.append((self._mention(owner), name))

    def _on_constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and len(node.value) <= _LONGEST_WORDS and "\n" not in node.value:
            self._walked.strings.add(node.value)

    def _on_name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._bind(node.id)
            return
        self._refer_to(node.id, node)
        if self._scope.module().stars:
            self._walked.mentions.append(self._mention(node))

    def _on_attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.ctx, ast.Load):
            self._visit(node.value)
            self._refer_to(node.attr, node)
            if node.attr == getattr(self._scope.node, "name", None) and dotted(node.value) != "self":
                self._scope.passes_on = True
            self._walked.mentions.append(self._mention(node))
        else:
            self._assign(node, None)

    def _on_call(self, node: ast.Call) -> None:
        self._all([node.func, *node.args, *(given.value for given in node.keywords)])
        self._walked.mentions.append(self._mention(node))
        self._walked.strings.update(given.arg for given in node.keywords if given.arg)
        if called_name(node) == "setattr" and len(node.args) == 3:
            self._set_attribute(node.args[0], string(node.args[1]) or "*", node.args[2])
        elif called_name(node) in ("register_buffer", "register_parameter", "add_module") and node.args:
            self._set_attribute(getattr(node.func, "value", node.func), string(node.args[0]) or "", None)
        elif isinstance(node.func, ast.Attribute) and node.func.attr == "setdefault" and node.args:
            self._set_item(node.func.value, node.args[0])

    def _on_assign(self, node: ast.Assign) -> None:
        self._visit(node.value)
        for target in node.targets:
            self._assign(target, node.value)

    def _on_annassign(self, node: ast.AnnAssign) -> None:
        self._visit(node.value)
        if not isinstance(self._scope.node, Function):
            self._annotations([node.annotation])
        if node.value or self._scope.is_class:
            self._assign(node.target, Declared(node.annotation) if self._scope.is_class else node.value)

    def _on_namedexpr(self, node: ast.NamedExpr) -> None:
        self._visit(node.value)
        self._assign(node.target, node.value)

    def _on_import(self, node: ast.Import) -> None:
        self._walked.mentions.append(self._mention(node))
        for alias in node.names:
            self._refer_to(alias.name.rpartition(".")[2], ImportedName(alias.name))
            top = alias.name.partition(".")[0]
            self._bind(alias.asname or top, ImportedName(alias.name if alias.asname else top))

    def _on_importfrom(self, node: ast.ImportFrom) -> None:
        self._walked.mentions.append(self._mention(node))
        module = node.module or ""
        self._refer_to(module.rpartition(".")[2], ImportedName(module, node.level))
        for alias in node.names:
            self._refer_to(alias.name, ImportedName(module, node.level))
            self._evaluates_annotations &= (module, alias.name) != ("__future__", "annotations")
            if alias.name == "*":
                self._scope.module().stars.append(self._binding(ImportedName(module, node.level)))
            else:
                self._bind(alias.asname or alias.name, ImportedName(module, node.level, alias.name))

    def _on_global(self, node: ast.Global) -> None:
        self._outer_names.update(node.names)

    _on_nonlocal = _on_global

    def _on_return(self, node: ast.Return) -> None:
        self._visit(node.value)
        self._scope.returns.append(self._binding(node.value))

    def _on_yield(self, node: ast.Yield) -> None:
        self._visit(node.value)
        self._scope.returns.append(self._binding(None))

    _on_yieldfrom = _on_yield

    def _on_if(self, node: ast.If) -> None:
        self._visit(node.test)
        if branches := typing_branches(node):
            was_running, self._runs = self._runs, False
            self._block(branches[0], test=node.test)
            self._runs = was_running
            self._block(branches[1])
        else:
            self._block(node.body, test=node.test)
            self._block(node.orelse, test=node.test)

    def _on_ifexp(self, node: ast.IfExp) -> None:
        self._visit(node.test)
        self._block([node.body, node.orelse], test=node.test)

    def _on_boolop(self, node: ast.BoolOp) -> None:
        self._visit(node.values[0])
        for place, value in enumerate(node.values[1:], 1):
            self._block([value], test=ast.Tuple(node.values[:place]))

    def _on_match(self, node: ast.Match) -> None:
        self._visit(node.subject)
        for case in node.cases:
            self._block([case.pattern, *filter(None, [case.guard]), *case.body], test=node.subject)

    def _on_matchas(self, node: ast.MatchAs) -> None:
        self._visit(node.pattern)
        self._bind(node.name or "_")

    def _on_for(self, node: ast.For | ast.While) -> None:
        was_in_loop, self._in_loop = self._in_loop, True
        head = [node.test] if isinstance(node, ast.While) else [node.iter, node.target]
        self._all(head)
        self._block([*node.body, *node.orelse], test=head[0] if isinstance(node, ast.While) else None)
        self._in_loop = was_in_loop

    _on_asyncfor = _on_while = _on_for

    def _on_try(self, node: ast.Try) -> None:
        caught, attempt = _caught(node), _attempt(node)
        gives_up = all(_way_out(handler.body) == "raise" for handler in node.handlers)
        self._block([*node.body, *node.orelse], catches=caught, attempt=attempt, gives_up=gives_up)
        for handler in node.handlers:
            if handler.name:
                self._bind(handler.name)
            self._block([*filter(None, [handler.type]), *handler.body], catches=caught, attempt=attempt)
        self._block(node.finalbody)

    _on_trystar = _on_try

    def _on_with(self, node: ast.With) -> None:
        self._all(node.items)
        calls = (item.context_expr for item in node.items if called_name(item.context_expr) in _SURVIVING)
        names = (
            name for call in calls for given in getattr(call, "args", ()) for name in getattr(given, "elts", [given])
        )
        caught = tuple(map(called_name, names))
        self._block(node.body, catches=caught, attempt=_attempt(node)) if caught else self._block(node.body)

    _on_asyncwith = _on_with

    def _on_listcomp(self, node: ast.ListComp | ast.DictComp) -> None:
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]

        def inside() -> None:
            for loop in node.generators:
                self._all([loop.iter, loop.target, *loop.ifs])
            self._block(results, test=ast.Tuple([test for loop in node.generators for test in loop.ifs]))

        self._within(node, inside)

    _on_setcomp = _on_generatorexp = _on_dictcomp = _on_listcomp

    def _on_lambda(self, node: ast.Lambda) -> None:
        def inside() -> None:
            for argument in _arguments(node.args):
                self._bind(argument.arg)
            self._visit(node.body)

        self._all([*node.args.defaults, *node.args.kw_defaults])
        self._within(node, inside)

    def _on_functiondef(self, node: Function) -> None:
        arguments, holder = _arguments(node.args), self._scope
        is_method = holder.is_class and not {"staticmethod", "classmethod"} & set(map(called_name, node.decorator_list))

        def inside() -> None:
            for argument in arguments:
                is_single = argument not in (node.args.vararg, node.args.kwarg)
                annotated = Declared(argument.annotation) if argument.annotation and is_single else None
                is_instance = is_method and is_single and argument is arguments[0] and node.name != "__new__"
                self._bind(argument.arg, OwnInstance(holder) if is_instance else annotated)
            self._block(node.body)

        self._all([*node.decorator_list, *node.args.defaults, *node.args.kw_defaults])
        self._annotations([node.returns, *(argument.annotation for argument in arguments)])
        self._bind(node.name, self._within(node, inside))

    _on_asyncfunctiondef = _on_functiondef

    def _on_classdef(self, node: ast.ClassDef) -> None:
        self._all([*node.decorator_list, *node.bases, *(given.value for given in node.keywords)])
        mention = self._mention(node)
        scope = self._within(node, lambda: self._block(node.body))
        self._walked.classes.append((scope, mention))
        self._bind(node.name, scope)

    def _annotations(self, nodes: Iterable[ast.expr | None]) -> None:
        self._all(nodes if self._evaluates_annotations else ())

    def _within(self, node: Function | ast.ClassDef | ast.expr, inside: Callable[[], None]) -> CodeScope:
        saved = self._scope, self._guard, self._in_loop, self._outer_names
        guard = self._guard
        if not isinstance(node, ast.expr):
            # A test may be skipped by a decorator.
            is_test = node.name.lower().startswith("test")
            skips = [item for item in node.decorator_list if is_test or "skip" in called_name(item).lower()]
            is_named = not self._scope.is_class or (node.name.startswith("_") and not node.name.endswith("__"))
            guard = Guard(
                guard, self._scope, ast.Tuple(skips) if skips else None, definition=node.name if is_named else ""
            )
        scope = CodeScope(self._scope.path, node, self._scope, guard)
        self._scope, self._guard, self._in_loop, self._outer_names = scope, guard, False, set()
        inside()
        self._scope, self._guard, self._in_loop, self._outer_names = saved
        return scope


def _arguments(given: ast.arguments) -> list[ast.arg]:
    return list(filter(None, [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]))


def _caught(node: ast.Try) -> tuple[str, ...]:
    types = (getattr(handler.type, "elts", [handler.type]) for handler in node.handlers)
    return tuple(called_name(name) or "Exception" for names in types for name in names)


def _attempt(node: ast.Try | ast.With) -> ast.AST:
    return ast.Module(node.body, [])


def _skips_the_rest(node: ast.Assign | ast.Expr) -> bool:
    return called_name(node.value) == "importorskip" or "pytestmark" in map(dotted, getattr(node, "targets", ()))


def _way_out(body: Sequence[ast.stmt]) -> Literal["", "return", "raise"]:
    last = body[-1] if body else None
    if isinstance(last, ast.Raise):
        return "return" if "Skip" in called_name(last.exc) else "raise"
    if isinstance(last, ast.Expr) and called_name(last.value) == "exit":
        return "raise"
    is_skip = isinstance(last, ast.Expr) and called_name(last.value) in _LEAVING_CALLS
    return "return" if is_skip or isinstance(last, ast.Return | ast.Continue | ast.Break) else ""
