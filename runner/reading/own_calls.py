"""How a class calls its own methods, which is what an override has to accept."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from repro.registry.api.signatures import CallForm
from repro.registry.api.syntax import Function, Place, called_name, dotted, statements

_OWN_CALL = re.compile(r"self\.(\w+)\(")


def calls_within(methods: Mapping[str, Function], lines: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """By method, each way in which it is called, encoded."""
    forms: defaultdict[str, set[str]] = defaultdict(set)

    def calls_one(node: ast.stmt) -> bool:
        """Searching the text first is many times faster than walking every expression."""
        return not methods.keys().isdisjoint(_OWN_CALL.findall("".join(lines[node.lineno - 1 : node.end_lineno])))

    for method in filter(calls_one, methods.values()):
        for statement, place in statements(method.body):
            for node in ast.walk(statement) if calls_one(statement) and not _is_adapted(place) else ():
                if isinstance(node, ast.Call) and dotted(node.func) == f"self.{called_name(node)}":
                    forms[called_name(node)].add(f"{method.name}:{CallForm.of(node).encode()}")
    return {name: tuple(sorted(found)) for name, found in forms.items() if name in methods}


def _is_adapted(place: Place) -> bool:
    """Whether the caller may first have found out what the method takes."""
    tests = " ".join(map(ast.unparse, place.tests))
    return place.protected or place.handling or re.search(r"signature|accepts|parameters|hasattr", tests) is not None
