"""The words of a text, reduced so that their forms agree."""

import re

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being between both bug but by can
    cannot could did do does doesn don each error errors even every fail failed fails for from get gets give gives got
    had has have how i if in into is isn issue it its just longer me more my no not now of on once one only or other
    our problem same since so some than that the their them then there these they this those to too use used uses
    using very was way we were what when where which while who why will with without work works would you your
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[0-9]+\.[0-9]+|[a-z0-9_]+")
_LETTERS = re.compile(r"[a-z]{2,}")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ing|e[ds]?|(?<!s)s)$")
_LONGEST_WORD = 60


def terms_of(text: str) -> list[str]:
    """In order, with repeats. A name such as use_cache or gemma2 gives itself and its parts, and 3.1 itself."""
    terms = []
    for word in _WORD.findall(text.lower()):
        parts = _LETTERS.findall(word) if len(word) <= _LONGEST_WORD else []
        if "." in word or (parts and parts != [word]):
            terms.append(word)
        terms += [_stem(part) for part in parts if part not in STOP_WORDS]
    return terms


def is_compound(term: str) -> bool:
    return not term.isalpha()


def _stem(word: str) -> str:
    return re.sub("iz$", "is", _ENDING.sub("", word))
