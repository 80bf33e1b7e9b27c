"""What holds along a list of releases, written once for each run of releases that are alike."""

from collections.abc import Callable, Sequence
from itertools import groupby


def runs(versions: Sequence[str], value_at: Callable[[str], object]) -> list[tuple[int, int, object]]:
    """The first and the last position of each run, and its value. Runs without a value are left out."""
    groups = groupby(range(len(versions)), lambda position: value_at(versions[position]))
    return [(positions[0], positions[-1], value) for value, group in groups if value and (positions := list(group))]
