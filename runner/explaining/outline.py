"""A module as a list of named statements, which can be compared with another release's and put together again."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

Function = ast.FunctionDef | ast.AsyncFunctionDef
DOCSTRING = "<docstring>"


@dataclass(frozen=True)
class Statement:
    name: str
    """What it binds, or else its own code. Overloads and a property's parts share one."""
    text: str
    """As written, from its first character on. For a class, only as far as its body."""
    node: ast.stmt
    """Without docstrings. For a class, without its body."""
    lines: range
    indent: str
    body: Sequence["Statement"] = field(default=())
    """Of a class."""
    docstring_lines: frozenset[int] = frozenset()

    @cached_property
    def code(self) -> str:
        """Equal where only comments, docstrings and layout differ."""
        return "" if self.name == DOCSTRING else ast.dump(self.node)

    @property
    def is_future(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.module == "__future__"

    def shown(self, with_body: bool) -> str:
        """Without docstrings."""
        numbered = enumerate((self.indent + self.text).split("\n"), self.lines.start)
        own = [line for number, line in numbered if number not in self.docstring_lines]
        return "\n".join([*own, *(statement.shown(True) for statement in self.body if with_body and statement.code)])

    @property
    def whole_text(self) -> str:
        return "\n".join([self.indent + self.text, *(statement.whole_text for statement in self.body)])


def outline(source: str) -> list[Statement] | None:
    """None if this Python cannot parse it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return list(_statements(tree.body, source.encode().split(b"\n"), ""))


def _statements(nodes: Sequence[ast.stmt], lines: Sequence[bytes], indent: str) -> Iterator[Statement]:
    for node in nodes:
        start, end = _start(node, lines), (node.end_lineno or node.lineno, node.end_col_offset or 0)
        span = range(start[0], end[0] + 1)
        if _is_docstring(node):
            yield Statement(DOCSTRING, _text(lines, start, end), node, span, indent)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (Statement(name, ast.unparse(one), one, span, indent) for name, one in _single_imports(node))
        elif isinstance(node, ast.ClassDef):
            first = _start(node.body[0], lines)
            before_body = lines[first[0] - 1][: first[1]].decode()
            body = list(_statements(node.body, lines, f"{indent}    " if before_body.strip() else before_body))
            node.body = []
            yield Statement(node.name, _text(lines, start, first).rstrip(), node, span, indent, body)
        else:
            prose = frozenset(_drop_docstrings(node, lines))
            name = ", ".join(sorted(set(_bound(node)))) or ast.unparse(node)
            yield Statement(name, _text(lines, start, end), node, span, indent, docstring_lines=prose)


def _start(node: ast.stmt, lines: Sequence[bytes]) -> tuple[int, int]:
    row = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
    while row != node.lineno and not lines[row - 1].lstrip().startswith(b"@"):
        row -= 1
    return row, node.col_offset


def _text(lines: Sequence[bytes], start: tuple[int, int], end: tuple[int, int]) -> str:
    taken = list(lines[start[0] - 1 : end[0]])
    taken[-1] = taken[-1][: end[1]]
    taken[0] = taken[0][start[1] :]
    return b"\n".join(taken).decode()


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _drop_docstrings(node: ast.stmt, lines: Sequence[bytes]) -> Iterator[int]:
    """Yields the lines that they began, or filled."""
    for child in ast.walk(node):
        if isinstance(body := getattr(child, "body", None), list):
            for docstring in filter(_is_docstring, body):
                if not lines[docstring.lineno - 1][: docstring.col_offset].strip():
                    yield from range(docstring.lineno, docstring.end_lineno + 1)
            body[:] = [statement for statement in body if not _is_docstring(statement)]


def _single_imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, ast.stmt]]:
    for alias in node.names:
        one = ast.Import([alias]) if isinstance(node, ast.Import) else ast.ImportFrom(node.module, [alias], node.level)
        ast.copy_location(one, node)
        yield ast.unparse(one) if alias.name == "*" else alias.asname or alias.name, one


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, Function | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)
