"""From an environment as someone stated it to one that can be installed here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from packaging.version import Version

from repro.registry.model.evidence import Environment
from repro.registry.model.recipe import Recipe
from repro.registry.model.release import end_of_day
from repro.registry.stated import LeftOut, StatedEnvironment
from repro.registry.util.names import parse_requirement
from repro.registry.util.words import counted
from repro.runner.events import Remark
from repro.runner.experiment import ProbeOptions
from repro.runner.planning.plan import Plan
from repro.runner.planning.planner import Request
from repro.runner.planning.python_choice import MINORS, has_wheel
from repro.runner.session import Session
from repro.runner.sources.archive import Archive

_LOOKUPS_AT_ONCE = 7
_HARMLESS_LINES_SHOWN = 5


def obtainable(session: Session, stated: StatedEnvironment, options: ProbeOptions) -> StatedEnvironment:
    """Less what the index cannot give, and what --with replaces. Says what is left out."""
    given = {each.name for each in map(parse_requirement, options.requirements) if each.specifier}
    given |= {archive.name for archive in options.archives}
    left_out = [each for each in stated.left_out if each.package not in given]
    wanted = {name: version for name, version in stated.packages.items() if name not in given}
    ranges = {each.package: None for each in left_out if each.package and each.requirement}
    obstacles = dict(session.prober.each(_LOOKUPS_AT_ONCE, partial(_obstacle, session, wanted), [*wanted, *ranges]))
    left_out = [
        replace(each, reason=why, requirement=None) if (why := obstacles.get(each.package or "")) else each
        for each in left_out
    ]
    left_out += [LeftOut(f"{name}=={wanted[name]}", why, package=name) for name in wanted if (why := obstacles[name])]
    packages = {name: version for name, version in wanted.items() if not obstacles[name]}
    python = stated.python if stated.python in MINORS else None
    if stated.python != python:
        left_out.append(LeftOut(f"Python {stated.python}", "not a Python that repro can use"))
    settled = replace(stated, packages=packages, python=python, left_out=tuple(left_out))
    _announce(session, settled)
    return settled


def _obstacle(session: Session, versions: Mapping[str, str], name: str) -> str | None:
    listed = session.releases.listed(name)
    if not listed.releases:
        return "the index has no such package"
    if name not in versions:
        return None
    release = listed.get(versions[name])
    if release is None and not session.releases.index_unreachable:
        release = session.releases.listed(name, refresh=True).get(versions[name])
    if release is None:
        is_snapshot = Version(versions[name]).is_devrelease
        return "a development build, which the index does not have" if is_snapshot else "the index has no such release"
    platform = session.backend.host().platform
    if not release.has_sdist and not any(has_wheel(release, minor, platform) for minor in MINORS):
        return "it has no build for this platform"
    return None


def _announce(session: Session, stated: StatedEnvironment) -> None:
    python = f", Python {stated.python}" if stated.python else ""
    session.observer(Remark(f"{stated.origin}: {counted(len(stated.packages), 'package')}{python}."))
    for each in stated.doubts:
        session.observer(Remark(f"{stated.origin}: left out {each}", warning=True))
    harmless = [each for each in stated.left_out if not each.doubtful]
    for each in harmless[:_HARMLESS_LINES_SHOWN]:
        session.observer(Remark(f"{stated.origin}: left out {each}"))
    if rest := harmless[_HARMLESS_LINES_SHOWN:]:
        names = ", ".join(each.package or each.text.split()[0] for each in rest)
        session.observer(Remark(f"{stated.origin}: also left out, as not installed from an index here: {names}"))
    if builds := [f"{name} +{label}" for name, label in stated.builds.items() if name in stated.packages]:
        session.observer(Remark(f"{stated.origin}: the index's own builds stand in for {', '.join(builds)}."))


def requirements_of(stated: StatedEnvironment) -> list[str]:
    ranges = [each.requirement for each in stated.left_out if each.requirement]
    return [*ranges, *(f"{name}=={version}" for name, version in stated.packages.items())]


def with_environment(session: Session, options: ProbeOptions, subject: str | None = None) -> ProbeOptions:
    """`options.environment` as the --with and --python that it stands for. The `subject` of a search stays free."""
    if options.environment is None:
        return options
    stated = obtainable(session, options.environment, options)
    held = [text for text in requirements_of(stated) if parse_requirement(text).name != subject]
    return replace(
        options, requirements=[*held, *options.requirements], python=options.python or stated.python, environment=None
    )


def newest_date(session: Session, pins: Mapping[str, str]) -> datetime:
    releases = {name: session.releases.release(name, Version(version).public) for name, version in pins.items()}
    cutoffs = [session.releases.cutoff(name, release) for name, release in releases.items()]
    return max(cutoffs, default=end_of_day(datetime.now(UTC)))


def first_plan(session: Session, request: Request) -> Plan:
    """On the lowest rung of torch that resolves; else the first refusal."""
    refusals = []
    for rung in session.planner.rungs(request):
        plan = session.prober.retrying(partial(session.planner.plan, request, rung))
        assert plan is not None
        if plan.environment:
            return plan
        refusals.append(plan)
    return refusals[0]


def as_stated(session: Session, refused: Plan, recipe: Recipe, archives: Sequence[Archive]) -> Plan:
    """pip leaves environments that no resolver would. Such a one is installed as it is, if it is whole."""
    if archives or recipe.names - recipe.held.keys():
        return refused
    session.observer(Remark(f"These versions conflict, so they are installed as stated. {refused.refusal}", True))
    environment = Environment(python=recipe.python or MINORS[0], packages=recipe.held)
    return refused.model_copy(update={"environment": environment, "refusal": "", "rung": None})
