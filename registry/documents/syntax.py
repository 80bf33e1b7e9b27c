"""Telling Python from IPython's additions to it, and from text that is no code."""

import ast
import builtins
import io
import re
import tokenize
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from textwrap import dedent

CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(?P<name>\w+)(?P<arguments>.*)")
RUN_THEIR_CELL = ("time", "timeit", "capture", "prun", "debug", "memit", "px", "pyinstrument", "snakeviz")
# A magic, a shell command or a request for help, with the lines that continue it.
_MAGIC = re.compile(
    r"(?m)^(?P<indent>[ \t]*)(?P<targets>[\w., ()\[\]'\"]+= *(?=[!%]))?"
    r"(?P<text>(?:!(?!=)|%(?=[A-Za-z])|\?|[\w.*]+\?{1,2}[ \t]*$|(?:pwd|ls)[ \t]*$"
    r"|(?:pip3?|uv|conda|git|wget|cd|ls|cat|mkdir|rm|cp|mv) +[\w./~$-])(?:.*\\\n)*.*)"
)
_ALWAYS_DEFINED = {*dir(builtins), "_", "__file__", "__builtins__", "exit", "quit", "help", "display", "get_ipython"}


@dataclass(frozen=True)
class Magic:
    line: int
    """The number of lines before it."""
    targets: str
    """As in `files = `, or empty."""
    text: str
    """On one line."""


def parsed(text: str | bytes) -> ast.Module | None:
    """None for what is not Python, or what only another Python can parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def as_typed(text: str) -> str:
    """Without the odd spaces that web pages put into code. If it is valid with them, they are in its strings."""
    return text if parsed(text) else dedent(text.replace("\xa0", " ").replace("\u200b", "").replace("\ufeff", ""))


def is_unfinished(text: str) -> bool:
    """Whether it ends inside a string or brackets, or with a backslash."""
    try:
        list(tokenize.generate_tokens(io.StringIO(re.sub(r"(?m)^[ \t]+", "", text)).readline))
    except tokenize.TokenError as error:
        return "EOF" in error.args[0]
    except SyntaxError:
        pass
    return False


def replace_magics(text: str, python: Callable[[Magic], str]) -> str:
    """With what `python` gives in place of each magic. Every line keeps its number."""
    python_from = 0

    def replaced(found: re.Match[str]) -> str:
        nonlocal python_from
        is_plain_python = parsed(found["text"]) and not re.match(r"pwd|ls|\w+ -", found["text"])
        if is_plain_python or is_unfinished(text[python_from : found.start()]):
            return found[0]
        python_from = found.end()
        magic = Magic(text.count("\n", 0, found.start()), found["targets"] or "", found["text"].replace("\\\n", " "))
        return found["indent"] + python(magic) + "\n" * found[0].count("\n")

    return _MAGIC.sub(replaced, text)


def without_magics(text: str) -> str:
    """Only the Python, also that which a magic such as %time runs. Every line keeps its number."""

    def python(magic: Magic) -> str:
        return magic.targets + (measured_statement(magic.text) or "[]")

    if magic := CELL_MAGIC.match(text):
        body = text[magic.end() :] if magic["name"] in RUN_THEIR_CELL else ""
        text = "\n" * magic[0].count("\n") + body
    return text if parsed(text) else replace_magics(text, python)


def measured_statement(magic: str) -> str | None:
    """What follows the options of a magic that only measures."""
    measuring = re.fullmatch(
        r"%(?:time|timeit|prun|memit|lprun|mprun)\s+(?:-[nrpslfTD] ?\S+\s+|--?[a-z-]+\s+)*(.+)", magic
    )
    return measuring[1] if measuring else None


def does_something(tree: ast.Module) -> bool:
    """Output, JSON and lists of versions often parse as Python too."""
    acting = (ast.Import, ast.ImportFrom, ast.Call, ast.Assign, ast.AugAssign, ast.FunctionDef, ast.ClassDef)
    return any(isinstance(node, acting) for node in ast.walk(tree))


def imported_names(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with the top-level module that it comes from."""
    for node in nodes:
        if isinstance(node, ast.Import):
            tops = ((alias.asname, alias.name.partition(".")[0]) for alias in node.names)
            yield from ((name or top, top) for name, top in tops)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from ((alias.asname or alias.name, node.module.partition(".")[0]) for alias in node.names)


def defined_names(tree: ast.Module) -> set[str]:
    """In any scope, and other than by imports."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    fields = ((node, field) for node in ast.walk(tree) for field in ("name", "arg", "rest"))
    named = (getattr(node, field, None) for node, field in fields if not isinstance(node, ast.alias | ast.keyword))
    return names | {name for name in named if isinstance(name, str)}


def used_names(tree: ast.Module) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def undefined_names(tree: ast.Module) -> set[str]:
    imported = {name for name, _ in imported_names(ast.walk(tree))}
    return set() if "*" in imported else used_names(tree) - defined_names(tree) - imported - _ALWAYS_DEFINED
