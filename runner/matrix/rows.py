"""The rows of a matrix: for each case and variant, the releases that are wanted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from repro.registry.case import Case
from repro.registry.case.table import Variant
from repro.registry.errors import InputError
from repro.registry.history import History, history_of
from repro.registry.knowledge import records_for
from repro.registry.model import Base, Recipe, Release
from repro.registry.published import stale_published
from repro.registry.store import Store
from repro.registry.verdict import Outcome
from repro.runner.backends.interface import Backend
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for, require_releases
from repro.runner.index.ranges import releases_in_range
from repro.runner.matrix.hosts import controls_needed
from repro.runner.matrix.sample import Sample, is_settled, sampled
from repro.runner.planning import Planner


@dataclass(frozen=True, kw_only=True)
class Coverage:
    sample: Sample = "all"
    """minors: the last patch of each minor version. live: those of them known to have the bug. new: releases newer than
    any that was measured, and back-ports, once their day is over. Each includes the newest release."""
    first: str | None = None
    last: str | None = None
    variants: Literal["all", "workarounds", "none"] = "workarounds"
    prereleases: bool = False


@dataclass(frozen=True, eq=False)
class Row:
    experiment: Experiment
    history: History
    releases: list[Release]
    is_control: bool = False
    """Its releases have results already, but from another kind of host."""

    def has_settled(self, release: Release, forks_count: bool) -> bool:
        known = self.history.measured.get(release.version)
        if self.is_control or (known and known.forked and not forks_count):
            return False
        return is_settled(self.history, release, self.experiment.limits)


@dataclass(frozen=True)
class Rows:
    planner: Planner
    store: Store
    backend: Backend
    coverage: Coverage
    options: ProbeOptions

    def of_case(self, case: Case) -> list[Row]:
        require_releases(case)
        # Publishing would replace its whole history with the newest release alone.
        if self.coverage.sample == "new" and (stale := stale_published(case)):
            raise InputError(f"{case.id}: {stale[0]}.", "Bisect it again, and publish with --sample live.")
        (plain,) = self._histories(case, [None])
        return [self._row(plain, sampled(self._releases(case), self.coverage.sample, plain, plain))]

    def of_controls(self, case: Case) -> list[Row]:
        (plain,) = self._histories(case, [None])
        versions = dict.fromkeys(controls_needed(plain, self.backend.host()))
        releases = [self.planner.releases.release(case.package, version) for version in versions]
        return [replace(self._row(plain, releases), is_control=True)]

    def of_variants(self, case: Case, just_run: set[str]) -> list[Row]:
        variants = {"all": case.variants, "workarounds": case.table.workarounds, "none": {}}[self.coverage.variants]
        # Without what it holds, a workaround would seem not to work.
        variants = {name: variant for name, variant in variants.items() if not _is_overruled(variant, case.base)}
        if not variants:
            return []
        releases, (plain, *histories), rows = self._releases(case), self._histories(case, [None, *variants]), []
        for history in histories:
            versions = just_run | {due.version for due in sampled(releases, self.coverage.sample, history, plain)}
            if history.variant in case.table.workarounds:
                versions = {version for version in versions if plain.outcome(version) is Outcome.BUG}
            rows.append(self._row(history, [release for release in releases if release.version in versions]))
        return rows

    def _row(self, history: History, releases: list[Release]) -> Row:
        experiment = experiment_for(history.case, replace(self.options, variant=history.variant), self.backend)
        return Row(experiment, history, releases)

    def _releases(self, case: Case) -> list[Release]:
        asked, finder = self.coverage, self.planner.releases
        return releases_in_range(finder, case.package, case.table.range, asked.first, asked.last, asked.prereleases)

    def _histories(self, case: Case, variants: Sequence[str | None]) -> list[History]:
        records = records_for(case, self.store)
        return [history_of(case, records, variant, self.backend.host().device) for variant in variants]


def _is_overruled(variant: Variant, base: Base | None) -> bool:
    return bool(base and base.overrules(Recipe(requirements=variant.dependencies).holding(variant.hold)))
