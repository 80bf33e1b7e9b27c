"""Learning a symptom from one failure: loose about what changes from run to run, strict about the rest."""

import ast
import re

from repro.registry.model import (
    Chain,
    Ending,
    Evidence,
    Raised,
    Symptom,
    failures_of,
    tracebacks_in,
    without_quoted_source,
)

_MAX_PATTERN_SOURCE = 240
CHANGEABLE = re.compile(
    r"""(?P<address>\b0x[0-9a-fA-F]+\b)
      | (?P<link>\b[a-z]+://[^\s'")]+)
      | (?P<path>(?:<[a-z-]+>|~|\b[A-Za-z]:|(?<![\w)\]]))(?:[/\\]+[\w.@+~=-]+)+/?)
      | (?P<identifier>\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
                            |(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}|tmp\w{8})\b)
      | (?P<numbers>(?<=[\[(])\s*-?\d[\d.e+\s,-]*(?=[\])]))
      | (?P<version>(?<![\w.])v?\d+(?:(?:\.\d+)+|(?=\.?(?:a|b|rc|dev|post)\d))
                    (?:[._-]?(?:alpha|beta|a|b|rc|dev|post)(?:\.?\d+)?)*(?:\+[\w.]*\w)?(?![\w]))
      | (?P<stage>(?<=['"])(?:rc|dev|post)\d+(?=['"]))
      | (?P<number>(?<![\w.])-?\d+(?:\.\d*)?(?:e[-+]?\d+)?(?:x\d+)*(?:(?=[a-zA-Z]{1,3}\b)|(?!\w)))
      | (?P<space>\s+)""",
    re.VERBOSE,
)
_NUMBER = r"-?(?:v?\d[\w.+-]*|nan|inf)"
_ANYTHING = r"[\s\S]*"
_STAND_INS = {
    "address": r"0x\w+",
    "link": r"\S+",
    "path": r".+?",
    "identifier": r"[\w-]+",
    "numbers": r"[\d.e+\s,-]*",
    "stage": r"(?:rc|dev|post)\d+",
    "version": _NUMBER,
    "number": _NUMBER,
}


def learn_symptom(evidence: Evidence, source: str) -> Symptom:
    """`evidence` is of a failed run of the script whose text is `source`."""
    failures = failures_of(evidence)
    if not failures:
        return _without_exception(evidence)
    raised = most_telling(failures[0].chain)
    pattern = generalise(raised.message)
    is_check = "AssertionError" in raised.types
    if is_check and raised.statements and raised.statements[-1].startswith("assert") and not _in_loop(raised, source):
        # The message of the script's own assert shows the wrong value, and another wrong value is the same bug.
        pattern = None
    # With no words to go by, only the place tells two such errors apart.
    by_place = is_check or not re.search(r"[A-Za-z]{2}", raised.message)
    return Symptom(raises=raised.types[0], match=pattern, statements=raised.statements if by_place else ())


def _without_exception(evidence: Evidence) -> Symptom:
    if evidence.ending is Ending.TIMEOUT:
        return Symptom(timeout=True)
    if evidence.ending is Ending.SIGNALLED:
        return Symptom(signal=evidence.signal)
    last_line = without_quoted_source(evidence.output).strip().rpartition("\n")[2]
    said = [last_line]
    # Either may be the real error: the script may have survived the traceback, or only be saying that it failed.
    if printed := tracebacks_in(evidence.output):
        raised = most_telling(printed[-1].chain)
        error = str(raised).partition("\n")[0]
        said = [error] if error in last_line else [error, last_line]
    return Symptom(exit=evidence.exit_code, match=_ANYTHING.join(filter(None, map(generalise, said))) or None)


def learned_in_words(symptom: Symptom) -> str:
    """Such as `TypeError: missing <number> required`."""
    if symptom.match is None:
        return str(symptom)
    names = {pattern: f"<{name}>" for name, pattern in _STAND_INS.items()} | {r"\s+": " ", r"\b": "", _ANYTHING: " … "}
    pieces = "|".join([*map(re.escape, names), r"\\."])
    message = re.sub(pieces, lambda piece: names.get(piece[0], piece[0][1:]), symptom.match)
    place = f" at `{symptom.statements[-1]}`" if symptom.statements else ""
    return f"{symptom.raises or f'exit status {symptom.exit}'}: {message}{place}"


def generalise(message: str) -> str | None:
    """A pattern for the message's first line, with any path, address or number in place of its own."""
    lines = [line.strip() for line in message.split("\n") if line.strip()]
    # A heading such as "2 validation errors for X" or "Error(s) in loading:" is the same for many errors.
    headed = bool(lines) and re.search(r":$|validation errors? for", lines[0]) is not None
    text = "\n".join(lines[: 2 if headed else 1])
    whole = len(text) <= _MAX_PATTERN_SOURCE
    text = text if whole else text[:_MAX_PATTERN_SOURCE].rpartition(" ")[0]
    if not text:
        return None
    pattern, position = "", 0
    for found in CHANGEABLE.finditer(text):
        stand_in = _STAND_INS.get(found.lastgroup or "") or (" " if found[0] == " " else r"\s+")
        pattern += _escape(text[position : found.start()]) + stand_in
        position = found.end()
    pattern += _escape(text[position:])
    # Without this, "no attribute x" would match "no attribute xy".
    return (
        (r"\b" if re.match(r"[A-Za-z]+\b", pattern) else "")
        + pattern
        + (r"\b" if position < len(text) and re.search(r"\w$", text) else "")
    )


def without_paths(message: str) -> str:
    """Also without addresses in memory. A file's name stays, since it may be all that tells two errors apart."""

    def kept(found: re.Match[str]) -> str:
        if found.lastgroup == "path":
            name = re.split(r"[/\\]", found[0])[-1]
            return name if re.search(r"\w\.[A-Za-z]", name) else ""
        return "" if found.lastgroup == "address" else found[0]

    return CHANGEABLE.sub(kept, message)


def _escape(text: str) -> str:
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)


def most_telling(chain: Chain) -> Raised:
    """The root cause. Wrappers such as "Could not import module X" cover many faults, and change between releases."""
    telling = chain[0]
    for raised in chain[1:]:
        if raised.link != "cause":
            break
        if len(raised.message.split()) > 1:
            telling = raised
    return telling


def _in_loop(raised: Raised, source: str) -> bool:
    """In a loop, one assert checks many things, and only its message says which."""
    try:
        loops = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.For | ast.While)]
    except SyntaxError:
        return True
    lines = [frame.line for frame in raised.frames if frame.module == "__main__"]
    return any(loop.lineno <= line <= (loop.end_lineno or line) for loop in loops for line in lines)
