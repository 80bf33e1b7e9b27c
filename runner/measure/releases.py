"""Measuring an experiment in an environment of its time, climbing the torch ladder where the rule says so."""

from collections.abc import Callable, Iterator
from functools import partial

from repro.registry.errors import InputError
from repro.registry.model.evidence import Placement
from repro.registry.model.release import Release
from repro.registry.util.value import digest_of
from repro.registry.verdict import Outcome
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Reading
from repro.runner.planning.plan import Plan
from repro.runner.planning.planner import Request
from repro.runner.session import Session


def measure_release(session: Session, experiment: Experiment, release: Release, run: bool = True) -> Reading | None:
    """Of `experiment.package`. Runs only what is not stored; without `run`, gives None if anything is missing."""
    package = experiment.package
    assert package is not None
    if any(archive.name == package for archive in experiment.archives):
        raise InputError(f"--with gives {package} itself, so its releases cannot be compared.", "Use `repro run`.")
    recipe = experiment.recipe.holding({package: release.version})
    request = Request(recipe, session.releases.cutoff(package, release), package, experiment.archives)

    def read(step: int, plan: Plan) -> Reading | None:
        label = label_of(experiment, release.version, plan)
        reading = session.prober.read(experiment, plan, label) if run else session.prober.stored(experiment, plan)
        if reading and run:
            place(session, experiment, release.version, plan, step)
        return reading

    return climb(session, experiment, request, read, stored_only=not run)


def climb(
    session: Session,
    experiment: Experiment,
    request: Request,
    read: Callable[[int, Plan], Reading | None],
    stored_only: bool = False,
) -> Reading | None:
    """A refusal climbs for free. Another error climbs once, since each rung is gigabytes."""
    first_refusal = failed = None
    for step, plan in enumerate(_plans(session, request, stored_only)):
        reading = None if plan is None else read(step, plan)
        if reading is None:
            return None
        if reading.environment is None:
            first_refusal = first_refusal or reading
        # With no symptom yet, every failure is "another error".
        elif reading.verdict.outcome is Outcome.OTHER_ERROR and experiment.symptoms and not failed:
            failed = reading
        else:
            return reading
    return failed or first_refusal


def _plans(session: Session, request: Request, stored_only: bool) -> Iterator[Plan | None]:
    for rung in session.planner.rungs(request):
        plan = session.prober.retrying(partial(session.planner.plan, request, rung, stored_only))
        yield plan
        if plan is None or plan.rung is None:
            return


def label_of(experiment: Experiment, version: str, plan: Plan) -> str:
    return f"{experiment.name}: {experiment.package} {version}" + (f" on torch {plan.rung}" if plan.rung else "")


def recipe_digest(experiment: Experiment) -> str:
    sources = sorted(archive.source for archive in experiment.archives)
    return digest_of([experiment.recipe.digest, sources]) if sources else experiment.recipe.digest


def place(session: Session, experiment: Experiment, version: str, plan: Plan, step: int) -> None:
    """Puts the plan's results on the timeline of the experiment's package."""
    assert experiment.package is not None
    session.store.place(
        Placement(
            code=experiment.script.digest,
            arguments=experiment.arguments,
            recipe=recipe_digest(experiment),
            package=experiment.package,
            release=version,
            host=session.backend.host(),
            step=step,
            run=session.prober.run_of(experiment, plan.environment).digest if plan.environment else None,
            refusal=plan.refusal or None,
        )
    )


def placed_releases(session: Session, experiment: Experiment) -> set[str]:
    """Those that may have a stored reading."""
    question = (experiment.arguments, recipe_digest(experiment), experiment.package, session.backend.host())
    placements = session.store.placements(experiment.script.digest)
    return {each.release for each in placements if (each.arguments, each.recipe, each.package, each.host) == question}
