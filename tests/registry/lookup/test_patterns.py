import random

import regex

from repro.registry.lookup.patterns import portable
from repro.registry.util import search_within_limit

PIECES = (
    *("a", "b", "A", "ab", " ", ".", "|", "?", "*", "+", "{0,2}", "{,}", "{", "^", r"\|", r"\(", r"\b", r"\x61"),
    *("(a|b)", "(?:ab)", "(?!ab)", "((a)|bb)", "[ab]", "[|(]", "[[:alpha:]b]"),
)


def test_skipping_a_pattern_by_its_phrases_loses_no_match(recwarn):
    chance, matches = random.Random(19), 0
    for _ in range(500):
        source = chance.choice(["", "(?i)"]) + "".join(chance.choices(PIECES, k=chance.randint(1, 5)))
        pattern = portable(source)
        flags = regex.ASCII | (regex.IGNORECASE if pattern.ignore_case else 0)
        for text in ("".join(chance.choices("aabbAB |({", k=chance.randint(0, 6))) for _ in range(10)):
            try:
                expected = search_within_limit(pattern.source, text, flags)
            except ValueError:
                break
            assert pattern.search(text) == expected, (source, text)
            matches += bool(expected)
    assert matches > 200
