"""`repro run`: one script in its reported environment, or in one with other versions."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from repro.registry.case import Case, Target
from repro.registry.errors import Inconclusive, InputError
from repro.registry.model.evidence import REPORTED_STEP, Environment, Host
from repro.registry.model.recipe import Recipe
from repro.registry.stated import StatedEnvironment
from repro.registry.util.names import exact_version, parse_requirement
from repro.registry.verdict import Outcome, Verdict
from repro.runner.backends.existing import ExistingBackend
from repro.runner.events import Remark
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for
from repro.runner.measure.prober import Prober, Reading
from repro.runner.measure.releases import climb, place
from repro.runner.planning.plan import Plan
from repro.runner.planning.planner import Request
from repro.runner.planning.stated import as_stated, newest_date, with_environment
from repro.runner.session import Session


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


def run(session: Session, target: Target, options: ProbeOptions | None = None) -> RunResult:
    """Always runs, whatever is stored."""
    options = options or ProbeOptions()
    host = session.backend.host()
    stated, existing = options.environment, _existing(session, options)
    options = options if existing else with_environment(session, options)
    try:
        experiment = replace(experiment_for(target, options, session.backend), repeated=False)
    except Inconclusive as need:
        verdict = Verdict(Outcome.UNAVAILABLE, f"{need.message} {need.remedy}")
        return RunResult(case=target.id, variant=options.variant, host=host, verdict=verdict)
    expected = None if experiment.symptoms else Outcome.PASS
    if existing:
        there = _run_there(session, experiment, existing)
        return RunResult(
            case=target.id, variant=options.variant, host=host, verdict=there.verdict, expected=expected, reading=there
        )
    request = _request(session, target, experiment, options)

    def probe(step: int, plan: Plan) -> Reading:
        return session.prober.probe(experiment, plan, experiment.name + (f" on torch {plan.rung}" if plan.rung else ""))

    reading = climb(session, experiment, request, probe)
    assert reading is not None
    if stated and reading.environment is None:
        reading = probe(0, as_stated(session, reading.plan, request.recipe, request.archives))
    if (
        isinstance(target, Case)
        and request.recipe == _reported_recipe(target, options.variant)
        and not experiment.archives
    ):
        expected = None if options.variant or options.arguments else Outcome(target.table.expect)
        if reading.environment:
            release = reading.environment.packages[target.package]
            place(
                session,
                replace(experiment, recipe=target.recipe(options.variant)),
                release,
                reading.plan,
                REPORTED_STEP,
            )
    return RunResult(
        case=target.id, variant=options.variant, host=host, verdict=reading.verdict, expected=expected, reading=reading
    )


def _existing(session: Session, options: ProbeOptions) -> StatedEnvironment | None:
    """The stated environment, if it is on this machine and is wanted as it is."""
    stated, where = options.environment, session.settings.where
    if stated is None or stated.interpreter is None:
        return None
    changed = options.requirements or options.archives or options.python not in (None, stated.python)
    if changed or where.backend != "local" or where.scheduler:
        session.observer(Remark(f"{stated.origin} stays as it is: this runs in a copy made from its versions."))
        return None
    return stated


def _run_there(session: Session, experiment: Experiment, stated: StatedEnvironment) -> Reading:
    assert stated.interpreter and stated.python
    # The mark keeps the result apart from those of an environment that we built from the same versions.
    environment = Environment(python=stated.python, packages=dict(stated.packages), sources={"python": "existing"})
    plan = Plan(cutoff=datetime.now(UTC), made=datetime.now(UTC), environment=environment)
    backend = ExistingBackend(stated.interpreter, session.backend, session.stop)
    prober = Prober(backend, session.store, session.stop, session.observer, jobs=1, fresh=False)
    return prober.probe(experiment, plan, f"{experiment.name} in {stated.origin}")


def _reported_recipe(case: Case, variant: str | None) -> Recipe:
    recipe = case.recipe(variant)
    return recipe.holding({name: version for name, version in _reported(case).items() if name not in recipe.held})


def _reported(case: Case) -> dict[str, str]:
    own_pin = {name: version for name, version in case.dependencies.held.items() if name == case.package}
    return own_pin | case.table.reported


def _request(session: Session, target: Target, experiment: Experiment, options: ProbeOptions) -> Request:
    """Dated by the newest of the reported pins and those of --with. A case's holds never move the date."""
    recipe = experiment.recipe
    dating = set(recipe.held)
    if isinstance(target, Case):
        named = {each.name for each in map(parse_requirement, options.requirements) if each.specifier or each.url}
        reported = {
            name: version
            for name, version in _reported(target).items()
            if name not in recipe.held and name not in named
        }
        # A range in place of a reported pin asks for the newest release in it.
        ranged = [each for each in recipe.parsed() if each.name in named & {target.package, *_reported(target)}]
        newest = {
            each.name: _newest(session, str(each)) for each in ranged if each.specifier and not exact_version(each)
        }
        recipe = recipe.holding(reported | newest)
        dating = (reported.keys() | named) & recipe.held.keys()
    dating -= {archive.name for archive in experiment.archives}
    for requirement in map(parse_requirement, options.requirements):
        if not requirement.url and not requirement.marker:
            session.releases.known(requirement.name)
    pins = {name: version for name, version in recipe.held.items() if name in dating}
    return Request(recipe, newest_date(session, pins), archives=experiment.archives)


def _newest(session: Session, text: str) -> str:
    requirement = parse_requirement(text)
    versions = [release.version for release in session.releases.known(requirement.name).releases if not release.yanked]
    fitting = list(requirement.specifier.filter(versions))
    if not fitting:
        raise InputError(f"No release meets {text}.", f"The newest is {versions[-1]}." if versions else None)
    return fitting[-1]
