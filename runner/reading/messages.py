"""The messages that a function raises."""

import ast
import re
from collections.abc import Iterator, Mapping

from repro.registry.api.facts import Fact
from repro.registry.api.fingerprints import fingerprint
from repro.registry.api.syntax import Place, called_name, string

_GAP = "\0"
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-#0-9.]*(?:\(\w+\))?[sdrf]")
_KEEP_THEIR_TEXT = {"format", "strip", "dedent", "fill"}
_MAX_STEPS = 30
_LONGEST = 4000


def raised_by(node: ast.stmt, place: Place, variables: Mapping[str, ast.expr]) -> Iterator[tuple[str, Fact]]:
    """The fingerprint and the fact, if the statement raises a message. It may be in one of the `variables`."""
    if isinstance(node, ast.Assert) and node.msg:
        exception, message = "AssertionError", node.msg
    elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call) and node.exc.args:
        exception, message = called_name(node.exc), node.exc.args[0]
    else:
        return
    if leaf := fingerprint(_template(message, variables, [_MAX_STEPS]).split(_GAP)):
        yield leaf, Fact("message", exception, flags=("rewraps",) if place.handling else ())


def _template(node: ast.expr, variables: Mapping[str, ast.expr], steps: list[int]) -> str:
    """The text, with a gap for each part that varies. `steps` counts down, since variables may refer to each other."""
    steps[0] -= 1
    if (text := string(node)) is not None:
        return _PLACEHOLDER.sub(_GAP, text[:_LONGEST])
    if isinstance(node, ast.JoinedStr):
        return "".join(string(part) or _GAP for part in node.values)[:_LONGEST]
    if steps[0] < 0:
        return _GAP
    if isinstance(node, ast.Name) and node.id in variables:
        return _template(variables[node.id], variables, steps)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mod):
        left = _template(node.left, variables, steps)
        return left + _template(node.right, variables, steps) if isinstance(node.op, ast.Add) else left
    if isinstance(node, ast.Call) and called_name(node) in _KEEP_THEIR_TEXT:
        is_method = isinstance(node.func, ast.Attribute) and called_name(node) in ("format", "strip")
        texts = [node.func.value] if is_method and isinstance(node.func, ast.Attribute) else node.args
        return _template(texts[0], variables, steps) if texts else _GAP
    return _GAP
