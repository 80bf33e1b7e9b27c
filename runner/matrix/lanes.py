"""Handing out ordered work so that each thread gets neighbours, which can share a fork server."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Generic, TypeVar

_T = TypeVar("_T")


class Lanes(Generic[_T]):
    def __init__(self, work: Sequence[_T]) -> None:
        self._lanes: dict[int | None, deque[_T]] = {None: deque(work)}
        self._lock = threading.Lock()

    def take(self) -> _T:
        """The next in this thread's lane. A thread that has none left takes the far half of the longest lane."""
        thread = threading.get_ident()
        with self._lock:
            if not self._lanes.get(thread):
                owner = max(self._lanes, key=lambda owner: len(self._lanes[owner]))
                longest = self._lanes[owner]
                share = len(longest) if owner is None else (len(longest) + 1) // 2
                self._lanes[thread] = deque(reversed([longest.pop() for _ in range(share)]))
            return self._lanes[thread].popleft()
