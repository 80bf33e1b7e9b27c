"""`repro run`: one script in its reported environment, or in one with other versions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from repro.registry.case import Case, Target
from repro.registry.errors import Inconclusive, InputError
from repro.registry.model import Device, Host, Recipe, end_of_day
from repro.registry.stated import StatedEnvironment
from repro.registry.stated.locked import locked_environment
from repro.registry.util import exact_version, parse_requirement
from repro.registry.verdict import Outcome, Reading, Verdict
from repro.runner.backends.direct import Where
from repro.runner.backends.existing import open_existing
from repro.runner.events import Observer, Remark
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for, with_environment
from repro.runner.index.releases import ReleaseFinder
from repro.runner.measure import NamedPlans, Probe, Prober, Sampler, our_doing, rewording_advice
from repro.runner.planning import Plan, Planner, Request, Resolved
from repro.runner.probe.linked_data import LinkedData
from repro.runner.projects import CommandTarget, mistake_in, swallowed_error
from repro.runner.session import Session
from repro.runner.showing import what_did_not_run, where_it_fails


@dataclass(frozen=True, kw_only=True)
class RunResult:
    case: str
    variant: str | None
    host: Host
    verdict: Verdict
    expected: Outcome | None = None
    """What the case expects of its reported environment, or a pass of a bare script. None anywhere else."""
    reading: Reading | None = None
    """None where this host lacks something that the case needs."""
    commit: str | None = None
    """For a case that lives in a repository."""
    advice: str | None = None
    """What to do about a case that fails another way."""

    @property
    def device(self) -> Device:
        """Where its work was done, which is the CPU if it left its GPU idle."""
        return "cpu" if self.reading and self.reading.left_gpu_idle else self.host.device


def run(session: Session, target: Target, options: ProbeOptions | None = None) -> RunResult:
    """Always runs, whatever is stored."""
    options = asked = session.with_wheels(options)
    result = partial(RunResult, case=target.id, variant=options.variant, host=session.prober.host)
    existing = None if session.base else _existing(options, session.settings.where, session.observer)
    options = options if existing else with_environment(session.planner, target, options)
    try:
        experiment = replace(experiment_for(target, options, session.backend), repeated=False)
    except Inconclusive as need:
        return result(verdict=Verdict(Outcome.UNAVAILABLE, f"{need.message} {need.remedy}"))
    expected = None if experiment.symptoms else Outcome.PASS

    def advice(reading: Reading) -> str | None:
        if reading.outcome is Outcome.PASS:
            return what_did_not_run(target)
        is_failure = reading.outcome is Outcome.OTHER_ERROR and not isinstance(target, Case)
        if is_failure and reading.evidence and (cause := our_doing(reading.evidence, experiment, target)):
            return f"It fails because of how repro runs it: {cause}."
        notice = mistake_in if is_failure else swallowed_error
        if isinstance(target, CommandTarget) and reading.evidence and (noticed := notice(reading.evidence)):
            return noticed
        place = where_it_fails(target, reading.evidence) if is_failure else None
        return rewording_advice(session.prober, target, experiment, {"This": reading}) or place

    if existing:
        assert existing.interpreter and existing.python
        data = LinkedData(session.home, session.observer)
        backend = open_existing(existing.interpreter, session.backend, data, session.stop)
        prober = Prober(backend, session.store, session.stop, session.observer, jobs=1, fresh=False)
        probe = Probe(experiment, Resolved.existing(existing.python, existing.packages))
        reading = prober.run(probe, f"in {existing.origin}")
        return result(verdict=reading.verdict, expected=expected, reading=reading, advice=advice(reading))

    request = _request_of_run(session.planner, target, experiment, asked, options, session.observer)
    sampler = Sampler(session.prober, NamedPlans(lambda _: session.planner.plans(request)), experiment, reuse=False)
    reading = sampler.read("")
    if (
        isinstance(target, Case)
        and request.recipe == _reported_recipe(target, options.variant)
        and not request.archives
    ):
        expected = None if experiment.arguments else Outcome(target.table.expect)
        if reading.environment:
            as_written = replace(experiment, recipe=target.recipe(options.variant))
            release = reading.environment.packages[target.package]
            session.prober.place(Probe(as_written, sampler.plan(""), release), step=None)
    return result(verdict=reading.verdict, expected=expected, reading=reading, advice=advice(reading))


def plans_of_run(
    session: Session, target: Target, experiment: Experiment, asked: ProbeOptions, options: ProbeOptions
) -> Iterator[Plan]:
    """`options` are those that were `asked`, with the stated environment."""
    return session.planner.plans(_request_of_run(session.planner, target, experiment, asked, options, session.observer))


def _request_of_run(
    planner: Planner,
    target: Target,
    experiment: Experiment,
    asked: ProbeOptions,
    options: ProbeOptions,
    observer: Observer,
) -> Request:
    request = _as_locked(target, experiment, options, observer) or _request(planner, target, experiment, options)
    is_changed = asked.requirements or asked.archives or asked.python
    return planner.giving_way(request, options.yielding) if is_changed or not request.verbatim else request


def _existing(options: ProbeOptions, where: Where, observer: Observer) -> StatedEnvironment | None:
    """The stated environment, if it is on this machine and is wanted as it is."""
    stated = options.environment
    if stated is None or stated.interpreter is None:
        return None
    changed = options.requirements or options.archives or options.python not in (None, stated.python)
    if changed or where.backend != "local" or where.scheduler:
        observer(Remark(f"{stated.origin} stays as it is: this runs in a copy made from its versions."))
        return None
    return stated


def _as_locked(target: Target, experiment: Experiment, options: ProbeOptions, observer: Observer) -> Request | None:
    """A project runs with the versions that it has, except where --with moves them."""
    is_users_own = options.environment and not options.yielding  # A notebook's pins only lie over the lock.
    if not isinstance(target, CommandTarget) or is_users_own:
        return None
    if (locked := locked_environment(target.path, options.python)) is None:
        return None
    observer(Remark(f"Using the versions of {locked.origin}."))
    recipe = experiment.recipe.on_python(experiment.recipe.python or locked.python)
    return Request(recipe, end_of_day(datetime.now(UTC)), archives=experiment.archives, preferred=dict(locked.packages))


def _reported_recipe(case: Case, variant: str | None) -> Recipe:
    recipe = case.recipe(variant)
    return recipe.holding({name: version for name, version in _reported(case).items() if name not in recipe.held})


def _reported(case: Case) -> dict[str, str]:
    own_pin = {name: version for name, version in case.dependencies.held.items() if name == case.package}
    return own_pin | case.table.reported


def _request(planner: Planner, target: Target, experiment: Experiment, options: ProbeOptions) -> Request:
    """Dated by the newest of the reported pins and those of --with. A case's holds never move the date."""
    recipe, finder = experiment.recipe, planner.releases
    dating = set(recipe.held)
    if isinstance(target, Case):
        named = options.replaced
        # Over a base, only the package in question is as reported, and not even that if it is torch.
        beneath = planner.base.packages.keys() - ({target.package} - {"torch"}) if planner.base else set()
        decided = {*recipe.held, *named, *beneath}
        reported = {name: pin for name, pin in _reported(target).items() if name not in decided}
        # A range in place of a reported pin asks for the newest release in it.
        ranged = [wanted for wanted in recipe.parsed() if wanted.name in named & {target.package, *_reported(target)}]
        newest = {ask.name: _newest(finder, str(ask)) for ask in ranged if ask.specifier and not exact_version(ask)}
        recipe = recipe.holding(reported | newest)
        dating = (reported.keys() | named) & recipe.held.keys()
    dating -= {archive.name for archive in experiment.archives}
    for requirement in map(parse_requirement, options.requirements):
        if not requirement.marker:
            finder.known(requirement.name)
    pins = {name: version for name, version in recipe.held.items() if name in dating}
    return Request(recipe, finder.newest_cutoff(pins), archives=experiment.archives, stated=options.environment)


def _newest(finder: ReleaseFinder, text: str) -> str:
    requirement = parse_requirement(text)
    versions = [release.version for release in finder.known(requirement.name).releases if not release.yanked]
    fitting = list(requirement.specifier.filter(versions))
    if not fitting:
        raise InputError(f"No release meets {text}.", f"The newest is {versions[-1]}." if versions else None)
    return fitting[-1]
