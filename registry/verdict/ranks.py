"""Whether one set of noisy measurements is larger than another, by ranks alone, so that outliers do no harm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

from repro.registry.util import format_size

INTERVAL_CONFIDENCE = 0.995
"""For one look at the samples. A comparison takes several, and each step is then confirmed with new samples."""

_Z_SCORE = NormalDist().inv_cdf((1 + INTERVAL_CONFIDENCE) / 2)


@dataclass(frozen=True)
class Ratio:
    estimate: float
    low: float
    high: float

    @property
    def inverse(self) -> "Ratio":
        return Ratio(1 / self.estimate, 1 / self.high, 1 / self.low)

    def reaches(self, factor: float) -> bool | None:
        """Whether it is nearer to `factor` squared than to 1. None until the interval rules the farther one out."""
        if factor < 1:
            return self.inverse.reaches(1 / factor)
        if self.estimate >= factor:
            return True if self.low > 1 else None
        return False if self.high < factor**2 else None

    def differs(self, factor: float) -> bool | None:
        """Whether it reaches `factor` in either direction."""
        return self.reaches(factor if (self.estimate >= 1) == (factor >= 1) else 1 / factor)

    def __str__(self) -> str:
        return f"{times(self.estimate)} ({_digits(self.low)} to {_digits(self.high)})"


def ratio_of(values: Sequence[float], baseline: Sequence[float]) -> Ratio | None:
    """The Hodges-Lehmann estimate, with the ratios that a Mann-Whitney test accepts. None with too few values."""
    # The chance that two samples of one distribution do not overlap at all.
    if 2 / math.comb(len(values) + len(baseline), len(values)) > 1 - INTERVAL_CONFIDENCE:
        return None
    ratios = sorted(value / base for value in values for base in baseline)
    deviation = math.sqrt(len(ratios) * (len(values) + len(baseline) + 1) / 12)
    rejected = max(0, math.floor(len(ratios) / 2 - _Z_SCORE * deviation))
    return Ratio(median(ratios), ratios[rejected], ratios[-1 - rejected])


def value_in_words(value: float, unit: str) -> str:
    return format_size(round(value)) if unit == "bytes" else f"{value:.3g} s" if unit == "s" else f"{value:.5g}"


def times(ratio: float) -> str:
    return f"{_digits(ratio)}\N{MULTIPLICATION SIGN}"


def _digits(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 100 else f"{ratio:#.3g}" if ratio >= 0.995 else f"{ratio:#.2g}"
