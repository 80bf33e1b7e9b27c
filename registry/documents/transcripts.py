"""A pasted session of Python or IPython.

doctest's parser is not used, since it refuses what people paste: uneven indentation, a missing space after a prompt,
and continuation lines without their dots.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from repro.registry.documents.document import Echo, Extract, OmittedCode, Piece, Position
from repro.registry.documents.syntax import is_unfinished, parsed

_PROMPT = re.compile(r"(?m)^(?P<indent>[ \t\xa0]*)(?:(?P<python>>>>)(?![>=])|In[ \xa0]?\[[\d *]*\]:)[ \xa0]?")
_CONTINUATION = {
    Echo.PYTHON: re.compile(r"\s*\.\.\.(?:[ \xa0]|$|(?=\t))"),
    Echo.IPYTHON: re.compile(r"\s*\.{3,}:[ \xa0]?"),
}
_TRACEBACK = re.compile(
    r"(?m)^.*Traceback \(most recent call last\)|^\s*(?:Syntax|Indentation)Error: |Segmentation fault"
)
_SLIP = re.compile(r"(?m)^\s*(NameError|SyntaxError|IndentationError|KeyboardInterrupt)\b")
_LONGEST_WITHOUT_DOTS = 200
_LEAVES = re.compile(r"(?:exit|quit)(?:\(\))?|\^[CDZ]|KeyboardInterrupt")


def outside_strings(text: str) -> str:
    """Without its docstrings, whose examples are not to be run."""
    return re.sub(r"(?s)(\"\"\"|''').*?\1", "", text)


def is_transcript(text: str) -> bool:
    return _PROMPT.search(outside_strings(text)) is not None


def read_transcript(found: Extract, lines: Sequence[str], first: int) -> None:
    """`first` is the number of lines of the document before these."""
    starts = [number for number, line in enumerate(lines) if _PROMPT.match(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        prompt = _PROMPT.match(lines[start])
        assert prompt
        echo = Echo.PYTHON if prompt["python"] else Echo.IPYTHON
        code = _input([lines[start][prompt.end() :], *lines[start + 1 : end]], echo, prompt)
        found.prose[first + start : first + start + len(code)] = [""] * len(code)
        text, output = "\n".join(code).rstrip(), "\n".join(lines[start + len(code) : end])
        if not text or _LEAVES.fullmatch(text.strip()):
            continue
        piece = Piece(Position(first + start + 1), text, echo, output)
        if found.pieces and _continues(found.pieces[-1], piece):
            before = found.pieces.pop()
            piece = replace(piece, place=before.place, text=f"{before.text}\n{text}")
        found.pieces.append(piece)


def _input(lines: list[str], echo: Echo, prompt: re.Match[str]) -> list[str]:
    """Those of the lines below a prompt that were typed, without their prompts."""
    code = lines[:1]
    for line in lines[1:]:
        if not (dots := _CONTINUATION[echo].match(line)):
            break
        code.append(line[dots.end() :])
    for line in (
        line.removeprefix(prompt["indent"]) for line in (lines[1:_LONGEST_WITHOUT_DOTS] if len(code) == 1 else ())
    ):
        if _TRACEBACK.match(line) or not (is_unfinished("\n".join(code) + "\n") or _is_in_block(code, line)):
            break
        code.append(line)
    return code


def _is_in_block(code: list[str], line: str) -> bool:
    """For a statement whose further lines were pasted without their dots."""
    return line[:1].isspace() and bool(line.strip()) and code[0].rstrip().endswith(":")


def _continues(before: Piece, piece: Piece) -> bool:
    """Documentation sometimes has `>>>` before every line of a statement."""
    if before.place.line + before.text.count("\n") + 1 != piece.place.line or piece.echo is not Echo.PYTHON:
        return False
    goes_on = piece.text[0].isspace() or re.match(r"(else|elif|except|finally)\b", piece.text)
    has_block = re.search(r"(?m):[ \t]*(#.*)?$", before.text)
    only_decorates = before.text.startswith("@") and not parsed(before.text)
    return bool(goes_on and has_block) or only_decorates or is_unfinished(before.text + "\n")


def keep_one_failure(found: Extract) -> None:
    """A session goes on after an error, and a script cannot. Its last error is what it was pasted for."""
    failed = [piece for piece in found.pieces if piece.echo is not Echo.SCRIPT and _TRACEBACK.search(piece.output)]
    serious = [piece for piece in failed if not _is_slip(piece.output)]
    kept = serious[-1:] or [piece for piece in found.pieces[-1:] if parsed(piece.text)]
    for piece in failed:
        if piece not in kept:
            found.pieces.remove(piece)
            reason = f"it failed in the session too; the error sought is that of {kept[0].place}" if serious else ""
            found.omissions.append(OmittedCode(piece.place, piece.text, reason or "it failed in the session"))


def _is_slip(output: str) -> bool:
    """A slip of the hand, and not such an error within a library."""
    ends_so = _SLIP.search(output)
    return ends_so is not None and (ends_so[1] == "KeyboardInterrupt" or not re.search(r"\w\.py\b", output))
