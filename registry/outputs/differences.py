"""How two outputs differ. Numbers are compared as numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median

from repro.registry.outputs.arrays import Array
from repro.registry.outputs.lines import LikeAVersion, Token, paired
from repro.registry.outputs.printout import NumberPlace, Printout, Repeated, are_close, varies
from repro.registry.util import shorten

DEFAULT_TOLERANCE = 1e-5
NOISE_MARGIN = 3
"""Numbers that vary must lie this many times further apart than either side's runs do among themselves."""
MAX_DIFFERENCES = 20

_ROUNDING_NEAR_ZERO = 1e-12
_Column = tuple[tuple[str, ...], int]


@dataclass(frozen=True)
class Difference:
    source: str
    old: str | None
    new: str | None
    place: NumberPlace | None = None
    """Set where a number differs."""

    def __str__(self) -> str:
        old, new = (shorten(text or "", 110) for text in (self.old, self.new))
        if self.old is None or self.new is None:
            return f"{self.source} {'gains' if new else 'loses'} `{old or new}`"
        return f"in {self.source}, `{old}` becomes `{new}`"


def differences(old: Printout, new: Printout, tolerance: float = DEFAULT_TOLERANCE) -> list[Difference]:
    """The first few. What was too large to keep on either side is not compared."""
    if any(run in new.runs for run in old.runs):
        return []
    unkept = (*old.too_large, *new.too_large)
    found = (
        difference
        for kind in (_in_texts, _in_arrays)
        for difference in kind(old, new, tolerance)
        if not any(f"{difference.source}: ".startswith(f"{name}: ") for name in unkept)
    )
    return list(islice(found, MAX_DIFFERENCES))


def steadiness_lost(old: Printout, new: Printout, tolerance: float = DEFAULT_TOLERANCE) -> list[Difference]:
    """What is the same in all runs of one side, and different in each run of the other, as when a seed is ignored."""
    found = []
    for source in (source for source in old.texts if source in new.texts):
        olds, news = old.texts[source], new.texts[source]
        for ours, theirs in paired([one.line for one in olds], [one.line for one in news]):
            if ours is not None and theirs is not None and (olds[ours].versions or news[theirs].versions):
                kinds = [len(one.apart_from_times(tolerance)) for one in (olds[ours], news[theirs])]
                found += _unsteady(source, (olds[ours].line.text, news[theirs].line.text), kinds, (old, new))
    for name in (name for name in old.arrays if name in new.arrays):
        sides = old.arrays[name], new.arrays[name]
        kinds = [1 + sum(not are_close(side[0].values, one.values, tolerance) for one in side[1:]) for side in sides]
        found += _unsteady(name, (sides[0][0].form, sides[1][0].form), kinds, (old, new))
    return found[:MAX_DIFFERENCES]


def _unsteady(source: str, texts: Sequence[str], kinds: Sequence[int], sides: Sequence[Printout]) -> list[Difference]:
    """`kinds` counts how many distinct values each side had."""
    erratic = [count == len(side.runs) > 1 for count, side in zip(kinds, sides, strict=True)]
    if 1 not in kinds or not any(erratic):
        return []
    old, new = (text + (" (different in each run)" if it else "") for text, it in zip(texts, erratic, strict=True))
    return [Difference(source, old, new)]


def _in_texts(old: Printout, new: Printout, tolerance: float) -> Iterator[Difference]:
    for source in dict.fromkeys([*old.texts, *new.texts]):
        sides = [side.texts.get(source, []) for side in (old, new)]
        occasional = old.occasional | new.occasional
        olds, news = ([found for found in side if found.line.words not in occasional] for side in sides)
        spreads, seen = _column_spreads([*olds, *news]), Counter[tuple[str, ...]]()
        for ours, theirs in paired([found.line for found in olds], [found.line for found in news]):
            if ours is None or theirs is None:
                lost, gained = (
                    None if at is None else side[at].line.text for side, at in ((olds, ours), (news, theirs))
                )
                yield Difference(source, lost, gained)
            elif (position := _first_difference(olds[ours], news[theirs], spreads, tolerance)) is not None:
                before, after = olds[ours].line, news[theirs].line
                place = NumberPlace(source, before.words, seen[before.words], position)
                is_number = before.words == after.words and not isinstance(before.tokens[position], str)
                yield Difference(source, before.text, after.text, place if is_number else None)
            if ours is not None:
                seen[olds[ours].line.words] += 1


def _column_spreads(lines: Sequence[Repeated]) -> dict[_Column, float]:
    """Among many noisy numbers, some have runs that are close by luck. So lines of one form share their noise."""
    spreads: defaultdict[_Column, float] = defaultdict(float)
    for found in (found for found in lines if found.versions and found.steady_length is None):
        words = found.line.words
        for position in range(len(words)):
            if numbers := _numbers(found.at(position)):
                spreads[words, position] = max(spreads[words, position], _spread(numbers))
    return spreads


def _first_difference(old: Repeated, new: Repeated, spreads: dict[_Column, float], tolerance: float) -> int | None:
    lengths = [len(side.line.tokens) for side in (old, new)]
    steady = [length for side in (old, new) if (length := side.steady_length) is not None]
    for position in range(min(*lengths, *steady)):
        olds, news = old.at(position), new.at(position)
        if all(isinstance(token, LikeAVersion) for token in (*olds, *news)):
            continue
        if (before := _numbers(olds)) and (after := _numbers(news)):
            noise = max(spreads.get((side.line.words, position), 0) for side in (old, new))
            if _are_apart(before, after, tolerance, noise) and not (old.is_a_time(position) or new.is_a_time(position)):
                return position
        elif not (varies(olds) or varies(news)) and olds[0] != news[0]:
            return position
    return None if steady or lengths[0] == lengths[1] else 0


def _in_arrays(old: Printout, new: Printout, tolerance: float) -> Iterator[Difference]:
    for name in dict.fromkeys([*old.arrays, *new.arrays]):
        olds, news = old.arrays.get(name, []), new.arrays.get(name, [])
        if any(varies([array.form for array in side]) for side in (olds, news)):
            continue
        before, after = (side[0].form if side else None for side in (olds, news))
        if before != after:
            yield Difference(name, before, after)
        elif olds[0].values != news[0].values:
            yield from _in_values(name, olds, news, tolerance)


def _in_values(name: str, olds: Sequence[Array], news: Sequence[Array], tolerance: float) -> Iterator[Difference]:
    befores, afters = (list(zip(*(array.values for array in side), strict=True)) for side in (olds, news))
    noise = max(map(_spread, (*befores, *afters))) if len(olds) + len(news) > 2 else 0
    # An element near zero has the rounding error of the larger ones that it was computed from.
    typical = median([abs(value) for value in olds[0].values if math.isfinite(value)] or [0])
    elements = enumerate(zip(befores, afters, strict=True))
    apart = [at for at, (old, new) in elements if old != new and _are_apart(old, new, tolerance, noise, typical)]
    if apart:
        worst = max(apart, key=lambda at: gap if (gap := abs(befores[at][0] - afters[at][0])) >= 0 else math.inf)
        old, new = (f"{olds[0].index(worst)} = {side[worst][0]:.8g}".removeprefix(" = ") for side in (befores, afters))
        others = f", the largest change of {len(apart):,} among {len(befores):,} values" if len(befores) > 1 else ""
        yield Difference(name, old, new + others, NumberPlace(name, (), 0, worst))


def _numbers(tokens: Sequence[Token]) -> list[float]:
    """Empty unless all are."""
    numbers = [token for token in tokens if not isinstance(token, str)]
    return numbers if len(numbers) == len(tokens) else []


def _spread(values: Sequence[float]) -> float:
    finite = [value for value in values if math.isfinite(value)]
    return max(finite) - min(finite) if finite else 0


def _are_apart(old: Sequence[float], new: Sequence[float], tolerance: float, noise: float, typical: float = 0) -> bool:
    if not all(map(math.isfinite, (*old, *new))):
        olds, news = ({"finite" if math.isfinite(value) else repr(value) for value in side} for side in (old, new))
        return olds.isdisjoint(news)
    gap = max(min(old) - max(new), min(new) - max(old))
    is_whole = all(isinstance(value, int) for value in (*old, *new))  # Such as token ids.
    allowed = (
        0 if is_whole else tolerance * max(abs(old[0]), abs(new[0]), typical) + _ROUNDING_NEAR_ZERO * bool(tolerance)
    )
    return gap > allowed + (NOISE_MARGIN * noise if _spread(old) or _spread(new) else 0)
