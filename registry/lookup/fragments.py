"""An error as someone remembers it: each of its names is in one message that was measured, perhaps with a typo.

Only the words of a case's own title and symptoms mend a typo here, so no other case's results need be read.
"""

import re
from collections.abc import Sequence

from repro.registry.lookup.clues import Clues
from repro.registry.lookup.spelling import near_words
from repro.registry.lookup.terms import STOP_WORDS

_DOTTED = re.compile(r"[a-z0-9_]+(?:\.[a-z0-9_]+)*")


class Fragment:
    def __init__(self, text: str) -> None:
        self._names = [name.split(".") for name in set(_DOTTED.findall(text.lower())) - STOP_WORDS]

    def may_be_in(self, results: str, headline: Sequence[str]) -> bool:
        """False only where `share_of` would be 0. `results` are a case's, unparsed."""
        # pytest leaves this class out of its reports.
        results = f"{results.lower()} assertionerror"
        return all(
            word in results or any(other in results for other in _meant(word, headline))
            for name in self._names
            for word in name
        )

    def share_of(self, clues: Clues) -> float:
        """How much it says of the message that has all of it."""

        def is_among(name: list[str], said: set[str]) -> bool:
            if ".".join(name) in said:
                return True
            mended = (
                [*name[:place], other, *name[place + 1 :]]
                for place, word in enumerate(name)
                for other in _meant(word, clues.headline)
            )
            return any(".".join(parts) in said for parts in mended)

        messages = (set(_DOTTED.findall(message.lower())) for message in clues.messages)
        having = (said for said in messages if said and all(is_among(name, said) for name in self._names))
        return max((len(self._names) / len(said) for said in having), default=0)


def _meant(word: str, headline: Sequence[str]) -> list[str]:
    return [other for others in near_words(word, headline) for other in others]
