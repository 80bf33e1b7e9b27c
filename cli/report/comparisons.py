"""What the reports of searches by output, time and memory add to those of searches for a failure."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from statistics import median

from repro.cli.report.model import Block, Line, Section, Verbatim
from repro.cli.terminal import Style
from repro.registry.model import Contrast
from repro.registry.util import shorten
from repro.registry.verdict import Transition, ratio_of, times
from repro.runner.comparing import Comparisons, Contrasted, Interval

CHANGED_OUTPUT = "changed its output"
_DIFFERENCES_SHOWN = 6
_VERBS = {"time": ("got {} slower", "got {} faster"), "memory": ("takes {} the memory", "takes {} less memory")}


def verb_for(transition: Transition, found: Comparisons | None, point: str) -> str:
    verb = "was fixed" if transition.kind == "fixed" else transition.kind
    if found is None:
        return verb
    measure, ratio = found.meter.measure, found.steps[point].ratio
    if ratio is None:
        return "was fixed" if transition.kind == "fixed" else CHANGED_OUTPUT
    if measure.figure:
        return f"{verb} ({times(ratio.estimate)})"
    more, less = _VERBS[measure.kind]
    return more.format(times(ratio.estimate)) if ratio.estimate > 1 else less.format(times(ratio.inverse.estimate))


def step_in_words(found: Comparisons, point: str, label: str) -> str:
    contrast, ratio = found.steps[point].contrast, found.steps[point].ratio
    if ratio is None:
        likeness = {"good": "that of --good", "bad": "that of --bad", "neither": "a third one"}
        whose = f", and is {likeness[found.likenesses[point]]}" if point in found.likenesses else ""
        return f"The output at {label} differs from that of {contrast.against}{whose}."
    return found.steps[point].in_words(label)


def comparison_facts(found: Comparisons | None) -> Iterator[str]:
    def seen(stretch: Interval) -> str:
        contrasted = stretch.comparison
        return f"{stretch.first} and {stretch.last}: {contrasted.ratio or contrasted.contrast.differences[0]}."

    if found:
        yield from (f"It changes, at no one place that was seen, between {seen(part)}" for part in found.unplaced)
        yield from (
            f"The runs vary too much to tell whether it changes between {seen(part)}" for part in found.undecided
        )
        yield from found.meter.remarks


def differences_shown(steps: Mapping[str, Contrasted]) -> list[Block]:
    blocks: list[Block] = []
    for label, step in steps.items():
        lines: list[Line] = []
        for source in dict.fromkeys(difference.source for difference in step.differences[:_DIFFERENCES_SHOWN]):
            lines.append([(f"@@ {source}", Style.FAINT)])
            for difference in (one for one in step.differences[:_DIFFERENCES_SHOWN] if one.source == source):
                sides = (("-", difference.old, Style.BAD), ("+", difference.new, Style.GOOD))
                lines += [[(f"{sign} {shorten(text, 400)}", style)] for sign, text, style in sides if text is not None]
        if len(step.differences) > _DIFFERENCES_SHOWN:
            lines.append([("@@ and more", Style.FAINT)])
        blocks += [Section(f"What changes at {label}", [Verbatim(lines, "diff")])] if lines else []
    return blocks


def step_data(found: Comparisons | None, point: str) -> dict[str, object]:
    return contrasted_data(found.steps.get(point) if found else None)


def contrasted_data(step: Contrasted | None) -> dict[str, object]:
    if step is None:
        return {}
    differences = [{"source": one.source, "old": one.old, "new": one.new} for one in step.differences]
    return _contrast_data(step.contrast) | {"differences": differences}


def point_data(found: Comparisons | None, point: str) -> dict[str, object]:
    if found is None:
        return {}
    runs = {"runs": found.runs[point]} if found.runs.get(point) else {}
    return {"like": found.likenesses.get(point), "value": _finite(found.values.get(point)), **runs}


def comparisons_data(found: Comparisons | None) -> dict[str, object]:
    def stretches(parts: list[Interval]) -> list[dict[str, object]]:
        return [{"from": part.first, "to": part.last} | _contrast_data(part.comparison.contrast) for part in parts]

    if found is None:
        return {}
    described = {"kind": found.meter.measure.kind, "figure": found.ends.figure, "unit": found.ends.unit}
    uncertain = {"unplaced": stretches([*found.unplaced]), "undecided": stretches([*found.undecided])}
    return {"measure": described | {"ends": _contrast_data(found.ends), "remarks": found.meter.remarks} | uncertain}


def _contrast_data(contrast: Contrast) -> dict[str, object]:
    before, at = (median(values) if values else None for values in (contrast.baseline, contrast.values))
    ratio = ratio_of(contrast.values, contrast.baseline)
    return {"values": {"before": before, "at": at}, "ratio": ratio and asdict(ratio)}


def _finite(value: float | None) -> float | str | None:
    """JSON has no word for the others."""
    return value if value is None or math.isfinite(value) else repr(value)
