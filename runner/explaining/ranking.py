"""Which edits the script reached, and which of those most likely changed its outcome. Pure."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from repro.registry.model import Evidence
from repro.runner.explaining.edits import WHOLE_FILE, Edit, Side, other
from repro.runner.explaining.outline import Function, Statement

Lines = Mapping[str, Mapping[int, int]]
"""As in `Trace.lines`."""

_RAISED_THERE = 3.0
_IN_TRACEBACK = 1.5
_CHANGED_LINES_RAN = 3.0
_FUNCTION_RAN = 1.5
_RAN_LATE = 2.0
_NAMED_IN_ERROR = 4.0
_WORDS_OF_ERROR = 6.0
_WORDS_OF_SCRIPT = 3.0
_COMMON = {"self", "none", "true", "false", "from", "import", "return", "with", "that", "this", "else", "name", "have"}


@dataclass(frozen=True)
class Ranked:
    edit: Edit
    score: float
    reached: bool
    """False for a function that was neither called nor named."""
    reasons: tuple[str, ...]


def rank(
    edits: Sequence[Edit], ran: Mapping[Side, Lines], failing: Side, failure: Evidence, script: str
) -> list[Ranked]:
    changes = {edit: list(_changes_that_ran(edit, ran)) for edit in edits}
    words = {edit: _words(" ".join(code for code, _ in changes[edit])) for edit in edits}
    # A word that few edits touch says more than one that many do.
    counts = Counter(word for touched in words.values() for word in touched)
    weights = {word: math.log(1 + len(edits) / count) for word, count in counts.items()}
    error = " ".join(raised.message for raised in failure.exceptions) or failure.output[-500:]
    error_names, script_names = (set(re.findall(r"\w+", text)) for text in (error, script))
    error_words, script_words = _words(error), _words(script)
    end = 1 + max((max(lines.values()) for lines in ran[failing].values()), default=0)

    def share(edit: Edit, wanted: set[str]) -> float:
        """Of its words, so that a large change gains nothing by its size."""
        return math.sqrt(sum(weights[w] for w in words[edit] & wanted) / (sum(weights[w] for w in words[edit]) or 1))

    def ranked(edit: Edit) -> Ranked:
        called = any(line in ran[side].get(edit.file, ()) for side in ran for line in _function_bodies(edit, side))
        # What first ran just before the failure, or at that point of the passing run.
        nearness = max((max(0, 1 - abs(1 - moment / end)) ** 2 for _, moment in changes[edit]), default=0)
        depth = _depth_in_traceback(edit, failing, failure)
        name = _module_name(edit) if edit.place[-1] == WHOLE_FILE else edit.place[-1]
        signs = {
            "the error is raised there": _RAISED_THERE * (depth == 0),
            "it is in the traceback": _IN_TRACEBACK * bool(depth),
            "its changed lines ran": (_CHANGED_LINES_RAN + _RAN_LATE * nearness) * bool(called and changes[edit]),
            "the error names it": _NAMED_IN_ERROR * (name in error_names),
            "its change shares words with the error": _WORDS_OF_ERROR
            * share(edit, error_words)
            * (1 if called else 0.5),
            "its change shares words with the script": _WORDS_OF_SCRIPT * share(edit, script_words),
        }
        if None in edit.texts.values() and any(_function_bodies(edit, "old" if edit.texts["old"] else "new")):
            reached = called or name in error_names | script_names or edit.place[-1] == WHOLE_FILE
        else:
            reached = called or not edit.is_function or _default_or_decorator_changed(edit)
        score = sum(signs.values()) + _FUNCTION_RAN * called + bool(changes[edit]) if reached else 0
        return Ranked(edit, score, reached, tuple(reason for reason, worth in signs.items() if worth >= 1))

    return sorted(map(ranked, edits), key=lambda entry: (-entry.score, entry.edit.file, entry.edit.place))


def _nodes(statements: Sequence[Statement]) -> Iterator[ast.AST]:
    for statement in statements:
        yield from ast.walk(statement.node)


def _all_nodes(edit: Edit, side: Side) -> Iterator[ast.AST]:
    """With the methods of a class, unless those are edits of their own."""
    pending = list(edit.statements[side])
    while pending:
        statement = pending.pop()
        yield from _nodes([statement])
        pending += statement.body if None in edit.texts.values() else ()


def _function_bodies(edit: Edit, side: Side) -> Iterator[int]:
    for node in _all_nodes(edit, side):
        if isinstance(node, Function) and node.body:
            # A body on the line of its `def` cannot be told from the definition, and counts as called.
            yield from range(node.body[0].lineno, (node.end_lineno or 0) + 1)


def _own_code(node: ast.stmt) -> str:
    """Of a compound statement only the head, and no annotation of a function: those rarely change what happens."""
    if isinstance(node, Function):
        arguments = [arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)]
        parts = [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
        return " ".join([*arguments, *map(ast.unparse, parts)])
    if not hasattr(node, "body") and not isinstance(node, ast.Match):
        return ast.unparse(node)
    heads = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr | ast.withitem)]
    return " ".join(map(ast.unparse, heads))


def _changes_that_ran(edit: Edit, ran: Mapping[Side, Lines]) -> Iterator[tuple[str, int]]:
    """The code of each statement that ran on one side and that the other lacks, and when it first ran."""
    statements = {
        side: [(node, _own_code(node)) for node in _all_nodes(edit, side) if isinstance(node, ast.stmt)] for side in ran
    }
    for side, files in ran.items():
        lines = files.get(edit.file, {})
        theirs = Counter(code for _, code in statements[other(side)])
        for node, code in statements[side]:
            theirs[code] -= 1
            inner = getattr(node, "body", None)
            last = max(node.lineno, inner[0].lineno - 1 if inner else node.end_lineno or 0)
            if theirs[code] < 0 and (moments := [lines[n] for n in range(node.lineno, last + 1) if n in lines]):
                yield code, min(moments)


def _default_or_decorator_changed(edit: Edit) -> bool:
    """Those run when the function is defined."""
    old, new = (
        [
            ast.dump(part)
            for node in _nodes(statements)
            if isinstance(node, Function)
            for part in (
                *node.decorator_list,
                *(default for default in node.args.defaults if isinstance(default, ast.Call)),
            )
        ]
        for statements in edit.statements.values()
    )
    return old != new


def _depth_in_traceback(edit: Edit, failing: Side, failure: Evidence) -> int | None:
    """0 for the innermost frame."""
    depths = [
        depth
        for raised in failure.exceptions
        for depth, frame in enumerate(reversed(raised.frames))
        if frame.file.replace("\\", "/").endswith(f"/{edit.file}")
        and any(frame.line in statement.lines and not statement.body for statement in edit.statements[failing])
    ]
    return min(depths, default=None)


def _module_name(edit: Edit) -> str:
    return edit.file.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def _words(text: str) -> set[str]:
    """Whole names, and the words that they are made of."""
    parts = re.findall(r"[A-Z]?[a-z]{4,}", text)
    return {word.lower() for word in (*re.findall(r"[A-Za-z_]\w{3,}", text), *parts)} - _COMMON
