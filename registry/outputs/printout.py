"""What several runs in one environment printed and saved, and what of that varied between them."""

import base64
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from repro.registry.model import Results
from repro.registry.outputs.arrays import Array, arrays_in
from repro.registry.outputs.lines import STDERR, STDOUT, Token, TokenLine, json_as_text, lines_of, paired

_LABEL = r"(time|seconds?|secs?|duration|latency|throughput|speed|pid|took|elapsed)(?![a-z])\w*\W*(in\W*)?"
_UNIT = r" (s|[mun]s|secs?|seconds?|mins?|minutes?|\w+ / s)\b"
_ALWAYS_A_TIME = re.compile(rf"(?i){_LABEL}\0{_UNIT}|\0 (it / s|s / it)\b")
_A_TIME_UNLESS_WHOLE = re.compile(r"(?i)(took|elapsed|runtime|per_second|per_sec)(?![a-z])\w*\W*(time\W*)?\0")
_A_TIME_IF_IT_VARIES = re.compile(rf"(?i){_LABEL}\0|\0{_UNIT}")
_CLOCK = re.compile(r"\d:\d\d")


class NumberPlace(NamedTuple):
    """Where a number is."""

    source: str
    words: tuple[str, ...]
    """Of its line. Empty in an array."""
    occurrence: int
    """Among the lines that have those words."""
    position: int


@dataclass
class Repeated:
    """One line, as each run had it."""

    line: TokenLine
    versions: list[TokenLine] = field(default_factory=list)

    def at(self, position: int) -> list[Token]:
        return [line.tokens[position] for line in (self.line, *self.versions)]

    @property
    def steady_length(self) -> int | None:
        """Where its length varies, how many tokens at its start never do."""
        lengths = {len(line.tokens) for line in (self.line, *self.versions)}
        if len(lengths) == 1:
            return None
        return next((at for at in range(min(lengths)) if varies(self.at(at))), min(lengths))

    def is_a_time(self, position: int) -> bool:
        """A time changes with the release and the machine's load, by more than a few runs show."""
        words = self.line.words
        around = " ".join([*words[max(0, position - 6) : position], "\0", *words[position + 1 : position + 4]])
        return bool(
            _ALWAYS_A_TIME.search(around)
            or (_A_TIME_UNLESS_WHOLE.search(around) and isinstance(self.line.tokens[position], float))
            or (_A_TIME_IF_IT_VARIES.search(around) and varies(self.at(position)))
        )

    def apart_from_times(self, tolerance: float) -> list[tuple[Token, ...]]:
        """Each run's version of it, less those that differ from an earlier one only in times or by rounding."""
        kept: list[tuple[Token, ...]] = []
        same_length = self.steady_length is None
        times = {
            at for at, word in enumerate(self.line.words) if _CLOCK.search(word) or (same_length and self.is_a_time(at))
        }
        for line in (self.line, *self.versions):
            tokens = tuple(token for at, token in enumerate(line.tokens) if at not in times)
            kept += [] if any(are_close(tokens, other, tolerance) for other in kept) else [tokens]
        return kept


def are_close(one: Sequence[Token], other: Sequence[Token], tolerance: float) -> bool:
    return len(one) == len(other) and all(
        repr(a) == repr(b)
        or (isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance))
        for a, b in zip(one, other, strict=True)
    )


def varies(values: Sequence[Token]) -> bool:
    return len(set(map(repr, values))) > 1  # NaN is like itself.


class Printout:
    def __init__(self, runs: Sequence[Results], packages: Mapping[str, str], stream: str = STDOUT) -> None:
        self.runs = runs
        self._stream = stream
        self._packages = packages
        self.occasional: set[tuple[str, ...]] = set()
        """The words of lines that only some runs had. It is filled with `texts`."""

    @cached_property
    def texts(self) -> dict[str, list[Repeated]]:
        """By stream or file. One that only some runs wrote, as under a random name, is left out."""
        distinct = [run for number, run in enumerate(self.runs) if run not in self.runs[:number]]
        first, *others = (dict(self._texts_of(run)) for run in distinct)
        shared = (source for source in first if all(source in other for other in others))
        return {source: self._repeated(first[source], [other[source] for other in others]) for source in shared}

    @cached_property
    def arrays(self) -> dict[str, list[Array]]:
        found: defaultdict[str, list[Array]] = defaultdict(list)
        shared = set.intersection(*(set(run.files) for run in self.runs))
        for name, content in dict.fromkeys(file for run in self.runs for file in sorted(run.files.items())):
            if name in shared and not _is_json(name):
                for key, array in arrays_in(name, base64.b64decode(content)).items():
                    found[key].append(array)
        return dict(found)

    @property
    def is_empty(self) -> bool:
        return not (self.arrays or any(self.texts.values()))

    @property
    def too_large(self) -> list[str]:
        named = {"stdout": STDOUT, "stderr": STDERR}
        sources = {named.get(name, name) for run in self.runs for name in run.too_large}
        return sorted(sources - ({STDOUT, STDERR} - {self._stream}))

    def varying(self) -> Iterator[str]:
        """The lines, arrays and files in which something is ignored, or compared only beyond its noise."""
        for lines in self.texts.values():
            for repeated in lines:
                times = (at for at, token in enumerate(repeated.line.tokens) if not isinstance(token, str))
                if any(line != repeated.line for line in repeated.versions) or any(map(repeated.is_a_time, times)):
                    yield repeated.line.text
        yield from (name for name, arrays in self.arrays.items() if len(arrays) > 1)
        yield from (name for name in self.runs[0].files if not all(name in run.files for run in self.runs))

    def number_at(self, place: NumberPlace) -> float | None:
        """In the first run."""
        if not place.words:
            values = self.arrays[place.source][0].values if place.source in self.arrays else ()
            return values[place.position] if place.position < len(values) else None
        lines = [found.line for found in self.texts.get(place.source, ()) if found.line.words == place.words]
        return float(lines[place.occurrence].tokens[place.position]) if place.occurrence < len(lines) else None

    def _texts_of(self, run: Results) -> Iterator[tuple[str, list[TokenLine]]]:
        yield self._stream, lines_of(run.stdout if self._stream == STDOUT else run.stderr, self._packages)
        for name in filter(_is_json, sorted(run.files)):
            yield name, lines_of(json_as_text(run.files[name]), self._packages)

    def _repeated(self, first: Sequence[TokenLine], others: Sequence[Sequence[TokenLine]]) -> list[Repeated]:
        lines = dict(enumerate(map(Repeated, first)))
        for other in others:
            for ours, theirs in paired(first, other):
                if ours is None or theirs is None:
                    self.occasional.add((other[theirs or 0] if ours is None else first[ours]).words)
                else:
                    lines[ours].versions.append(other[theirs])
        return list(lines.values())


def _is_json(name: str) -> bool:
    return name.endswith((".json", ".jsonl"))
