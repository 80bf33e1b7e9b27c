"""Small questions about syntax trees."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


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


def statements(body: Sequence[ast.stmt], place: Place = Place()) -> Iterator[tuple[ast.stmt, Place]]:  # noqa: B008
    """Those of one scope, at any depth. Expressions are not entered, which keeps reading fast."""
    for node in body:
        yield node, place
        if isinstance(node, ast.If):
            yield from _branches(node, place)
        elif isinstance(node, ast.Try | ast.TryStar):
            guards = any(_catches_imports(handler) or _optional(handler) for handler in node.handlers)
            inner = place._replace(protected=place.protected or guards)
            yield from statements([*node.body, *node.orelse], inner)
            for handler in node.handlers:
                yield from statements(handler.body, place._replace(fallback=True, handling=True))
            yield from statements(node.finalbody, place)
        elif isinstance(node, ast.With | ast.AsyncWith):
            suppressed = any(called_name(item.context_expr) == "suppress" for item in node.items)
            yield from statements(node.body, place._replace(protected=place.protected or suppressed))
        elif isinstance(node, ast.For | ast.AsyncFor | ast.While):
            yield from statements([*node.body, *node.orelse], place)
        elif isinstance(node, ast.Match):
            for case in node.cases:
                test = ast.Compare(node.subject, [ast.Eq()], [getattr(case.pattern, "value", node.subject)])
                yield from statements(case.body, place._replace(tests=(*place.tests, test)))


def _branches(node: ast.If, place: Place) -> Iterator[tuple[ast.stmt, Place]]:
    test = node.test
    if isinstance(test, ast.Compare) and dotted(test.left) == "__name__" and strings_in(test) == ["__main__"]:
        return
    typed, untyped = node.body, node.orelse
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, typed, untyped = test.operand, untyped, typed
    if dotted(test).endswith("TYPE_CHECKING"):
        yield from statements(typed, place._replace(typing_only=True))
        yield from statements(untyped, place)
    else:
        yield from statements(node.body, place._replace(tests=(*place.tests, node.test)))
        otherwise = ast.UnaryOp(ast.Not(), node.test)
        yield from statements(node.orelse, place._replace(tests=(*place.tests, otherwise), fallback=True))


def _catches_imports(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return handler.type is None or any(dotted(name) in _IMPORT_ERRORS for name in caught)


def _optional(handler: ast.ExceptHandler) -> bool:
    return dotted(handler.type).endswith("NotAvailable")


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
    pending = list(node.targets) if isinstance(node, ast.Assign) else []
    if isinstance(node, ast.AnnAssign | ast.AugAssign):
        pending.append(node.target)
    found = []
    while pending:
        target = pending.pop()
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        else:
            found.append(target.value if isinstance(target, ast.Starred) else target)
    return found


def keyword_value(call: ast.AST | None, name: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg == name), None) if isinstance(call, ast.Call) else None


def is_constant(node: ast.AST | None, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def mentions(text: str, name: str) -> bool:
    return re.search(rf"\b{re.escape(name)}\b", text) is not None
