"""Regular expressions that strangers wrote: Python's dialect, run by an engine that has a time limit."""

import re
import time
from collections import defaultdict
from functools import lru_cache

import regex

_SECONDS_ALLOWED = 2.0
"""For all the slow searches of one pattern together, since it is run against hundreds of results."""
_SLOW_SECONDS = 0.02
_MAX_REPEATS = 100_000
_PIECE = re.compile(r"(?s)\\N\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(?=[\d,])(?P<least>\d*)(?:,\d*)?\}|.")

_seconds_spent: defaultdict[str, float] = defaultdict(float)


class PatternTooSlow(Exception):
    """Whether it matches is not known."""


def search_within_limit(pattern: str, text: str, flags: int = 0) -> str | None:
    """The part of the text that matches. `flags` are those of the `regex` package."""
    found = match_within_limit(pattern, text, flags)
    return found[0] if found else None


def match_within_limit(pattern: str, text: str, flags: int = 0) -> "regex.Match[str] | None":
    compiled, left = compiled_pattern(pattern, flags), _SECONDS_ALLOWED - _seconds_spent[pattern]
    if left <= 0:
        raise PatternTooSlow(pattern)
    began = time.thread_time()
    try:
        found = compiled.search(text, timeout=left)
    except (TimeoutError, MemoryError):
        _seconds_spent[pattern] = _SECONDS_ALLOWED
        raise PatternTooSlow(pattern) from None
    if (seconds := time.thread_time() - began) > _SLOW_SECONDS:
        _seconds_spent[pattern] += seconds
    return found


def any_search_timed_out() -> bool:
    return any(seconds >= _SECONDS_ALLOWED for seconds in list(_seconds_spent.values()))


@lru_cache(maxsize=1024)
def compiled_pattern(pattern: str, flags: int = 0) -> "regex.Pattern[str]":
    """Raises ValueError for a pattern that cannot be used."""
    try:
        re.compile(pattern)
        pieces = list(_PIECE.finditer(pattern))
        if _unrolled_size(pieces) > _MAX_REPEATS:
            raise OverflowError("the repetition number is too large")
        # To `regex`, `x{e}` asks for a fuzzy match, where Python reads plain text.
        return regex.compile("".join(r"\{" if piece[0] == "{" else piece[0] for piece in pieces), flags)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"expected a regular expression: {error}") from error


def _unrolled_size(pieces: list[re.Match[str]]) -> int:
    """The engine writes out each counted repeat as it compiles, and no time limit applies to that."""
    groups, last = [0], 0
    for piece in pieces:
        if piece[0] == "(":
            groups.append(0)
            continue
        if piece["least"] is not None or piece[0] == "+":
            added = last * (int(piece["least"] or 1) - 1 if piece[0] != "+" else 1)
            last += max(added, 0)
            groups[-1] += max(added, 0)
        else:
            last = groups.pop() if piece[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
