"""The numbers of a run that may stand for its time or its memory."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

import regex

from repro.registry.errors import InputError
from repro.registry.model import Evidence, Measure
from repro.registry.model.measure import Unit
from repro.registry.util import PatternTooSlow, match_within_limit, shorten

_UNITS: dict[str, tuple[float, Unit]] = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), (1, "s")),
    **dict.fromkeys(("min", "mins", "minutes"), (60, "s")),
    **{name: (scale, "s") for name, scale in (("ms", 1e-3), ("us", 1e-6), ("\N{MICRO SIGN}s", 1e-6), ("ns", 1e-9))},
    **{f"{prefix}b": (1000**power, "bytes") for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": (1024**power, "bytes") for power, prefix in enumerate("kmgt", 1)},
}
_SECONDS = r" ?(?:[mun]?s|secs?|seconds|min)(?![\w/])"
_NUMBER = r"(\d+\.\d+(?:e-\d+)?)"
_PRINTED_TIME = re.compile(
    rf"(?i)(?<![a-z])(?:seconds|secs|elapsed|took|time|duration|latency)(?: ?\(\w+\))?[ :=]{{1,4}}{_NUMBER}(?![\d.:])"
    rf"|(?<![\w.]){_NUMBER}{_SECONDS}"
)
_FEWEST_TICKS = 30
"""A time that is printed more coarsely would seem to step where it is only rounded the other way."""


@dataclass(frozen=True)
class Figure:
    name: str
    unit: Unit
    read: Callable[[Evidence], float | None]
    is_printed: bool = False


def figures_for(measure: Measure, runs: Sequence[Evidence]) -> list[Figure]:
    """Those that each of the `runs` has, the most telling first."""
    if measure.figure:
        return [_printed_figure("the printed figure", measure.figure, runs[0])]
    if measure.kind == "memory":
        gpu = Figure("the peak of GPU memory", "bytes", lambda evidence: evidence.gpu_memory_bytes or None)
        host = Figure("the peak of memory", "bytes", lambda evidence: evidence.peak_memory_bytes or None)
        return [gpu, host] if all(map(gpu.read, runs)) else [host]
    return [*_printed_time(runs), Figure("the script's time", "s", lambda evidence: evidence.seconds)]


def _printed_time(runs: Sequence[Evidence]) -> list[Figure]:
    """Only where each run prints one time and no more, in the same words."""
    found = [list(_PRINTED_TIME.finditer(run.results.stdout if run.results else "")) for run in runs]
    if any(len(times) != 1 for times in found):
        return []
    numbers = [time[1] or time[2] for (time,) in found]
    forms = {time[0].partition(number)[0] for (time,), number in zip(found, numbers, strict=True)}
    if len(forms) > 1 or max(Decimal(number) / _tick(Decimal(number)) for number in numbers) < _FEWEST_TICKS:
        return []
    before = forms.pop()
    pattern = rf"{re.escape(before)}(?<![\d.]){_NUMBER}" + ("" if before else rf"(?={_SECONDS})")
    return [
        _printed_figure(
            f"the time that it prints as `{before}…`" if before else "the time that it prints", pattern, runs[0]
        )
    ]


def _printed_figure(name: str, pattern: str, example: Evidence) -> Figure:
    """A script may choose its unit by the size of the number, so each number is read with the unit that follows it."""
    unit = found[1] if (found := _printed(pattern, example)) else ""

    def read(evidence: Evidence) -> float | None:
        found = _printed(pattern, evidence)
        return found[0] if found and found[1] == unit else None

    return Figure(name, unit, read, is_printed=True)


def _printed(pattern: str, evidence: Evidence) -> tuple[float, Unit] | None:
    """From the last match, on standard output if there is one."""
    for text in (evidence.results.stdout, evidence.results.stderr) if evidence.results else ():
        try:
            last, found = None, match_within_limit(pattern, text, regex.M)
            while found:
                last, text = found, text[max(found.end(), 1) :]
                found = match_within_limit(pattern, text, regex.M) if text else None
            if last and (number := Decimal((last[1] or "").replace(",", ""))).is_finite() and number >= 0:
                word = re.match(r" ?(\w+)(?![\w/])", last.string[last.end(1) :])
                scale, unit = _UNITS.get(word[1].lower() if word else "", (1, ""))
                return float(number or _tick(number) / 2) * scale, unit  # A ratio needs more than nothing.
        except PatternTooSlow:
            raise InputError(f"The pattern /{shorten(pattern, 80)}/ takes too long to match, so simplify it.") from None
        except InvalidOperation:
            return None
    return None


def _tick(number: Decimal) -> Decimal:
    """The value of its last digit."""
    return Decimal(1).scaleb(int(number.as_tuple().exponent))
