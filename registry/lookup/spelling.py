"""Mends typos, by the words that the cases have. rapidfuzz finds the near words here, and MiniSearch in the browser."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from repro.registry.lookup.clues import Clues
from repro.registry.lookup.terms import STOP_WORDS, terms_of

MOST_WORDS_MENDED = 40
_SHORTEST_TYPO, _SHORTEST_BEGINNING, _SHORTEST_WITH_TWO_TYPOS, _LONGEST_TYPO = 4, 3, 8, 60


def vocabulary_of(cases: Sequence[Clues]) -> list[str]:
    """The likeliest first."""
    counts = Counter(word for clues in cases for word in clues.words)
    return [*sorted(counts, key=lambda word: (-counts[word], word)), *sorted(STOP_WORDS - counts.keys())]


class Spelling:
    def __init__(self, cases: Sequence[Clues]) -> None:
        self._cases = cases
        self._known = {term for clues in cases for term in (*clues.title, *clues.names, *clues.body)}

    def mended(self, words: Sequence[str]) -> list[str]:
        """A longer text has too many sound words that no case has. Only the last word may be unfinished."""
        if len(words) > MOST_WORDS_MENDED:
            return list(words)
        return [next(self._meanings(word, place == len(words)), word) for place, word in enumerate(words, 1)]

    def _meanings(self, word: str, is_last: bool) -> Iterator[str]:
        terms = terms_of(word)
        if not terms or terms[0] in self._known or "." in word:
            return
        likely, less_likely = near_words(word, self._vocabulary)
        yield from likely
        if is_last and len(word) >= _SHORTEST_BEGINNING:
            yield from (other for other in self._vocabulary if other.startswith(word))
        yield from less_likely

    @cached_property
    def _vocabulary(self) -> list[str]:
        return vocabulary_of(self._cases)


def near_words(word: str, vocabulary: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those that one slip gives, and those that two give. A typo spares the first letter, and is no other number."""
    alike = [other for other in vocabulary if other[0] == word[0] and abs(len(other) - len(word)) <= 2]
    if not alike or not _SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO:
        return [], []
    from rapidfuzz.distance import Levenshtein  # Slow to import, and most texts have no need of it.

    edits = {other: Levenshtein.distance(word, other) for other in alike if _digits(other) == _digits(word)}
    near = [other for other, count in edits.items() if 0 < count <= 2]
    likely = [other for other in near if edits[other] == 1 or sorted(other) == sorted(word)]
    return likely, near if len(word) >= _SHORTEST_WITH_TWO_TYPOS else []


def _digits(word: str) -> str:
    return "".join(filter(str.isdigit, word))
