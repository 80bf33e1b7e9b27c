"""Telling which kind of document a file is, and making a script of it."""

import ast
import re
import shlex
import sys
from pathlib import Path
from textwrap import dedent

from repro.registry.documents.assembling import HELPER, assemble, helper_source
from repro.registry.documents.document import Document, Echo, Extract, Piece, Position
from repro.registry.documents.installs import Installs
from repro.registry.documents.magics import Translator
from repro.registry.documents.notebooks import MAX_NOTEBOOK_BYTES, from_notebook
from repro.registry.documents.syntax import (
    as_typed,
    does_something,
    imported_names,
    parsed,
    undefined_names,
    without_magics,
)
from repro.registry.documents.transcripts import is_transcript, keep_one_failure, outside_strings, read_transcript
from repro.registry.documents.versions import packages_of, requirements_of, stated_in, take_commands
from repro.registry.errors import InputError
from repro.registry.model import Script, read_script
from repro.registry.util import decode, parse_requirement, printable, read_bytes, some_of

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd", ".rst")
_PYTHON_SUFFIXES = (".py", ".pyw")
_FENCE = re.compile(r"(?m)^[ \t>]*(```|~~~)")


def read_document(path: Path) -> Document | None:
    """None for a Python script. What is neither is refused, since Python's complaint would be taken for the bug."""
    if path.suffix.lower() == ".ipynb":
        return _notebook(path, decode(read_bytes(path, MAX_NOTEBOOK_BYTES), str(path)))
    text = read_script(path).source
    if re.match(r"\s*\{", text) and '"cell_type"' in text:
        return _notebook(path, text)
    tree, is_named_python = parsed(text), path.suffix.lower() in _PYTHON_SUFFIXES or re.match("#!.*(python|uv)", text)
    if tree and (is_named_python or (does_something(tree) and path.suffix.lower() not in _MARKDOWN_SUFFIXES)):
        return None
    text = printable(text) if "\x1b" in text else text  # A terminal's colours.
    found = _extract(dedent(text), is_prose=path.suffix.lower() in _MARKDOWN_SUFFIXES)
    if found is None and is_named_python:
        return None  # It may be written for a newer Python than ours.
    if found is None:
        raise InputError(
            f"{path} is not a Python script, a notebook or a session, and has no fenced code.",
            "If it is a report, put its code between two lines of ```."
            f" If a program runs it, give the command, like --command {shlex.quote(shlex.join(['bash', str(path)]))}",
        )
    keep_one_failure(found)
    return _document(path, found, is_notebook=False)


def _notebook(path: Path, text: str) -> Document:
    try:
        found = from_notebook(text)
    except InputError as error:
        raise InputError(f"{path} is not a valid notebook.", "Open it in Jupyter, and save it again.") from error
    for piece in found.pieces:
        if re.search("[\0\ud800-\udfff]", piece.text):
            raise InputError(f"{path}, cell {piece.place.cell}: it holds characters that are not text.", "Remove them.")
    return _document(path, found, is_notebook=True)


def _extract(text: str, is_prose: bool) -> Extract | None:
    from repro.registry.documents.reports import from_report  # Slow to import.

    lines = text.split("\n")
    report = from_report(text) if is_prose or _FENCE.search(outside_strings(text)) else None
    if report and (report.pieces or report.omissions) and _FENCE.search(text):
        return report
    found = Extract(prose=list(lines))
    if is_transcript(text):
        read_transcript(found, lines, 0)
        return found
    # A cell that was saved as a file.
    tree = parsed(without_magics(as_typed(text)))
    if tree and any(imported_names(ast.walk(tree))):
        return Extract([Piece(Position(1), text.rstrip(), Echo.SCRIPT)])
    return report


def _document(path: Path, found: Extract, is_notebook: bool) -> Document:
    installs = Installs(path.parent, found.omissions)
    if not is_notebook:
        take_commands(found, installs)
    translator = Translator(installs, found.omissions)
    pieces = [(piece, translator.python(piece)) for piece in found.pieces]
    trees = [parsed(python) for _, python in pieces]
    statements = [statement for tree in trees if tree for statement in tree.body]
    if all(trees) and all(isinstance(statement, ast.Pass) for statement in statements):
        raise _has_no_code(path, found, is_notebook)
    assembly, whole = assemble(pieces), ast.Module(statements, [])
    files = {name: text.encode() for name, text in found.modules.items()}
    files |= {f"{HELPER}.py": helper_source().encode()} if assembly.needs_helper else {}

    modules = dict(imported_names(ast.walk(whole)))
    stated = stated_in(found, installs, modules, path.name, is_notebook)
    requirements = requirements_of(installs)
    named = {parse_requirement(text).name for text in (*requirements, *(stated.requirements if stated else ()))}
    # Not the imports within `try` or `if`, which the code can do without.
    imports = frozenset(module for _, module in imported_names(statements)) - sys.stdlib_module_names
    return Document(
        script=Script(path.name, assembly.source, files),
        standalone=assembly.standalone,
        lines=assembly.lines,
        is_notebook=is_notebook,
        requirements=requirements,
        assumed=sorted(packages_of(imports) - named),
        stated=stated,
        installs_its_project=installs.of_its_project,
        imports=frozenset(module for _, module in imported_names(ast.walk(whole))) - sys.stdlib_module_names,
        undefined=frozenset(undefined_names(whole) if all(trees) else ()),
        runs_files=translator.runs_files,
        omissions=sorted(found.omissions, key=lambda omission: (omission.place.cell or 0, omission.place.line)),
    )


def _has_no_code(path: Path, found: Extract, is_notebook: bool) -> InputError:
    left_out = f" Left out: {some_of(list(map(str, found.omissions)), 3, '; ')}." if found.omissions else ""
    remedy = "Put the whole code that shows the bug, with its imports, between two lines of ```."
    return InputError(f"{path} has no Python code that can be run.{left_out}", None if is_notebook else remedy)
