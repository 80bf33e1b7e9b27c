"""The working and the failing environment, made again here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.errors import InputError
from repro.registry.model import Environment, Recipe, end_of_day
from repro.registry.stated import StatedEnvironment, read_environment
from repro.registry.util import exact_version
from repro.runner.experiment import Experiment, ProbeOptions
from repro.runner.measure import Probe
from repro.runner.planning import Plan, Planner, Request, Resolved, is_part_of_torch

GOOD, BAD = "the working versions", "the failing versions"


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


@dataclass(frozen=True)
class Sides:
    """The two environments as an axis."""

    planner: Planner
    good: StatedEnvironment | date
    bad: StatedEnvironment
    options: ProbeOptions

    def candidates(self, experiment: Experiment, side: str) -> Iterator[Probe]:
        good, options = self.good, self.options
        python = options.python or self.bad.python or (None if isinstance(good, date) else good.python)
        if side == GOOD and not isinstance(good, date):
            yield Probe(experiment, self._stated(experiment, good, options.python or good.python or python))
            return
        failing = self._stated(experiment, self.bad, python)
        if side == GOOD and isinstance(good, date) and isinstance(failing, Resolved):
            yield from (Probe(experiment, plan) for plan in self._dated(experiment, failing.environment, good))
        else:
            yield Probe(experiment, failing)

    def label(self, side: str) -> str:
        return side

    def _stated(self, experiment: Experiment, stated: StatedEnvironment, python: str | None) -> Plan:
        recipe = self._recipe(experiment, stated.requirements, python)
        return self.planner.plan(Request.of_stated(self.planner.releases, stated, recipe, experiment.archives))

    def _recipe(self, experiment: Experiment, requirements: list[str], python: str | None) -> Recipe:
        return experiment.recipe.requiring([*requirements, *self.options.requirements]).on_python(python)

    def _dated(self, experiment: Experiment, bad: Environment, day: date) -> Iterator[Plan]:
        """The failing environment's packages as of that day, the likeliest reading first.

        An upgrade lowers nothing, so a package that is older than that day's newest was probably held there.
        """
        cutoff = end_of_day(datetime.combine(day, time(), UTC))
        ranges = {wanted.name: wanted.specifier for wanted in experiment.recipe.parsed() if not exact_version(wanted)}
        capped, free = [], []
        for name, version in bad.packages.items():
            if name in bad.sources or (name != "torch" and is_part_of_torch(name)):
                continue
            listed = self.planner.releases.listed(name).releases
            releases = [release for release in listed if not release.yanked or release.version == version]
            then = [release.version for release in releases if release.cutoff and release.cutoff <= cutoff]
            then = [v for v in then if not Version(v).is_prerelease or v == version] or then
            # Where the script asks for more than that day had, the planner makes room for it.
            then = [version for version in then if ranges.get(name, SpecifierSet()).contains(version, prereleases=True)]
            if not then:
                continue
            older = [v for v in then if Version(v) <= Version(version)] or then
            # Left open, torch would come from the ladder and not from that day.
            capped.append(f"{name}=={older[-1]}" if name == "torch" else f"{name}<={older[-1]}")
            free.append(f"{name}=={then[-1]}" if name == "torch" else f"{name}<={then[-1]}")
        asked = [(capped, bad.python), (capped, self.options.python), (free, bad.python), (free, self.options.python)]
        for recipe in dict.fromkeys(self._recipe(experiment, wanted, python) for wanted, python in asked):
            yield self.planner.plan(Request(recipe, cutoff, archives=experiment.archives))
