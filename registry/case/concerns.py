"""What a project's code must hold for a case to concern it: the entries of the `concerns` key."""

import re
from dataclasses import dataclass

from repro.registry.errors import InputError

_IDENTIFIER = r"[^\W\d]\w*"
_NAME = re.compile(rf"(?P<name>{_IDENTIFIER}(\.{_IDENTIFIER})*)(\((?P<keyword>{_IDENTIFIER})\))?")
_WORD = re.compile(r"'(?P<word>[\w./-]+)'")
_JOINER = " + "


@dataclass(frozen=True)
class ConcernTerm:
    """Either a `name`, perhaps with a `keyword`, or a `word`."""

    name: str | None = None
    """Dotted, or a top-level import name."""
    keyword: str | None = None
    """One that a call of `name` passes."""
    word: str | None = None
    """Any part of an identifier or a string literal, in any letter case."""

    def __str__(self) -> str:
        if self.name is None:
            return f"'{self.word}'"
        return f"{self.name}({self.keyword})" if self.keyword else self.name


@dataclass(frozen=True)
class Concern:
    """One way in which code reaches a case's behaviour. It must hold all of the terms."""

    terms: tuple[ConcernTerm, ...]

    def __str__(self) -> str:
        return _JOINER.join(map(str, self.terms))


def parse_concern(text: str) -> Concern:
    return Concern(tuple(map(_parse_term, text.split(_JOINER))))


def _parse_term(text: str) -> ConcernTerm:
    if word := _WORD.fullmatch(text):
        return ConcernTerm(word=word["word"])
    name = _NAME.fullmatch(text)
    # A top-level name is a module, which no code calls, so with a keyword it would never match.
    if name is None or (name["keyword"] and "." not in name["name"]):
        raise InputError(f"{text!r} is neither a name, a dotted name with a keyword, nor a word in single quotes.")
    return ConcernTerm(name["name"], name["keyword"])
