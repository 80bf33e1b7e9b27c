"""Everything that probing needs, opened once."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Self

from repro.registry.filesystem import Home
from repro.registry.store import Store
from repro.runner.backends.choice import Where, open_backend
from repro.runner.events import Observer, ignore
from repro.runner.host.process import Stop
from repro.runner.index.releases import ReleaseFinder
from repro.runner.index.settings import discover_indexes
from repro.runner.measure.prober import Prober
from repro.runner.planning.planner import Planner
from repro.runner.planning.resolver import Resolver
from repro.runner.uv.command import Uv


@dataclass(frozen=True, kw_only=True)
class Settings:
    where: Where = field(default_factory=Where)
    jobs: int | None = None
    """By default, as many as the cores and memory allow for a case, and one for any other script."""
    fresh: bool = False
    """Ignore stored and published results."""
    torch_backend: str | None = None
    home: Home | None = None
    dates_from: Sequence[str] = ()
    """Addresses of indexes, or saved files, that give the upload dates that the index in use lacks."""


class Session:
    """Use it as a context manager: leaving it ends every process that it started."""

    def __init__(self, settings: Settings | None = None, observer: Observer = ignore) -> None:
        self.settings = settings = settings or Settings()
        self.observer = observer
        self.home = settings.home or Home.locate()
        self.stop = Stop()
        self.indexes = discover_indexes(settings.torch_backend, settings.dates_from)
        with ExitStack() as stack:
            self.store = stack.enter_context(Store(self.home.database))
            self.backend = open_backend(settings.where, self.home, self.indexes, self.stop, observer)
            stack.callback(self.backend.close)
            stack.callback(self.stop.set)
            self.releases = ReleaseFinder(self.indexes, self.store, observer)
            self.uv = Uv(self.indexes, self.home.uv_cache, self.stop)
            resolver = Resolver(self._planning_uv(stack), self.releases, self.backend.target_platform())
            platform = self.backend.host().platform
            self.planner = Planner(resolver, self.releases, self.store, self.indexes, platform, settings.fresh)
            self.prober = Prober(self.backend, self.store, self.stop, observer, settings.jobs, settings.fresh)
            self._closing = stack.pop_all()

    def _planning_uv(self, stack: ExitStack) -> Uv:
        if self.releases.dates is None:
            return self.uv
        from repro.runner.uv.dated import DatedUv  # Slow to import.

        return stack.enter_context(closing(DatedUv(self.indexes, self.releases.dates, self.home.uv_cache, self.stop)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()
