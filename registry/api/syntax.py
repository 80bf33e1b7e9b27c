"""Small questions about syntax trees."""

import ast
import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
_IMPORT_ERRORS = re.compile(r"ImportError|ModuleNotFoundError|(Base)?Exception|\w+NotAvailable")


class Place(NamedTuple):
    """The conditions under which a statement runs."""

    tests: tuple[ast.expr, ...] = ()
    """Of the `if` statements around it, whichever branch it is in."""
    fallback: bool = False
    """In an `else` or an `except`."""
    handling: bool = False
    protected: bool = False
    """In a `try` that would survive a failed import, or in another part of that statement."""
    typing_only: bool = False

    @property
    def conditional(self) -> bool:
        return bool(self.tests) or self.protected or self.handling


Statements = list[tuple[ast.stmt, Place]]
_ALWAYS = Place()
_COMPOUND = {ast.If, ast.Try, ast.TryStar, ast.With, ast.AsyncWith, ast.For, ast.AsyncFor, ast.While, ast.Match}


@contextmanager
def without_collecting() -> Iterator[None]:
    """Syntax trees hold no cycles, and looking for some would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def statements(body: Sequence[ast.stmt], place: Place = _ALWAYS) -> Statements:
    """The simple statements and definitions of one scope. Expressions are not entered, which keeps reading fast."""
    found: Statements = []
    for node in body:
        if type(node) in _COMPOUND:
            for block, inner in _blocks(node, place):
                found += statements(block, inner)
        else:
            found.append((node, place))
    return found


def _blocks(node: ast.stmt, place: Place) -> Iterator[tuple[Sequence[ast.stmt], Place]]:
    if isinstance(node, ast.If):
        yield from _branches(node, place)
    elif isinstance(node, ast.For | ast.AsyncFor | ast.While):
        yield [*node.body, *node.orelse], place
    elif isinstance(node, ast.With | ast.AsyncWith):
        suppressed = any(called_name(item.context_expr) == "suppress" for item in node.items)
        yield node.body, place._replace(protected=place.protected or suppressed)
    elif isinstance(node, ast.Try | ast.TryStar):
        guards = any(map(_catches_imports, node.handlers))
        yield [*node.body, *node.orelse], place._replace(protected=place.protected or guards)
        yield from ((handler.body, place._replace(fallback=True, handling=True)) for handler in node.handlers)
        yield node.finalbody, place
    elif isinstance(node, ast.Match):
        for case in node.cases:
            test = ast.Compare(node.subject, [ast.Eq()], [getattr(case.pattern, "value", node.subject)])
            yield case.body, place._replace(tests=(*place.tests, test))


def typing_branches(node: ast.If) -> tuple[Sequence[ast.stmt], Sequence[ast.stmt]] | None:
    """For a test of `TYPE_CHECKING`, the branch that only type checkers see, and the one that runs."""
    test, typed, untyped = node.test, node.body, node.orelse
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, typed, untyped = test.operand, untyped, typed
    return (typed, untyped) if dotted(test).endswith("TYPE_CHECKING") else None


def _branches(node: ast.If, place: Place) -> Iterator[tuple[Sequence[ast.stmt], Place]]:
    if branches := typing_branches(node):
        yield branches[0], place._replace(typing_only=True)
        yield branches[1], place
        return
    test = node.test.operand if isinstance(node.test, ast.UnaryOp) else node.test
    if not (isinstance(test, ast.Compare) and string(test.comparators[0]) == "__main__"):
        yield node.body, Place((*place.tests, node.test), *place[1:])
    if node.orelse:
        yield node.orelse, Place((*place.tests, ast.UnaryOp(ast.Not(), node.test)), True, *place[2:])


def _catches_imports(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return handler.type is None or any(_IMPORT_ERRORS.fullmatch(called_name(name)) for name in caught)


def dotted(node: ast.AST | None) -> str:
    """`a.b.c` for that expression, and the empty text for any other kind."""
    if isinstance(node, ast.Attribute):
        return f"{owner}.{node.attr}" if (owner := dotted(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""


def called_name(node: ast.AST | None) -> str:
    """The last part of the name that is called, or used as a decorator."""
    function = node.func if isinstance(node, ast.Call) else node
    return function.attr if isinstance(function, ast.Attribute) else dotted(function)


def string(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def strings_in(node: ast.AST) -> list[str]:
    return [text for inner in ast.walk(node) if (text := string(inner)) is not None]


def names_in(node: ast.AST) -> list[str]:
    """The strings in it that could be names."""
    return [text for text in strings_in(node) if text.isidentifier()]


def assigned(node: ast.stmt) -> list[ast.expr]:
    """The targets of an assignment, with tuples taken apart."""
    if not isinstance(node, ast.Assign):
        return [node.target] if isinstance(node, (ast.AnnAssign, ast.AugAssign)) else []
    pending = list(node.targets)
    found = []
    while pending:
        target = pending.pop()
        if isinstance(target, (ast.Tuple, ast.List)):
            pending += target.elts
        else:
            found.append(target.value if isinstance(target, ast.Starred) else target)
    return found


def additions(node: ast.stmt) -> list[tuple[ast.expr, ast.expr]]:
    """Each target with what the statement assigns to it, or adds to it with a method such as `append`."""
    value = getattr(node, "value", None)
    if isinstance(node, ast.Expr) and isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        adds = value.func.attr in ("update", "extend", "append", "add")
        return [(value.func.value, argument) for argument in value.args if adds]
    return [(target, value) for target in assigned(node) if value]


def keyword_value(call: ast.AST | None, name: str) -> ast.expr | None:
    return (
        next((given.value for given in call.keywords if given.arg == name), None)
        if isinstance(call, ast.Call)
        else None
    )


def is_constant(node: ast.AST | None, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def mentions(text: str, name: str) -> bool:
    return re.search(rf"\b{re.escape(name)}\b", text) is not None
