"""Checking a row's forked results in plain processes."""

import math
import random
from collections.abc import Mapping

from repro.registry.history import History
from repro.registry.verdict import Reading
from repro.registry.verdict.forks import forks_at_changes

SAMPLED_SHARE = 0.05


def to_confirm(history: History, readings: Mapping[str, Reading]) -> list[str]:
    """The forks beside each change, those that contradict what was known, and a random sample of the others.

    `readings` are the new ones. A change may lie between one of them and a fork in `history`.
    """
    forks = [release for release, reading in readings.items() if reading.forked]
    surprises = [
        release
        for release in forks
        if release in history.measured and history.measured[release].verdict.kind != readings[release].verdict.kind
    ]
    needed = list(dict.fromkeys([*forks_at_changes({**history.measured, **readings}), *surprises]))
    others = [release for release in forks if release not in needed]
    return needed + random.sample(others, math.ceil(SAMPLED_SHARE * len(others)))
