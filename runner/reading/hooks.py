"""Which names a `__getattr__` can answer."""

import ast
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from repro.registry.api.syntax import (
    Function,
    additions,
    assigned,
    called_name,
    dotted,
    names_in,
    statements,
    string,
)

Tables = Mapping[str, Sequence[ast.expr]]
"""By variable, what a module or class assigns or adds to it."""


class Served(NamedTuple):
    names: set[str]
    """Those that it answers for certain."""
    patterns: set[str]
    """Those that it may answer."""
    anything: bool


def served_by(hook: Function, tables: Tables, body_around: Sequence[ast.stmt] = ()) -> Served:
    """It can answer anything, unless each `return` depends on a comparison of the name with strings in the source."""
    arguments = [*hook.args.posonlyargs, *hook.args.args]
    if not arguments:
        return Served(set(), set(), True)
    reader = _Hook(arguments[-1].arg, tables, _loops_in(body_around))
    body = list(statements(hook.body))
    for node, _ in body:
        reader.note_assignment(node)
    names: set[str] = set()
    patterns: set[str] = set()
    anything = False
    # After `if name not in TABLE: raise`, the rest of the hook is about the table.
    survived = [_negated(node.test) for node in hook.body if isinstance(node, ast.If) and _raises(node.body)]
    for node, place in body:
        if isinstance(node, ast.Return) and not _is_pythons_own(node.value):
            answers = (reader.admitted(test) for test in (*reversed(place.tests), *survived))
            served = next(filter(None, answers), None) or (node.value and reader.looked_up(node.value))
            served = served or next(filter(None, map(reader.looked_up, _survived_lookups(hook, node))), None)
            if not served:
                anything, patterns = True, patterns | set(names_in(hook)) | _endings(hook, arguments[-1].arg)
                continue
            # A second condition may hold the answer back.
            (names if len([test for test in place.tests if not _is_negated(test)]) <= 1 else patterns).update(
                served.names
            )
            patterns |= served.patterns
    return Served(names, patterns - names, anything)


def _endings(hook: Function, parameter: str) -> set[str]:
    tests = (node for node in ast.walk(hook) if isinstance(node, ast.Call))
    return {f"*{ending}" for test in tests if dotted(test.func) == f"{parameter}.endswith" for ending in names_in(test)}


def _survived_lookups(hook: Function, answer: ast.Return) -> list[ast.stmt]:
    """What a `try` has done without an error, if the answer stands in its `else`."""
    attempts = (node for node in ast.walk(hook) if isinstance(node, ast.Try))
    return [step for node in attempts if any(answer in ast.walk(later) for later in node.orelse) for step in node.body]


def _raises(body: Sequence[ast.stmt]) -> bool:
    return isinstance(body[-1], ast.Raise)


def _is_negated(test: ast.expr) -> bool:
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)


def _negated(test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test)


def _is_pythons_own(value: ast.expr | None) -> bool:
    if not (isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute)):
        return False
    return called_name(value.func.value) in ("super", "object") and value.func.attr.startswith("__getattr")


class _Hook:
    def __init__(self, parameter: str, tables: Tables, loops: Tables) -> None:
        self._parameter = parameter
        self._tables = tables
        self._loops = loops
        self._derived: set[str] = set()
        """Variables that hold a part of the name."""
        self._found_in: dict[str, Served] = {}
        """Variables that hold what a table has under the name."""

    def note_assignment(self, node: ast.stmt) -> None:
        value = getattr(node, "value", None)
        if value is None:
            return
        for target in filter(None, map(dotted, assigned(node))):
            if served := self.looked_up(value):
                self._found_in[target] = served
            elif any(dotted(inner) in (self._parameter, *self._derived) for inner in ast.walk(value)):
                self._derived.add(target)

    def looked_up(self, value: ast.AST) -> Served | None:
        """For an expression that needs `TABLE[name]`."""
        for node in ast.walk(value):
            if isinstance(node, ast.Subscript) and dotted(node.slice) == self._parameter:
                return self._table(node.value, exact=True)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get":
                if len(node.args) == 1 and dotted(node.args[0]) == self._parameter:
                    return self._table(node.func.value, exact=True)
            elif dotted(node) in self._found_in:
                return self._found_in[dotted(node)]
        return None

    def admitted(self, test: ast.expr, holds: bool = True) -> Served | None:
        """The names for which the test can come out so; None if it does not narrow them."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self.admitted(test.operand, not holds)
        if isinstance(test, ast.BoolOp):
            parts = [served for value in test.values if (served := self.admitted(value, holds))]
            is_either = isinstance(test.op, ast.Or) == holds
            if not parts or (is_either and len(parts) < len(test.values)):
                return None
            names, patterns = (set().union(*(part[field] for part in parts)) for field in (0, 1))  # type: ignore[arg-type]
            return Served(names, patterns, False) if is_either else Served(set(), names | patterns, False)
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            subject, operator = dotted(test.left), type(test.ops[0])
            if operator in ((ast.Eq, ast.In) if holds else (ast.NotEq, ast.NotIn)):
                is_name = subject == self._parameter and subject not in self._derived
                return (
                    self._table(test.comparators[0], is_name) if subject in (self._parameter, *self._derived) else None
                )
            return self.looked_up(test.left) if operator is (ast.IsNot if holds else ast.Is) else None
        return self._found_in.get(dotted(test)) if holds else None

    def _table(self, node: ast.expr, exact: bool) -> Served | None:
        """`exact` is false where only a part of the name is compared."""
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "keys":
            node = node.func.value
        values = self._tables.get(called_name(node), ()) if dotted(node) else [node]
        names: set[str] = set()
        hints: set[str] = set()
        for value in values:
            if (listed := _listed(value)) is not None:
                names |= listed
            elif hinted := self._hinted(value):
                hints |= hinted
            else:
                return None
        if not values:
            return None
        if not exact:
            return Served(set(), {pattern for name in names | hints for pattern in (f"{name}*", f"*{name}")}, False)
        return Served(names, hints, False)

    def _hinted(self, value: ast.expr) -> set[str]:
        """For a table that is built from strings in the source, by a comprehension or a loop."""
        loops = [node.iter for node in ast.walk(value) if isinstance(node, ast.comprehension)]
        sources = loops or self._loops.get(dotted(value), [])
        return {name for source in sources for name in names_in(self._assigned_before(source))}

    def _assigned_before(self, source: ast.expr) -> ast.expr:
        """With what its variable was given until there. The variable may be used again later, for another table."""
        variable = dotted(source.func if isinstance(source, ast.Call) else source).partition(".")[0]
        earlier = [value for value in self._tables.get(variable, ()) if value.lineno < source.lineno]
        lists = [place for place, value in enumerate(earlier) if isinstance(value, ast.List)]
        return ast.Tuple([source, *earlier[max(lists, default=0) :]])


def _listed(value: ast.expr) -> set[str] | None:
    """The strings of a literal. None for anything else."""
    if (
        isinstance(value, ast.Call)
        and called_name(value) in ("set", "frozenset", "dict", "tuple")
        and not value.keywords
    ):
        return _listed(value.args[0]) if value.args else set()
    items = value.keys if isinstance(value, ast.Dict) else getattr(value, "elts", [value])
    strings = [string(item) for item in items]
    return None if None in strings else {text for text in strings if text}


def _loops_in(body: Sequence[ast.stmt]) -> Tables:
    """By variable, what the loops outside any definition run over."""
    loops: dict[str, list[ast.expr]] = {}
    for statement in body:
        for node in () if isinstance(statement, Function | ast.ClassDef) else ast.walk(statement):
            if isinstance(node, ast.For) and dotted(node.target):
                loops.setdefault(dotted(node.target), []).append(node.iter)
    return loops


def tables_in(body: Sequence[ast.stmt]) -> dict[str, list[ast.expr]]:
    tables: dict[str, list[ast.expr]] = {}
    for node, _ in statements(body):
        for target, value in additions(node):
            if isinstance(target, ast.Subscript) and not isinstance(node, ast.Expr):
                tables.setdefault(dotted(target.value), []).append(target.slice)
            else:
                tables.setdefault(dotted(target), []).append(value)
    tables.pop("", None)
    return tables
