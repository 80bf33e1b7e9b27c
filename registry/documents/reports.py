"""Markdown, or any pasted text with fenced code: which of its blocks reproduce the bug."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from markdown_it import MarkdownIt

from repro.registry.documents.document import Echo, Extract, OmittedCode, Piece, Position
from repro.registry.documents.syntax import (
    as_typed,
    defined_names,
    does_something,
    imported_names,
    parsed,
    undefined_names,
    used_names,
    without_magics,
)
from repro.registry.documents.transcripts import is_transcript, read_transcript

_PYTHON = re.compile(r"\{?\.?(i?python\d?|py3?|pycon|code-cell)\b")
_IMPORT = re.compile(r"(?m)^[ \t]*(import [\w.]+( as \w+)?(, .*)?|from [\w.]+ import .+)[ \t]*(#.*)?$")
_OUTPUT_BEGINS = re.compile(
    r"(?m)^(?:-{20,}\n)?(?:[^#\n'\"]*Traceback \(most recent call last\)"
    r"|[\w.]+(?:Error|Exception|Warning): |Out ?\[\d+\]:)"
)
_ASIDE = re.compile(r"(?i)work-?around|\b(fix|solution|patch|expected (behaviou?r|results?|output))\b")
_BEFORE_OUTPUT = re.compile(r"(?i)\b(outputs?|results?|prints|returns|gives|shows|get|got|expected)\W*$")
_STEP = re.compile(
    r"(?:\([\w.-]+\) )?(?:\$ )?(export \w+=.*|([A-Z_]+=\S* )+(python|accelerate).*|python[\d.]* \S+\.py [^>|#].*"
    r"|(torchrun|accelerate launch|deepspeed) .*\.py\b.*)"
)
_FILE_NAME = re.compile(r"(\w+)\.py\W*$")


@dataclass(frozen=True)
class _Block:
    first: int
    """The number of lines before its first line of code."""
    text: str
    language: str
    is_fenced: bool
    heading: str
    introduction: str
    """The line of prose above it."""

    @property
    def place(self) -> Position:
        return Position(self.first + 1)

    @cached_property
    def tree(self) -> ast.Module | None:
        return parsed(without_magics(self.text))


def from_report(text: str) -> Extract:
    lines = text.split("\n")
    found, blocks = Extract(prose=list(lines)), list(_blocks(text))
    code = [python for block in blocks if (python := _as_python(block, found))]
    for block in code:
        if not is_transcript(block.text):
            count = block.text.count("\n") + 1
            found.prose[block.first : block.first + count] = [""] * count
    for block in _whole(_without_modules(_without_asides(code, found), found), found):
        if is_transcript(block.text):
            read_transcript(found, block.text.split("\n"), block.first)
        else:
            found.pieces.append(Piece(block.place, block.text, Echo.SCRIPT))
    if found.pieces:
        found.omissions += _steps_not_taken(found)
    return found


def _steps_not_taken(found: Extract) -> Iterator[OmittedCode]:
    """What the reporter did beside running the code from top to bottom."""
    for number, line in enumerate(found.prose, 1):
        if step := _STEP.fullmatch(line.strip()):
            yield OmittedCode(Position(number), step[1], "give arguments after `--`, and variables with --pass-env")
    code = "\n".join(piece.text for piece in found.pieces)
    for piece in found.pieces:
        for test in re.finditer(r"(?m)^(?:def (test\w*|main)|class (Test\w*))\b.*", piece.text):
            if len(re.findall(rf"\b{test[1] or test[2]}\b", code)) == 1:
                yield OmittedCode(
                    piece.place.below(piece.text.count("\n", 0, test.start())), test[0], "nothing calls it"
                )


def _blocks(text: str) -> Iterator[_Block]:
    # As HTML, <details> would swallow a fence that follows it without a blank line.
    tokens = MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text)
    heading = introduction = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline" and before:
            introduction = token.content.rpartition("\n")[2]
            is_heading = before.type == "heading_open" or re.fullmatch(r"\*\*[^*]+\*\*:?", token.content)
            heading = token.content if is_heading and before.tag != "h1" else heading
        elif token.type in ("fence", "code_block") and token.map:
            is_fenced = token.type == "fence"
            content = as_typed(token.content).rstrip()
            yield _Block(
                token.map[0] + is_fenced, content, token.info.strip().lower(), is_fenced, heading, introduction
            )
            introduction = ""


def _as_python(block: _Block, found: Extract) -> _Block | None:
    """Labels are often missing or wrong, as with `python` on a traceback, so the content decides."""
    if is_transcript(block.text):
        return block
    if not block.tree and (output := _OUTPUT_BEGINS.search(block.text)):
        block = replace(block, text=block.text[: output.start()].rstrip())
    tree, is_labelled, imports = block.tree, _PYTHON.match(block.language), _IMPORT.search(block.text)
    if tree and (imports or (is_labelled and does_something(tree))):
        return block
    if tree and block.is_fenced and not block.language and tree.body and not _is_shell_or_output(block, tree):
        return block
    if tree and is_labelled and any(isinstance(node, ast.Attribute | ast.Subscript) for node in ast.walk(tree)):
        return block
    if not tree and imports and block.is_fenced and (is_labelled or not block.language) and "File " not in block.text:
        return block  # The probe's Python may be newer than ours, and if it is not, it says what is wrong.
    if not tree and is_labelled and re.search(r"(?m)^\s*[\w.]+( = |\()", block.text):
        found.omissions.append(OmittedCode(block.place, block.text, "this block is not valid Python"))
    return None


def _is_shell_or_output(block: _Block, tree: ast.Module) -> bool:
    is_one_value = len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr)
    if not does_something(tree) or (is_one_value and _BEFORE_OUTPUT.search(block.introduction)):
        return True
    return not (parsed(block.text) or re.search(r"(?m)^\s*[!%]", block.text))


def _is_an_aside(heading: str) -> bool:
    return bool(_ASIDE.search(heading)) and "reproduc" not in heading.lower()


def _without_asides(blocks: list[_Block], found: Extract) -> list[_Block]:
    """A workaround or a proposed fix is not part of the reproduction, unless there is nothing else."""
    main = [block for block in blocks if not _is_an_aside(block.heading)] or blocks
    for block in blocks:
        if block not in main:
            found.omissions.append(
                OmittedCode(block.place, block.text, f"it stands under {block.heading.strip('*: ')!r}")
            )
    return main


def _without_modules(blocks: list[_Block], found: Extract) -> list[_Block]:
    trees = [tree for block in blocks if (tree := block.tree)]
    imported = {module for tree in trees for _, module in imported_names(ast.walk(tree))}
    rest = []
    for block in blocks:
        comment = block.text.partition("\n")[0] if block.text.startswith("#") else ""
        named = _FILE_NAME.search(comment) or _FILE_NAME.search(block.introduction)
        own = {module for _, module in imported_names(ast.walk(block.tree))} if block.tree else set()
        if named and named[1] in imported - own:
            found.modules[f"{named[1]}.py"] = block.text + "\n"
        else:
            rest.append(block)
    return rest


def _whole(blocks: list[_Block], found: Extract) -> list[_Block]:
    """Less the fragments, such as lines quoted from a library, which use names that nothing before them defines."""
    kept: list[_Block] = []
    so_far = ast.Module([], [])
    for block in blocks:
        tree = _typed(block)
        missing = undefined_names(ast.Module([*so_far.body, *tree.body], [])) - undefined_names(so_far)
        goes_on = used_names(tree) & (defined_names(so_far) - defined_names(tree))
        leaves = any(isinstance(node, ast.Return) for node in tree.body)
        if (missing and not goes_on and not _IMPORT.search(ast.unparse(tree))) or "self" in missing or leaves:
            why = f"it uses {min(missing)}, which is not defined above" if missing else "it is part of a function"
            found.omissions.append(OmittedCode(block.place, block.text, why))
        else:
            kept.append(block)
            so_far.body += tree.body
    return kept


def _typed(block: _Block) -> ast.Module:
    """As much of it as can be parsed."""
    session = Extract(prose=block.text.split("\n"))
    if is_transcript(block.text):
        read_transcript(session, block.text.split("\n"), 0)
    trees = [parsed(without_magics(piece.text)) for piece in session.pieces] or [block.tree]
    return ast.Module([statement for tree in trees if tree for statement in tree.body], [])
