"""From the pieces of a document to one script."""

import ast
import inspect
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import resources

from repro.registry.documents.document import Echo, Line, Piece
from repro.registry.documents.magics import FAILED_COMMANDS, literal
from repro.registry.documents.syntax import parsed, used_names

HELPER = "_repro_shell"
_FUTURE = re.compile(r"(?m)^from __future__ import \(?([\w, ]+)\)?")
_CODING = re.compile(r"(?m)^[ \t]*#.*coding[:=].*")


@dataclass(frozen=True)
class Assembly:
    source: str
    standalone: str
    lines: dict[int, Line]
    needs_helper: bool


def helper_source() -> str:
    return (resources.files("repro.registry.documents") / "shell.py").read_text(encoding="utf-8")


def assemble(pieces: Sequence[tuple[Piece, str]]) -> Assembly:
    """Each piece comes with its text as Python."""
    # Any cell may have these, but a script only at its top.
    futures = [f"from __future__ import {names}" for _, python in pieces for names in _FUTURE.findall(python)]
    echoed = [_with_echoes(_CODING.sub("#", _FUTURE.sub("pass", python)), piece.echo) for piece, python in pieces]
    codes = [f"_run_awaiting({literal(code + ' ')})" if _awaits(code) else code for code in echoed]
    names = {name for code in (*echoed, *codes) for name in re.findall(r"(?<![\w.])\w+", code)}
    setup = ["from sys import displayhook as _echo"] if "_echo" in names else []
    setup += [f"{FAILED_COMMANDS} = []"] if FAILED_COMMANDS in names else []
    ending = [f"_raise_first({FAILED_COMMANDS})"] if FAILED_COMMANDS in names else []
    helpers = _helpers({*names, *(["_raise_first"] if ending else [])})

    imports = [f"from {HELPER} import {', '.join(helpers)}"] if helpers else []
    header = "; ".join([*futures, *imports, *setup])
    body, lines = _laid_out(header, [piece for piece, _ in pieces], codes)
    copied = [f"{code}\n\n" for code in ("from typing import Any", *helpers.values())] if helpers else []
    standalone = "\n".join([*futures, *copied, *setup, *(code.strip("\n") for code in codes), *ending, ""])
    return Assembly("\n".join([*body, *ending, ""]), standalone, lines, bool(helpers))


def _laid_out(header: str, pieces: Sequence[Piece], codes: Sequence[str]) -> tuple[list[str], dict[int, Line]]:
    """A text's lines keep their numbers, so that a traceback points into the document itself."""
    first = parsed(codes[0])
    shares_line = pieces[0].place.cell is None and first and first.body and not hasattr(first.body[0], "body")
    if header and pieces[0].place.line == 1 and (shares_line or re.match(r"\s*#|\n", codes[0])):
        body, codes = [], [f"{header}; {codes[0]}", *codes[1:]]
    else:
        body = [header] if header else []
    lines = {}
    for piece, code in zip(pieces, codes, strict=True):
        body += [f"# Cell {piece.place.cell}"] if piece.place.cell else [""] * (piece.place.line - 1 - len(body))
        for below, text in enumerate(piece.text.split("\n")):
            lines[len(body) + 1 + below] = Line(piece.place.below(below), text)
        body += code.split("\n")
    return body, lines


def _with_echoes(code: str, echo: Echo) -> str:
    tree = parsed(code)
    if tree is None:
        return code
    lines = [line.encode() for line in code.split("\n")]
    call = b"_show(" if echo is Echo.NOTEBOOK else b"_echo("
    for node in reversed(list(_shown(tree, echo))):
        last, end = (node.end_lineno or node.lineno) - 1, node.end_col_offset
        if echo is not Echo.PYTHON and lines[last][end:].lstrip().startswith(b";"):
            continue
        opening, closing = (b"(", b"))") if isinstance(node.value, ast.Tuple) else (b"", b")")
        lines[last] = lines[last][:end] + closing + lines[last][end:]
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = line[: node.col_offset] + call + opening + line[node.col_offset :]
    return b"\n".join(lines).decode()


def _shown(tree: ast.AST, echo: Echo) -> Iterator[ast.Expr]:
    children = list(ast.iter_child_nodes(tree))
    for node in children if echo is Echo.PYTHON else children[-1:]:
        if isinstance(node, ast.Expr):
            is_silent = isinstance(node.value, ast.Call) and (
                echo is Echo.SCRIPT or ast.unparse(node.value.func) == "print"
            )
            yield from [] if is_silent or isinstance(node.value, ast.Constant) else [node]
        elif echo is Echo.PYTHON and not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _shown(node, echo)


def _awaits(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = compile(code, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return bool(compiled.co_flags & inspect.CO_COROUTINE)


def _helpers(names: set[str]) -> dict[str, str]:
    """The source of those functions of shell.py that are named, and of those that they call."""
    source = helper_source()
    functions = {node.name: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    called = used_names(ast.Module([node for name, node in functions.items() if name in names], []))
    return {
        name: ast.get_source_segment(source, node) or "" for name, node in functions.items() if name in names | called
    }
