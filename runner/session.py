"""Everything that probing needs, opened once."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from repro.registry.case import Target
from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.registry.stated import StatedEnvironment
from repro.registry.store import Store
from repro.registry.util import parse_requirement
from repro.runner.backends.choice import Where, open_backend
from repro.runner.comparing import declared_baseline
from repro.runner.events import Observer, ignore
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for, with_environment
from repro.runner.host.platforms import uv_platform
from repro.runner.host.process import Stop
from repro.runner.index.bundle import Bundle
from repro.runner.index.releases import ReleaseFinder
from repro.runner.index.settings import discover_indexes
from repro.runner.measure import Prober
from repro.runner.planning import Planner, Resolver
from repro.runner.planning.over_base import OverBase
from repro.runner.projects import CommandTarget, NotebookCommand, ProjectCommand, command_target
from repro.runner.showing import show_document, show_ignored_settings
from repro.runner.sources.wheels import Wheels
from repro.runner.uv import Uv
from repro.runner.uv.bundled import BundledUv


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
    fork: bool = True
    """Whether a search may send scouts, and a matrix may run forks."""
    bundle: Path | None = None
    """A folder from `repro bundle`. With it, nothing is fetched."""


def _open_bundle(settings: Settings) -> Bundle | None:
    if settings.bundle and settings.torch_backend:
        raise InputError("A bundle has only the index's builds of torch.", "For another build, use --base.")
    return Bundle(settings.bundle.expanduser().resolve()) if settings.bundle else None


class Session:
    """Use it as a context manager: leaving it ends every process that it started."""

    def __init__(
        self, settings: Settings | None = None, observer: Observer = ignore, filling: Bundle | None = None
    ) -> None:
        """`filling` is a bundle that is being made. Such a session plans for the bundle's machine, and runs nothing."""
        self.settings = settings = settings or Settings()
        self.observer = observer
        self.home = settings.home or Home.locate()
        self.stop = Stop()
        self.indexes = discover_indexes(settings.torch_backend, settings.dates_from)
        bundle = filling or _open_bundle(settings)
        if bundle and not filling:
            self.indexes = replace(self.indexes, bundle=bundle.folder, dates_from=())
        with ExitStack() as stack:
            self.store = stack.enter_context(Store(self.home.database))
            self.backend = open_backend(settings.where, self.home, self.indexes, self.stop, observer)
            stack.callback(self.backend.close)
            stack.callback(self.stop.set)
            self.base = self.backend.base()
            self.releases = ReleaseFinder(self.indexes, self.store, observer, bundle)
            self.uv = Uv(self.indexes, self.home.uv_cache, self.stop)
            platform, target = self.backend.host().platform, self.backend.target_platform()
            if bundle and not filling:
                bundle.check(platform)
            if bundle:
                # Another platform's name could make the resolver choose files that the bundle does not have.
                platform, target = bundle.contents.platform, uv_platform(bundle.contents.platform)
            resolver = Resolver(self._planning_uv(stack, bundle), self.releases, target)
            over = OverBase(self.base, self.home.cache) if self.base else None
            self.planner = Planner(
                resolver, self.releases, self.store, platform, observer, settings.fresh, over, self.backend.card()
            )
            self.planner.is_for_a_gpu |= bool(filling and not over)  # The bundle's machine may have one.
            self.prober = Prober(
                self.backend,
                self.store,
                self.stop,
                observer,
                settings.jobs,
                settings.fresh,
                settings.fork,
                bundle.hub if bundle else None,
            )
            self.prober.is_on_one_host = settings.where.scheduler is None
            self.prober.baseline_of = partial(declared_baseline, self.prober, self.planner)
            self._closing = stack.pop_all()

    def with_wheels(self, options: ProbeOptions | None) -> ProbeOptions:
        """With the git references and paths among the requirements built into archives."""
        options = options or ProbeOptions()
        requirements, archives = self._wheels(self.base.python if self.base else options.python).split(
            options.requirements
        )
        return replace(options, requirements=requirements, archives=(*options.archives, *archives))

    def target(
        self, asked: Target | ProjectCommand, options: ProbeOptions, stated: Sequence[StatedEnvironment] = ()
    ) -> Target:
        """`stated` are the environments that it is to run in, beside that of the `options`."""
        target = self.command_target(asked, options, stated) if isinstance(asked, ProjectCommand) else asked
        if isinstance(asked, NotebookCommand) and isinstance(target, CommandTarget):
            target = asked.completing(target, self.observer)
        show_document(target, self.observer)
        show_ignored_settings(target, self.observer)
        return target

    def command_target(
        self, asked: ProjectCommand, options: ProbeOptions | None = None, stated: Sequence[StatedEnvironment] = ()
    ) -> CommandTarget:
        """It takes the snapshot, so later edits change nothing."""
        options = options or ProbeOptions()
        stated = [*stated, *filter(None, [options.environment])]
        names = {name for environment in stated for name in environment.packages} if stated else None
        python = options.python or next((environment.python for environment in stated if environment.python), None)
        return command_target(asked, self._wheels(python), self.observer, options.includes, names)

    def _wheels(self, python: str | None) -> Wheels:
        return Wheels(self.home, self.indexes, self.stop, self.observer, python)

    def experiment_on(self, package: str, target: Target, options: ProbeOptions) -> Experiment:
        """For a search of that package, which is therefore free to move."""
        target = target.yielding_to([package]) if isinstance(target, CommandTarget) else target
        options = with_environment(self.planner, target, self.with_wheels(options), package)
        for requirement in map(parse_requirement, options.requirements):
            if requirement.name == package and requirement.specifier:
                raise InputError(f"--with {requirement} fixes the package being searched.", "Use --from or --to.")
            if not requirement.marker:
                self.releases.known(requirement.name, {package, *target.dependencies.names} - {requirement.name})
        return experiment_for(target, options, self.backend).searching(package)

    def _planning_uv(self, stack: ExitStack, bundle: Bundle | None) -> Uv:
        if bundle:
            return BundledUv(bundle, self.home.uv_cache, self.stop)
        if self.releases.dates is None:
            return self.uv
        from repro.runner.uv.dated import DatedUv  # Slow to import.

        return stack.enter_context(closing(DatedUv(self.indexes, self.releases.dates, self.home.uv_cache, self.stop)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()
