"""Measured values over the releases, as bars."""

import math
from collections.abc import Mapping
from itertools import groupby

from repro.cli.report.model import Line, Verbatim
from repro.cli.terminal import OUTCOME_STYLE, OUTCOME_WORDS, Style
from repro.registry.util import counted, shorten, span
from repro.registry.verdict import Reading, value_in_words
from repro.runner.comparing import Comparisons

_BAR_WIDTH = 40
_LIKENESSES = {"good": "like --good", "bad": "like --bad", "neither": "like neither"}


def plot(found: Comparisons, labels: Mapping[str, str], readings: Mapping[str, Reading]) -> Verbatim:
    """`labels` has every release, in order."""
    texts = {point: value_in_words(value, found.ends.unit) for point, value in found.values.items()}
    largest = max((abs(value) for value in found.values.values() if math.isfinite(value)), default=0)
    width, text_width = max(len(labels[point]) for point in readings), max(map(len, texts.values()), default=0)
    lines: list[Line] = [[(found.ends.figure[:1].upper() + found.ends.figure[1:], Style.FAINT)]] if texts else []
    for was_run, points in groupby(labels, readings.__contains__):
        if not was_run:
            skipped = list(points)
            lines.append([(f"{'':<{width}}  {span(skipped)}: {counted(len(skipped), 'release')} not run", Style.FAINT)])
            continue
        for point in points:
            verdict, start = readings[point].verdict, f"{labels[point]:<{width}}  "
            style = OUTCOME_STYLE[verdict.outcome]
            if point not in found.likenesses:
                lines.append([start, (f"{OUTCOME_WORDS[verdict.outcome]}: {shorten(verdict.detail, 80)}", style)])
                continue
            value = abs(found.values.get(point, 0))
            length = math.ceil(_BAR_WIDTH * value / largest) if largest and math.isfinite(value) else 0
            bar = f"{'█' * length:<{_BAR_WIDTH}}  {texts.get(point, ''):>{text_width}}  " if texts else ""
            lines.append([start, (bar + _LIKENESSES[found.likenesses[point]], style)])
    return Verbatim(lines)
