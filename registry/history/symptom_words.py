"""A declared symptom for people, who should never have to read its pattern."""

import re
from collections.abc import Iterator

from repro.registry.model import Symptom

_GAP = "…"
_PIECE = re.compile(
    r"""(?P<nothing>  \(\?[a-zA-Z]+\) | \(\?\#[^)]*\) | \\[AZzbB] | [$^] )
      | (?P<unseen>   \(\?<?! | \(\?\(\w+\) )
      | (?P<open>     \( (?: \?P<\w+> | \?[a-zA-Z-]*: | \?<?= | \?> )? (?!\?) )
      | (?P<close>    \) )
      | (?P<bar>      \| )
      | (?P<repeat>   (?: [*+?] | \{\d*,\d*\} | \{\d+\} ) [?+]? )
      | (?P<number>   \\d | \[(?=[^\]]*(?:\\d|0-9)) (?:\\d|0-9|\\?[-+.,eE])+ \] )
      | \[ (?P<bracketed> [^\]\\^] ) \]
      | (?P<space>    \\[sntr] | \s )
      | (?P<any>      \(\?P=\w+\) | \[\^?\]?(?:\\.|[^\]\\])*\]
                    | \\N\{[^}]*\} | \\x\w\w | \\u\w{4} | \\[0-9A-Za-z] | \. )
      | \\? (?P<literal> . )""",
    re.VERBOSE | re.DOTALL,
)
_STAND_INS = {"nothing": "", "number": "<number>", "space": " ", "any": _GAP}


def symptom_in_words(symptom: Symptom) -> str:
    """Such as `TypeError: missing <number> required … (argument or keyword)`."""
    if symptom.prints:
        return f"output that contains: {pattern_in_words(symptom.prints)}"
    if not symptom.match:
        return str(symptom)
    kind = str(symptom.model_copy(update={"match": None, "raised_in": None, "statements": ()}))
    place = f" (raised in {symptom.raised_in})" if symptom.raised_in else ""
    return f"{kind}: {pattern_in_words(symptom.match)}{place}"


def pattern_in_words(pattern: str) -> str:
    words = " or ".join(_branches(_PIECE.finditer(pattern)))
    words = re.sub(r"<number>(?:\.?<number>)+", "<number>", words)
    return " ".join(re.sub(rf"{_GAP}(?: ?{_GAP})*", f" {_GAP} ", words).split())


def _branches(pieces: Iterator[re.Match[str]]) -> list[str]:
    """The alternatives up to the end of the present group. What is optional is shown as present."""
    branches: list[list[str]] = [[]]
    for piece in pieces:
        match piece.lastgroup:
            case "close":
                break
            case "bar":
                branches.append([])
            case "open":
                inner = _branches(pieces)
                branches[-1].append(f"({' or '.join(inner)})" if len(inner) > 1 else "".join(inner))
            case "unseen":
                _branches(pieces)
            case "literal" | "bracketed" as kind:
                branches[-1].append(piece[kind])
            case other:
                branches[-1].append(_STAND_INS.get(other or "", ""))
    return list(filter(None, map("".join, branches)))
