"""Ranks cases against a text. `site/assets/find.js` does the same; shared test vectors hold both.

A text that shows an error is matched by that error alone: beside an error that no case knows, similar words are
a coincidence. It may be a part of that error, or have typos. Only a text without one is matched by its words.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from repro.registry.lookup.clues import Clues, Sign, signs_of
from repro.registry.lookup.fragments import Fragment
from repro.registry.lookup.spelling import MOST_WORDS_MENDED, Spelling
from repro.registry.lookup.terms import COMMONPLACE, EVERYDAY_MESSAGE, STOP_WORDS, SYNONYMS, terms_of, words_of
from repro.registry.lookup.words import Words
from repro.registry.model import Symptom
from repro.registry.util import printable

Basis = Literal["error-and-place", "error", "words"]

MAX_TEXT_CHARACTERS = 2**20
_LINE_CHARACTERS = 1000
_CONTINUATION_LINES = 4
_PHRASE_WORDS = 3
_CLASSES_SOUGHT = 200
_PARTS_COMPARED = 20
_OTHER_IMPORTER_COSTS = 2

_ERROR = re.compile(r"\b(?:[A-Z]\w*Error|(?:[A-Z]\w*)?Exception): ", re.ASCII)
_RAISED = re.compile(r"^(?:\S+ )?(?:\w+\.)*(\w*(?:Error|Exception)): (.*)", re.ASCII)
_FRAME = re.compile(r'\.py(?:", line |:)\d+,? in (?:\w+\.)*([\w<>]+)|\.py in (\w+)\(|Traceback \(most recent', re.ASCII)
_RELEASE = re.compile(
    r"(?:([a-z][a-z._ -]{0,40}?) ?(?:==?|@|[ -]) ?)?v?([0-9]+(?:\.[0-9]+)*(?:[a-z.+][a-z0-9.+]{0,20})?)"
)
# What `pip freeze`, `pip list`, `conda list` and `transformers env` print of a package.
_VERSION_LINE = re.compile(
    r"(?:- )?`?[\w.-]+`?(?: version[^:]{0,12})?(?: ?==? ?|: | )v?\d+\.\w[\w.+!=-]*(?: \S+){0,2}"
    r"|[\w.-]+ @ \S+|package version|[- ]+",
    re.ASCII | re.IGNORECASE,
)
_BEFORE_CLASS = re.compile(r"^(?:\[rank\d+\]: |E )?(?:\w+\.)*(?=\w*(?:Error|Exception): )", re.ASCII)
_STANDARD_LIBRARY = re.compile(r"[/\\](?:importlib|ctypes)[/\\]")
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
    """The traceback runs through none of the places where the case's error was seen, so it may be unrelated.

    So it is, too, if the error arose in another package than the one that the case applies to.
    """
    tied: bool = False
    """It is among the best, and the text does not tell it from another case with the same message."""
    shown: tuple[str, ...] = ()
    """The parts of the text that match."""
    everyday: bool = False
    """The message has many causes, and the text has nothing else that points at this case."""


def find_matches(pasted: "Pasted", cases: Sequence[Clues]) -> list[Match]:
    """Best first."""
    if errors := [(match, clues) for clues in cases if (match := pasted.error_match(clues))]:
        return _ranked_errors(errors, terms_of(pasted.whole), cases)
    if pasted.shows_an_error:
        fragment = Fragment(pasted.gist)
        sought = cases if pasted.may_match_by_words else ()
        matches = [Match(clues.id, "words", share) for clues in sought if (share := fragment.share_of(clues))]
        matches = matches or [Match(clues.id, "words", 1) for clues in cases if pasted.is_quoted_by(clues)]
    else:
        mended = Spelling(cases).mended(words_of(pasted.whole))
        scores = Words(terms_of(" ".join(mended)), cases).scores()
        quoted = {clues.id for clues in cases if len(mended) >= _PHRASE_WORDS and _quotes(mended, clues)}
        matches = [Match(case, "words", scores[case]) for case in (scores.keys() & quoted) or scores]
    return sorted(matches, key=_rank)


def _rank(match: Match) -> tuple[int, str]:
    return -math.floor(match.score * 1e6 + 0.5), match.case


def _ranked_errors(errors: Sequence[tuple[Match, Clues]], terms: list[str], cases: Sequence[Clues]) -> list[Match]:
    """A title's words order cases that match one message equally, but only their names in the text tell them apart."""
    words = Words(terms, cases)
    plain = {match.case: match for match, _ in errors}
    named = {clues.id: len(set(terms).intersection(clues.names)) for _, clues in errors}
    ranked = sorted((replace(m, score=m.score + words.title_coverage(clues)) for m, clues in errors), key=_rank)
    rivals = [match for match in ranked if _are_alike(plain[ranked[0].case], plain[match.case])]
    most = max((named[match.case] for match in rivals), default=0)
    best = [match for match in rivals if named[match.case] == most]
    return [*(replace(match, tied=len(best) > 1) for match in best), *(match for match in ranked if match not in best)]


def _are_alike(one: Match, other: Match) -> bool:
    is_same_message = any(ours in theirs or theirs in ours for ours in one.shown for theirs in other.shown)
    return is_same_message and (one.score, one.elsewhere) == (other.score, other.elsewhere)


def release_named(text: str, packages: Collection[str]) -> tuple[str, str] | None:
    """The package, which may be empty, and the version, if the text is no more than a release of one of them."""
    if (found := _RELEASE.fullmatch(text.strip().lower())) is None:
        return None
    if not found[1]:
        return ("", found[2]) if "." in found[2] or found[0].startswith("v") else None
    name = "-".join(SYNONYMS.get(word, word) for word in re.split("[_. -]", found[1]))
    meant = [name] if name in packages else [package for package in packages if package.endswith(f"-{name}")]
    return (meant[0], found[2]) if len(meant) == 1 else None


def _quotes(words: Sequence[str], clues: Clues) -> bool:
    return any(f" {' '.join(words)} " in f" {' '.join(words_of(message))} " for message in clues.messages)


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
        telling = (line for line in lines if line and (_ERROR.search(line) or not _VERSION_LINE.fullmatch(line)))
        self.gist = " ".join(_BEFORE_CLASS.sub("", line) for line in telling)
        """Without the lines that state versions, and without the module of an exception's class."""
        said = words_of(_ERROR.sub("", f"{self.gist[:_LINE_CHARACTERS]} "))
        is_telling = not (STOP_WORDS | COMMONPLACE).issuperset(said)
        is_short = not self.has_traceback and len(said) < MOST_WORDS_MENDED and len(self.gist) <= _LINE_CHARACTERS
        self.may_match_by_words = not self.shows_an_error or (is_short and is_telling)
        self._may_be_a_part = len(self.gist) >= 20 and " " in self.gist and is_telling
        self.functions = {name for frame in frames for name in frame}
        self._untyped = list(dict.fromkeys(line for line in self.lines if not _ERROR.search(line)))
        self._said: dict[str, list[str]] = {}
        self._classes = {name for line in self.lines for name in _CLASS.findall(line)}
        self._origins = _origins(self.lines)
        self._last_class, self._opening = _last_opening(self.lines)

    def may_match(self, symptoms: Sequence[Symptom], results: str) -> bool:
        """False only where `error_match` would find nothing. `results` are the case's, unparsed."""
        if len(self._classes) > _CLASSES_SOUGHT:
            return True
        if len(self.gist) <= _LINE_CHARACTERS:
            # pytest leaves this class out of its reports, so a measured message may have it where the results do not.
            names = _NAME.findall(self.gist.replace("AssertionError", " "))
            if all(name in results for name in names if _IDENTIFIER.search(name)):
                return True
        seen = {name for name in self._classes if name in results or name == "AssertionError"}
        return any(self._showings(sign) for sign in signs_of(symptoms, lambda _: seen))

    def error_match(self, clues: Clues) -> Match | None:
        shown = [found for sign in clues.signs for found in self._showings(sign)]
        if self._may_be_a_part and any(self.gist in message for message in clues.messages):
            shown.append(self.gist)
        shared = len(self.functions.intersection(clues.functions))
        placed = shared > 0 if clues.functions and self.has_traceback else clues.module in self.whole.lower()
        if not shown or not (placed or any(map(is_specific, shown)) or (any(shown) and not self.has_traceback)):
            return None
        # A case that was seen on some release has a verdict to offer, so it goes before one that only declares it.
        score = (3 if clues.messages else 2) + min(shared, 3) / 3
        parts = tuple(dict.fromkeys(filter(None, shown)))[:_PARTS_COMPARED]
        elsewhere = bool(clues.functions) and any(self.functions) and not shared
        if not shared and self._arose_in_another(clues):
            score, elsewhere = score - _OTHER_IMPORTER_COSTS, True
        # A line that states the package's version does not say that the error arose there.
        is_pointed_at = shared > 0 or (placed and clues.module in self.gist.lower())
        everyday = not is_pointed_at and all(EVERYDAY_MESSAGE.search(_ERROR.sub("", part)) for part in shown)
        basis: Basis = "error-and-place" if shared else "error"
        return Match(clues.id, basis, score, elsewhere, shown=parts, everyday=everyday)

    def opens_as(self, phrase: str) -> bool:
        """Whether the first sentence of the last error is among those words."""
        return bool(self._opening) and f" {self._opening} " in f" {phrase} "

    def is_quoted_by(self, clues: Clues) -> bool:
        return self.opens_as(clues.phrase) and any(self._last_class in sign.types for sign in clues.signs)

    def _arose_in_another(self, clues: Clues) -> bool:
        """A frame of the case's own package does not show who asked, and one that imports the importer is cut short."""
        if not (clues.importers and self._origins):
            return False
        folders = {*clues.importers, clues.module}
        return not any(
            folders.intersection(re.split(r'[/\\" ]', path))
            or set(clues.importers).intersection(re.split(r"\W", source))
            for path, source in self._origins
        )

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


def _origins(lines: Sequence[str]) -> list[tuple[str, str]]:
    """The path and the line of code of the last frame of each traceback."""
    found: dict[int, tuple[str, str]] = {}
    errors = 0
    for number, line in enumerate(lines):
        if ".py" in line and _FRAME.search(line) and not _STANDARD_LIBRARY.search(line):
            # Rich wraps a long path.
            path = line if "File " in line or not number else lines[number - 1] + line
            source = "".join(lines[number + 1 : number + 2])
            found[errors] = path.rpartition("-packages")[2], "" if _ERROR.search(source) else source
        elif _ERROR.search(line):
            errors += 1
    return list(found.values())


def _last_opening(lines: Sequence[str]) -> tuple[str, str]:
    """The class of the last error and the words of its first sentence, unless those tell nothing."""
    found = next(filter(None, map(_RAISED.search, reversed(lines))), None)
    words = words_of(found[2].partition(". ")[0]) if found else []
    is_telling = len(words) >= _PHRASE_WORDS and not (STOP_WORDS | COMMONPLACE).issuperset(words)
    return (found[1], " ".join(words)) if found and is_telling else ("", "")


def is_specific(message: str) -> bool:
    """Whether it is unlikely to come from unrelated code."""
    message = _ERROR.sub("", message).replace("NoneType", "")
    return _IDENTIFIER.search(message) is not None or message.count(" ") >= 7
