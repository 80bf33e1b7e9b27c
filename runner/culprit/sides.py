"""The working and the failing environment, made again here."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.errors import InputError
from repro.registry.model.evidence import Environment
from repro.registry.model.recipe import Recipe
from repro.registry.model.release import end_of_day
from repro.registry.stated import StatedEnvironment, read_environment
from repro.registry.util.names import exact_version, parse_requirement
from repro.runner.experiment import Experiment, ProbeOptions
from repro.runner.planning.ladder import is_part_of_torch
from repro.runner.planning.plan import Plan
from repro.runner.planning.planner import Request
from repro.runner.planning.stated import as_stated, first_plan, newest_date, requirements_of
from repro.runner.session import Session


def read_good(text: str, python: str | None = None) -> StatedEnvironment | date:
    """What --good names: an environment, or else a day."""
    if not re.fullmatch(r"\d+[-/.]\d+([-/.]\d+)?|\d{8}", text) or Path(text).exists():
        return read_environment(text, python)
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise InputError(f"--good {text} is neither a file nor a date.", "Write a date like 2024-06-30.") from None
    if day > datetime.now(UTC).date():
        raise InputError(f"--good {day} is in the future.", "Give a day on which the script worked.")
    return day


def stated_plan(
    session: Session, experiment: Experiment, stated: StatedEnvironment, options: ProbeOptions, python: str | None
) -> Plan:
    """What the statement leaves open is filled in as of its newest release."""
    recipe = _recipe(experiment, requirements_of(stated), options, python)
    cutoff = newest_date(session, stated.packages)
    if stated.interpreter and recipe.python and not options.archives and recipe.held == stated.packages:
        # An installed environment leaves nothing open, and what it lacks may be the very cause.
        lacking = recipe.names - recipe.held.keys()
        if not lacking and not stated.doubts:
            whole = Environment(python=recipe.python, packages=recipe.held)
            return Plan(cutoff=cutoff, made=datetime.now(UTC), environment=whole)
    plan = first_plan(session, Request(recipe, cutoff, archives=options.archives))
    return plan if plan.environment else as_stated(session, plan, recipe, options.archives)


def dated_plans(
    session: Session, experiment: Experiment, bad: Environment, options: ProbeOptions, day: date
) -> Iterator[Plan]:
    """The failing environment's packages as of that day, the likeliest reading first.

    An upgrade lowers nothing, so a package that is older than that day's newest was probably held there.
    """
    cutoff = end_of_day(datetime.combine(day, time(), UTC))
    ranges = {each.name: each.specifier for each in experiment.recipe.parsed() if not exact_version(each)}
    capped, free = [], []
    for name, version in bad.packages.items():
        if name in bad.sources or (name != "torch" and is_part_of_torch(name)):
            continue
        releases = [
            each for each in session.releases.listed(name).releases if not each.yanked or each.version == version
        ]
        then = [each.version for each in releases if each.cutoff and each.cutoff <= cutoff]
        then = [each for each in then if not Version(each).is_prerelease or each == version] or then
        # Where the script asks for more than that day had, the planner makes room for it.
        then = [each for each in then if ranges.get(name, SpecifierSet()).contains(each, prereleases=True)]
        if not then:
            continue
        older = [each for each in then if Version(each) <= Version(version)] or then
        # Left open, torch would come from the ladder and not from that day.
        capped.append(f"{name}=={older[-1]}" if name == "torch" else f"{name}<={older[-1]}")
        free.append(f"{name}=={then[-1]}" if name == "torch" else f"{name}<={then[-1]}")
    asked = [(capped, bad.python), (capped, options.python), (free, bad.python), (free, options.python)]
    for recipe in dict.fromkeys(_recipe(experiment, wanted, options, python) for wanted, python in asked):
        yield first_plan(session, Request(recipe, cutoff, archives=options.archives))


def _recipe(experiment: Experiment, requirements: list[str], options: ProbeOptions, python: str | None) -> Recipe:
    recipe = experiment.recipe.requiring([*requirements, *options.requirements])
    # A requirement with a marker would otherwise stay beside the stated version, and may contradict it.
    kept = tuple(text for text in recipe.requirements if not _overruled(text, recipe))
    return recipe.model_copy(update={"python": python, "requirements": kept})


def _overruled(text: str, recipe: Recipe) -> bool:
    return ";" in text and parse_requirement(text).name in recipe.held
