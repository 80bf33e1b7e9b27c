"""What a forked run may stand for. It never decides where a verdict changes, and never stands alone."""

from collections.abc import Mapping
from itertools import groupby

from packaging.version import Version

from repro.registry.verdict.reading import Reading


def vouched_for(readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """Of readings by release, the plain ones, and the forked ones that plain ones keep away from every change."""
    if not any(reading.forked for reading in readings.values()):
        return dict(readings)
    stretches, kept = _alike(readings), set()
    for stretch in stretches:
        if plain := [position for position, release in enumerate(stretch) if not readings[release].forked]:
            first = 0 if stretch is stretches[0] else plain[0]
            last = len(stretch) if stretch is stretches[-1] else plain[-1]
            kept.update(stretch[first : last + 1])
    return {release: reading for release, reading in readings.items() if release in kept}


def forks_at_changes(readings: Mapping[str, Reading]) -> list[str]:
    """The releases on either side of a change of verdict that have only been forked."""
    stretches = _alike(readings)
    sides = [stretch[-1] for stretch in stretches[:-1]] + [stretch[0] for stretch in stretches[1:]]
    return [release for release in dict.fromkeys(sides) if readings[release].forked]


def _alike(readings: Mapping[str, Reading]) -> list[list[str]]:
    in_order = sorted(readings, key=Version)
    return [list(stretch) for _, stretch in groupby(in_order, lambda release: readings[release].verdict.kind)]
