"""Symptom patterns in the dialect that Python and JavaScript read alike."""

import re
from dataclasses import dataclass
from functools import lru_cache

import regex

from repro.registry.util import PatternTooSlow, search_within_limit

_LEADING_FLAGS = re.compile(r"\(\?([aimsu]+)\)")
_PIECE = re.compile(
    r"""
      (?P<anchor>   \\[AZz] )
    | (?P<plain>    \\[dDwWsSbBnrtfv] | \\x[0-9a-fA-F]{2} | \\u[0-9a-fA-F]{4} | \\[^0-9A-Za-z]
                  | \[\^?(?:\\[dDwWsSnrtfv] | \\[^0-9A-Za-z] | [^\]\\])+\]
                  | \(\?(?:[:=!]|<[=!]) )
    | (?P<group>    \(\?P<\w+> | \(\?> )
    | (?P<repeat>   (?:[*+?] | \{\d+(?:,\d*)?\} | \{,\d+\}) [?+]? )
    | (?P<literal>  \((?!\?) | [^\\\[(] )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Pattern:
    """For text without line breaks."""

    source: str
    ignore_case: bool

    def search(self, text: str) -> str | None:
        lowered = text.lower()
        # Compiling the patterns of every case would take longer than all the rest of a look-up.
        if not any(phrase in lowered for phrase in _phrases(self.source)):
            return None
        try:
            return search_within_limit(self.source, text, regex.ASCII | (regex.IGNORECASE if self.ignore_case else 0))
        except (PatternTooSlow, ValueError):  # One case's pattern is not to hide the other cases.
            return None


def portable(pattern: str) -> Pattern | None:
    """None for the rare pattern that has no such spelling, such as one with a back reference."""
    flags = _LEADING_FLAGS.match(pattern)
    position = flags.end() if flags else 0
    pieces = []
    while position < len(pattern):
        piece = _PIECE.match(pattern, position)
        if piece is None:
            return None
        pieces.append(_respelt(piece.lastgroup, piece[0]))
        position = piece.end()
    return Pattern("".join(pieces), flags is not None and "i" in flags[1])


@lru_cache(maxsize=4096)
def _phrases(source: str) -> list[str]:
    """Every match holds one of these, in lower case: each alternative's longest run of plain characters."""
    if "[:" in source:  # A POSIX class, whose end `_PIECE` would mistake.
        return [""]
    depth = 0
    outline: list[str] = []
    for piece in _PIECE.finditer(source):
        depth += piece[0].startswith("(") - (piece[0] == ")")
        if depth:
            continue
        if piece.lastgroup == "repeat" or piece[0] == "{":
            outline[-1:] = ["."]
        else:
            outline.append(piece[0] if len(piece[0]) == 1 else ".")
    branches = "".join(outline).split("|")
    return [max(re.findall(r"[A-Za-z0-9_ ]*", branch), key=len).lower() for branch in branches]


def _respelt(kind: str | None, text: str) -> str:
    if kind == "anchor":
        return "^" if text == r"\A" else "$"
    if kind == "group":
        return "(?:"
    if kind == "repeat":
        return (text[0] + text[1:].removesuffix("+")).replace("{,", "{0,")
    return r"\s" if text in (r"\n", "\n") else text
