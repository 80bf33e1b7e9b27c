"""A backend's fork servers."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Generic

from repro.runner.forking.stack import Connection, ForkServer, Held
from repro.runner.forking.stages import Preloading
from repro.runner.probe.job import Job


class ForkServers(Generic[Held]):
    def __init__(self, most_idle: int) -> None:
        self._most_idle = most_idle
        self._idle: list[tuple[object, ForkServer[Held]]] = []
        """The least recently used comes first."""
        self._unfit: set[object] = set()
        self._lock = threading.Lock()

    def is_futile(self, wanted: Preloading) -> bool:
        """Whether that torch has been found to fail, or to leave nothing that can be forked."""
        return wanted.key(wanted.stages[0]) in self._unfit

    @contextmanager
    def lend(
        self, job: Job, wanted: Preloading, setting: Hashable, connect: Callable[[], Connection]
    ) -> Iterator[ForkServer[Held]]:
        """The idle one that has most of what is wanted, or a new one. It serves only jobs with an equal `setting`."""
        key = (setting, job.environment.python, job.access, dict(job.variables))
        with self._lock:
            fitting = [server for theirs, server in self._idle if theirs == key and server.depth_for(wanted)]
            found = max(reversed(fitting), key=lambda server: server.depth_for(wanted), default=None)
            self._idle = [(theirs, server) for theirs, server in self._idle if server is not found]
        server = found or ForkServer(connect(), self._unfit)
        try:
            yield server
        except BaseException:
            server.close()
            raise
        with self._lock:
            self._idle += [] if server.is_closed else [(key, server)]
        self._trim()

    def close(self) -> None:
        """Those that are busy are closed when they come back."""
        self._most_idle = 0
        self._trim()

    def _trim(self) -> None:
        with self._lock:
            count = max(0, len(self._idle) - self._most_idle)
            surplus, self._idle = self._idle[:count], self._idle[count:]
        for _, server in surplus:
            server.close()
