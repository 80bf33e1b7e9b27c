"""Letting work share the machine, or have it alone."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Gate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._sharing = 0
        self._entries = 0
        self._wanted_alone = 0
        self._occupied = False

    @contextmanager
    def shared(self) -> Iterator[Callable[[], bool]]:
        """Yields a function that says whether this work has, so far, happened to be alone."""
        with self._changed:
            self._changed.wait_for(lambda: not self._wanted_alone)
            self._sharing += 1
            self._entries += 1
            entry = self._entries if self._sharing == 1 else None
        try:
            yield lambda: entry == self._entries
        finally:
            with self._changed:
                self._sharing -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[Callable[[], bool]]:
        with self._changed:
            self._wanted_alone += 1
            self._changed.wait_for(lambda: not self._sharing and not self._occupied)
            self._occupied = True
        try:
            yield lambda: True
        finally:
            with self._changed:
                self._occupied = False
                self._wanted_alone -= 1
                self._changed.notify_all()
