"""The processes that descend from the supervisor: what they use, and ending them."""

import time
from collections.abc import Collection
from contextlib import suppress

import psutil

MAX_PROCESSES = 512
_CENSUS_SECONDS = 0.5  # Listing descendants reads every process of the machine.
_EXACT_CENSUS_SECONDS = 0.05
_HOST_RESERVE_BYTES = 256 * 2**20


class ProcessTree:
    def __init__(self, memory_limit: int, spared: Collection[int], exact: bool = False) -> None:
        """`exact` is for when the peak is what is measured, and not just a limit."""
        self._census_seconds = _EXACT_CENSUS_SECONDS if exact else _CENSUS_SECONDS
        self._roughly_up_to = 0 if exact else memory_limit
        self.peak_bytes = 0
        self._memory_limit = memory_limit
        self._spared = spared
        self._members: list[psutil.Process] = []
        self._next_census = 0.0

    def limit_reached(self) -> str | None:
        if time.monotonic() >= self._next_census:
            self._members = _living_descendants(self._spared)
            self._next_census = time.monotonic() + self._census_seconds
        memory = _memory_of(self._members, self._roughly_up_to)
        self.peak_bytes = max(self.peak_bytes, memory)
        if memory > self._memory_limit:
            return "memory"
        if memory > _HOST_RESERVE_BYTES > psutil.virtual_memory().available:
            return "starved"
        return "processes" if len(self._members) > MAX_PROCESSES else None


def end_descendants(spared: Collection[int] = ()) -> None:
    give_up = time.monotonic() + 10
    while (tree := _living_descendants(spared)) and time.monotonic() < give_up:
        for process in tree:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.005)


def _living_descendants(spared: Collection[int]) -> list[psutil.Process]:
    living = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.pid not in spared and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def _memory_of(tree: list[psutil.Process], limit: int) -> int:
    resident = proportional = 0
    for process in tree:
        with suppress(psutil.Error):
            resident += process.memory_info().rss
    if resident <= limit or len(tree) == 1:
        return resident
    # Forked workers share most of their pages. Counting those once is slow, so it is left until it matters.
    for process in tree:
        with suppress(psutil.Error):
            usage = process.memory_full_info()
            proportional += getattr(usage, "pss", usage.uss)
    return proportional
