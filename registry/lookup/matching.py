"""Ranks cases against a text. `site/assets/find.js` does the same; shared test vectors hold both.

A text that shows an error is matched by that error alone: beside an error that no case knows, similar words are
a coincidence. Only a text without one is matched by its words.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from repro.registry.lookup.clues import Clues, Sign, signs_of
from repro.registry.lookup.terms import is_compound, terms_of
from repro.registry.model import Symptom
from repro.registry.util import printable

Basis = Literal["error-and-place", "error", "words"]

MAX_TEXT_CHARACTERS = 2**20
_LINE_CHARACTERS = 1000
_CONTINUATION_LINES = 4
_SHORT_QUERY_TERMS = 10
_WINDOW_TERMS = 50
_QUERY_COVERAGE = 0.7
_TITLE_COVERAGE = 0.72
_NEAR_BEST = 0.85
_CLASSES_SOUGHT = 200

_ERROR = re.compile(r"\b(?:[A-Z]\w*Error|(?:[A-Z]\w*)?Exception): ", re.ASCII)
_FRAME = re.compile(r'\.py(?:", line |:)\d+,? in (?:\w+\.)*([\w<>]+)|\.py in (\w+)\(|Traceback \(most recent', re.ASCII)
_CLASS = re.compile(r"\b(\w+)(?::|$| \()", re.ASCII)
_NAME = re.compile(r"\b[A-Za-z_]\w{4,}", re.ASCII)
# Python's own messages, such as "'list' object has no attribute 'keys'", name nothing like this.
_IDENTIFIER = re.compile(r"[A-Za-z]_|_[A-Za-z]|[a-z][A-Z]|[A-Za-z]\d|[a-z]\.[a-z]", re.ASCII)


@dataclass(frozen=True)
class Match:
    case: str
    basis: Basis
    score: float
    elsewhere: bool = False
    """The traceback runs through none of the places where the case's error was seen, so it may be unrelated."""


def find_matches(pasted: "Pasted", cases: Sequence[Clues]) -> list[Match]:
    """Best first."""
    words = _Words(terms_of(pasted.whole), cases)
    matches = [
        replace(match, score=match.score + words.title_coverage(clues))
        for clues in cases
        if (match := pasted.error_match(clues))
    ]
    if not matches and not pasted.shows_an_error:
        matches = [Match(clues.id, "words", score) for clues in cases if (score := words.score(clues))]
        if words.is_report:
            best = max((match.score for match in matches), default=0)
            matches = [match for match in matches if match.score >= best * _NEAR_BEST]
    return sorted(matches, key=lambda match: (-math.floor(match.score * 1e6 + 0.5), match.case))


class Pasted:
    def __init__(self, text: str, is_error: bool = False) -> None:
        text = re.sub("[\u2018\u2019]", "'", printable(text[-MAX_TEXT_CHARACTERS:]))
        # Rich draws boxes around its tracebacks.
        lines = [re.sub("[ \t\xa0\u2500-\u257f]+", " ", line).strip(" ") for line in text.split("\n")]
        self.all_lines = lines
        self.whole = " ".join(line for line in lines if line)
        self.lines = [line[:_LINE_CHARACTERS] for line in lines if line]
        frames = [frame for line in self.lines for frame in _FRAME.findall(line)]
        self.has_traceback = bool(frames)
        self.shows_an_error = is_error or self.has_traceback or _ERROR.search(self.whole) is not None
        self.functions = {name for frame in frames for name in frame}
        self._untyped = list(dict.fromkeys(line for line in self.lines if not _ERROR.search(line)))
        self._said: dict[str, list[str]] = {}
        self._classes = {name for line in self.lines for name in _CLASS.findall(line)}

    def may_match(self, symptoms: Sequence[Symptom], results: str) -> bool:
        """False only where `error_match` would find nothing. `results` are the case's, unparsed."""
        if len(self._classes) > _CLASSES_SOUGHT:
            return True
        if len(self.whole) <= _LINE_CHARACTERS:
            # pytest leaves this class out of its reports, so a measured message may have it where the results do not.
            names = _NAME.findall(self.whole.replace("AssertionError", " "))
            if all(name in results for name in names if _IDENTIFIER.search(name)):
                return True
        seen = {name for name in self._classes if name in results or name == "AssertionError"}
        return any(self._showings(sign) for sign in signs_of(symptoms, lambda _: seen))

    def error_match(self, clues: Clues) -> Match | None:
        shown = [found for sign in clues.signs for found in self._showings(sign)]
        if len(self.whole) >= 20 and " " in self.whole and any(self.whole in message for message in clues.messages):
            shown.append(self.whole)
        shared = len(self.functions.intersection(clues.functions))
        placed = shared > 0 if clues.functions and self.has_traceback else clues.module in self.whole.lower()
        if not shown or not (placed or any(map(is_specific, shown)) or (any(shown) and not self.has_traceback)):
            return None
        # A case that was seen on some release has a verdict to offer, so it goes before one that only declares it.
        score = (3 if clues.messages else 2) + min(shared, 3) / 3
        elsewhere = bool(clues.functions) and any(self.functions) and not shared
        return Match(clues.id, "error-and-place" if shared else "error", score, elsewhere)

    def _showings(self, sign: Sign) -> list[str]:
        """The parts of the text that the sign's pattern matches; an empty one where the sign is only a type."""
        if sign.pattern is None:
            return ["" for name in sign.types if self._messages_of(name)]
        typed = [message for name in sign.types for message in self._messages_of(name)] if sign.types else self.lines
        found = [part for message in typed if (part := sign.pattern.search(message))]
        if found or not sign.types:
            return found
        # People often paste a message without its class.
        return [part for line in self._untyped if (part := sign.pattern.search(line)) and is_specific(part)]

    def _messages_of(self, name: str) -> list[str]:
        """What follows the name on each line that has it: alone, and with the next lines, in case it was wrapped."""
        if name not in self._said:
            named = re.compile(rf"\b{re.escape(name)}(?:: ?|$| \()", re.ASCII)
            messages = []
            for number, line in enumerate(self.lines):
                if name in line and (found := named.search(line)):
                    following = self.lines[number + 1 : number + 1 + _CONTINUATION_LINES]
                    messages += [line[found.end() :], " ".join([line[found.end() :], *following]).strip(" ")]
            self._said[name] = list(dict.fromkeys(message[:_LINE_CHARACTERS] for message in messages))
        return self._said[name]


def is_specific(message: str) -> bool:
    """Whether it is unlikely to come from unrelated code."""
    message = _ERROR.sub("", message).replace("NoneType", "")
    return _IDENTIFIER.search(message) is not None or message.count(" ") >= 7


class _Words:
    def __init__(self, terms: list[str], cases: Sequence[Clues]) -> None:
        self._counts = Counter(term for clues in cases for term in {*clues.title, *clues.names, *clues.body})
        self._cases = len(cases)
        self._all = set(terms)
        self._query = sorted(term for term in self._all if term in self._counts or not is_compound(term))
        self.is_report = len(self._query) > _SHORT_QUERY_TERMS
        starts = range(0, len(terms), _WINDOW_TERMS // 2)
        self._windows = [set(terms[start : start + _WINDOW_TERMS]) for start in starts]

    def score(self, clues: Clues) -> float:
        """A few words must mostly be in the case; a whole report must say most of the case's title."""
        coverage = self.title_coverage(clues)
        says_title = coverage >= _TITLE_COVERAGE and len(self._all.intersection(clues.title)) >= 3
        if self.is_report:
            return coverage if says_title else 0
        heading = (*clues.title, *clues.names)
        anywhere = self._share(self._query, lambda term: _begins_any(term, (*heading, *clues.body)))
        if anywhere < _QUERY_COVERAGE and not says_title:
            return 0
        return anywhere + self._share(self._query, lambda term: _begins_any(term, heading)) + coverage

    def title_coverage(self, clues: Clues) -> float:
        """Half for words anywhere in the text, half for words near each other, since a long text has every word."""
        together = max((self._share(clues.title, window.__contains__) for window in self._windows), default=0)
        return (together + self._share(clues.title, self._all.__contains__)) / 2

    def _share(self, terms: Sequence[str], present: Callable[[str], bool]) -> float:
        """A term weighs more the fewer cases have it."""
        total = found = 0.0
        for term in terms:
            weight = math.log(1 + self._cases / max(self._counts[term], 1))
            total += weight
            found += weight if present(term) else 0
        return found / total if total else 0


def _begins_any(term: str, terms: Sequence[str]) -> bool:
    return any(known == term or (len(term) >= 3 and known.startswith(term)) for known in terms)
