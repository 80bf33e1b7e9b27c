"""The values that a case of output, time or memory had at each measured release."""

from dataclasses import dataclass
from statistics import median

from repro.registry.history import History
from repro.registry.model import Contrast
from repro.registry.verdict import ratio_of, value_in_words
from repro.site import paths
from repro.site.looks import LOOKS, Look


@dataclass(frozen=True)
class Point:
    release: str
    href: str
    look: Look
    words: str
    length: float
    """Like the interval's ends, a percentage of the widest."""
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Plot:
    caption: str
    points: list[Point]


def plot_of(history: History) -> Plot | None:
    measured = ((release.version, history.measured.get(release.version)) for release in history.releases)
    contrasts = {
        version: contrast
        for version, reading in measured
        if reading and reading.evidence and (contrast := reading.evidence.contrast) and contrast.values
    }
    if not contrasts:
        return None
    extents = {version: _extent(contrast) for version, contrast in contrasts.items()}
    widest = max(extent[-1] for _, extent in extents.values()) or 1
    evidence, points = paths.evidence(history.case.id, history.device), []
    for version, (words, extent) in extents.items():
        length, *ends = (round(100 * value / widest, 2) for value in extent)
        look, interval = LOOKS[history.states[version]], (ends[0], ends[1]) if ends else None
        points.append(Point(version, paths.link(evidence, version), look, words, length, interval))
    first = next(iter(contrasts.values()))
    relative = (
        f", as a multiple of that of {first.against}, which ran in turns with it" if len(first.values) > 1 else ""
    )
    return Plot(first.figure + relative, points)


def _extent(contrast: Contrast) -> tuple[str, list[float]]:
    """Its words, and its length followed by the ends of its interval, if it has one."""
    words = value_in_words(value := median(contrast.values), contrast.unit)
    if ratio := ratio_of(contrast.values, contrast.baseline):
        return f"{ratio}, {words}", [ratio.estimate, ratio.low, ratio.high]
    return words, [abs(value)]
