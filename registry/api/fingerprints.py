"""Recognising a message without keeping its text.

A fingerprint is a row of hashes, each of 16 letters and digits from the message's fixed parts. Case, spaces and
punctuation are dropped first, so it does not matter how the message was quoted or wrapped.
"""

import re
import zlib
from collections.abc import Iterable

from repro.registry.api.facts import MESSAGE_MARK

_CHUNK = 16
_DIGITS = 6
_FEWEST_CHUNKS = 2
_MOST_CHUNKS = 10
_ENOUGH_WHEN_CUT = 4
_LONGEST_TEXT = 4000


def _letters(text: str) -> bytes:
    return re.sub(r"[^a-z0-9]+", "", text.lower()).encode()


def _hash(chunk: bytes) -> str:
    return f"{zlib.crc32(chunk):08x}"[:_DIGITS]


def fingerprint(fixed_parts: Iterable[str]) -> str | None:
    """The leaf of a message's key. None if it has too little fixed text to be told from others."""
    hashes = []
    for part in map(_letters, fixed_parts):
        last = len(part) - _CHUNK
        hashes += [_hash(part[start : start + _CHUNK]) for start in (*range(0, last, _CHUNK), last) if last >= 0]
    return MESSAGE_MARK + "".join(hashes[:_MOST_CHUNKS]) if len(hashes) >= _FEWEST_CHUNKS else None


def opening(line: bytes) -> bytes:
    """Of a stored message: the hashes that a text must have in order to match it."""
    return line[len(MESSAGE_MARK) :][: _FEWEST_CHUNKS * _DIGITS]


class PastedMessage:
    def __init__(self, text: str) -> None:
        letters = _letters(text[:_LONGEST_TEXT])
        self._length = len(letters)
        self._ends = {_hash(letters[end - _CHUNK : end]): end for end in range(_CHUNK, len(letters) + 1)}
        self._encoded = {digits.encode() for digits in self._ends}

    def shares_text(self, line: bytes) -> bool:
        """A quick test of a stored line, by its first two hashes."""
        return line[1 : 1 + _DIGITS] in self._encoded or line[1 + _DIGITS : 1 + 2 * _DIGITS] in self._encoded

    def chunks_shared(self, leaf: str) -> int:
        return sum(digits in self._ends for digits in _hashes(leaf))

    def matches(self, leaf: str) -> bool:
        """Whether it is that message, or a long enough beginning of it."""
        hashes = _hashes(leaf)
        found = next((place for place, digits in enumerate(hashes) if digits not in self._ends), len(hashes))
        if found == len(hashes):
            return True
        return found >= _ENOUGH_WHEN_CUT and self._length - self._ends[hashes[found - 1]] < _CHUNK

    def share_explained(self, leaf: str) -> float:
        """How much of its beginning the fingerprint accounts for."""
        return min(1, self.chunks_shared(leaf) * _CHUNK / min(self._length or 1, _MOST_CHUNKS * _CHUNK))


def _hashes(leaf: str) -> list[str]:
    return [leaf[start : start + _DIGITS] for start in range(len(MESSAGE_MARK), len(leaf), _DIGITS)]
