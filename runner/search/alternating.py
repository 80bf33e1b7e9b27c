"""Sampling two noisy things in turns, until a rank test can tell. Pure: it is handed the way to take a sample."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from repro.registry.verdict.ranks import Ratio, ratio_of

SAMPLED_TOLERANCE = 0.1
MAX_RUNS_OF_A_SIDE = 40
_USUALLY_A_STEP = 1.25
_LOPSIDED = 6


@dataclass(frozen=True)
class Sampled:
    baseline: tuple[float, ...]
    values: tuple[float, ...]
    ratio: Ratio
    verdict: bool | None
    """None if it still could not tell after the most runs allowed."""


def smallest_step(ends: Ratio, tolerance: float | None) -> float:
    """Beside a large difference between the ends, a small one is a distraction, unless the user asks for it."""
    if tolerance is not None:
        return 1 + tolerance
    whole = max(ends.estimate, 1 / ends.estimate)
    return max(1 + SAMPLED_TOLERANCE, min(math.pow(whole, 0.25), max(_USUALLY_A_STEP, whole / 16)))


def alternate(
    baseline: Callable[[], float], other: Callable[[], float], tell: Callable[[Ratio], bool | None], cost: float = 1
) -> Sampled:
    """Each round is symmetric, so that a machine which speeds up or slows down favours neither.

    `cost` is how much longer `other` takes. Three runs of a slow side tell as much as six, beside twelve of a fast one.
    """
    bases: list[float] = []
    values: list[float] = []
    cheap, dear = ((bases, baseline), (values, other))[:: 1 if cost >= 1 else -1]
    is_lopsided = max(cost, 1 / cost) >= _LOPSIDED
    while True:
        for samples, take in [cheap, cheap, dear, cheap, cheap] if is_lopsided else [cheap, dear, dear, cheap]:
            samples.append(take())
        ratio = ratio_of(values, bases)
        if ratio and ((verdict := tell(ratio)) is not None or len(cheap[0]) >= MAX_RUNS_OF_A_SIDE):
            return Sampled(tuple(bases), tuple(values), ratio, verdict)
