"""Ranks cases by a text's words. The score is the BM25+ of MiniSearch, which gives it in the browser."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from repro.registry.lookup.clues import Clues
from repro.registry.lookup.terms import is_compound

RANKING: dict[str, dict[str, float]] = {
    "boost": {"title": 3, "names": 2, "body": 1},
    "bm25": {"k": 1.2, "b": 0.3, "d": 0.5},
    "shares": {
        "in_body": 0.7,  # what a term counts for if it is in neither the title nor the names
        "unknown": 0.6,  # what a word that no case has weighs, beside one that a single case has
        "query": 0.58,  # of the query, that a case must have
        "near_best": 0.85,  # of the best case's share
        "score": 0.5,  # of the best case's score
        "title": 0.72,  # of a title, that a longer report must have
    },
}
_BOOST, _BM25, _SHARES = RANKING["boost"], RANKING["bm25"], RANKING["shares"]
_WINDOW_TERMS = 50
_TITLE_TERMS = 3


class Words:
    def __init__(self, terms: Sequence[str], cases: Sequence[Clues]) -> None:
        self._cases = cases
        self._counts = Counter(term for clues in cases for term in {*clues.title, *clues.names, *clues.body})
        self._all = set(terms)
        self._query = sorted(term for term in self._all if term in self._counts or not is_compound(term))
        self._versions = {term for term in self._all if "." in term}
        starts = range(0, len(terms), _WINDOW_TERMS // 2)
        self._windows = [set(terms[start : start + _WINDOW_TERMS]) for start in starts]

    def scores(self) -> dict[str, float]:
        """Of the cases that have most of the words, or whose title a longer report mostly says."""
        shares = {clues.id: share for clues in self._cases if (share := self._share_of_text(clues))}
        best = max(shares.values(), default=0)
        scores = {
            case: score for case, score in self._bm25().items() if shares.get(case, -1) >= best * _SHARES["near_best"]
        }
        highest = max(scores.values(), default=0)
        return {case: score for case, score in scores.items() if score >= highest * _SHARES["score"]}

    def title_coverage(self, clues: Clues) -> float:
        """Half for words anywhere in the text, half for words near each other, since a long text has every word."""
        together = max((self._share(clues.title, window.__contains__) for window in self._windows), default=0)
        return (together + self._share(clues.title, self._all.__contains__)) / 2

    def _share_of_text(self, clues: Clues) -> float:
        """0 if it is too little. The words of a version are for ranking only, since few cases name theirs."""
        heading, body = {*clues.title, *clues.names}, set(clues.body)
        asked = [term for term in self._query if "." not in term]
        if len(asked) == 1 and not self._versions <= heading | body:
            return 0  # "python 3.12" is not about every case that says python.
        share = self._share(asked, lambda term: 1 if term in heading else _SHARES["in_body"] * (term in body))
        coverage = self.title_coverage(clues) if len(self._all.intersection(clues.title)) >= _TITLE_TERMS else 0
        return max(share if share >= _SHARES["query"] else 0, coverage if coverage >= _SHARES["title"] else 0)

    def _share(self, terms: Iterable[str], credit: Callable[[str], float]) -> float:
        """A term weighs more the fewer cases have it."""
        total = found = 0.0
        for term in terms:
            count = self._counts[term]
            weight = math.log(1 + len(self._cases) / (count or 1)) * (1 if count else _SHARES["unknown"])
            total += weight
            found += weight * credit(term)
        return found / total if total else 0

    def _bm25(self) -> dict[str, float]:
        """A field has each term once."""
        k, b, d = _BM25["k"], _BM25["b"], _BM25["d"]
        sums: dict[str, float] = dict.fromkeys((clues.id for clues in self._cases), 0)
        matched: dict[str, set[str]] = {case: set() for case in sums}
        for field, boost in _BOOST.items():
            lengths = {clues.id: len(getattr(clues, field)) for clues in self._cases}
            found = {clues.id: self._all.intersection(getattr(clues, field)) for clues in self._cases}
            counts = Counter(term for terms in found.values() for term in terms)
            average = sum(lengths.values()) / (len(lengths) or 1)
            for case, terms in found.items():
                for term in sorted(terms):
                    rarity = math.log(1 + (len(lengths) - counts[term] + 0.5) / (counts[term] + 0.5))
                    sums[case] += boost * rarity * (d + (k + 1) / (1 + k * (1 - b + b * lengths[case] / average)))
                matched[case] |= terms
        return {case: score * len(matched[case]) for case, score in sums.items() if score}
