"""The releases of one package as an axis, each beside the other packages of its day."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from repro.registry.case import Target
from repro.registry.errors import HostFault, Inconclusive, InputError
from repro.registry.model import Change, Environment, Release
from repro.registry.util import counted
from repro.registry.verdict import Outcome
from repro.runner.experiment import Experiment
from repro.runner.measure.failure import (
    TRIES_AT_BAD,
    advice_on_other_errors,
    first_failure,
    how_it_ended,
    ignored_error_note,
)
from repro.runner.measure.prober import Probe
from repro.runner.measure.sampler import Sampler
from repro.runner.planning import Plan, Planner, Refused, Request, Resolved
from repro.runner.uv import MINORS, Refusal


class ReleaseAxis:
    def __init__(self, planner: Planner, package: str, releases: Sequence[Release]) -> None:
        self.versions = [release.version for release in releases]
        self._planner = planner
        self._package = package
        self._releases = dict(zip(self.versions, releases, strict=True))

    def candidates(self, experiment: Experiment, version: str, stored_only: bool = False) -> Iterator[Probe]:
        package, release, archives = self._package, self._releases[version], experiment.archives
        if any(archive.name == package for archive in archives):
            raise InputError(f"--with gives {package} itself, so its releases cannot be compared.", "Use `repro run`.")
        request = Request.of_release(self._planner.releases, package, release, experiment.recipe, archives)
        plans = self._plans(request, experiment, stored_only)
        if any(symptom.install for symptom in experiment.symptoms):
            plans = (_buildable_alone(plan, request, package, version) for plan in plans)
        return (Probe(experiment, plan, version) for plan in plans)

    def _plans(self, request: Request, experiment: Experiment, stored_only: bool) -> Iterator[Plan]:
        """A generator, since nothing may be planned before the first is asked for."""
        yield from self._planner.plans(self._planner.giving_way(request, experiment.yielding, stored_only), stored_only)

    def may_need_a_build(self, version: str) -> bool:
        release = self._releases[version]
        return release.has_sdist and not any(tag.endswith("-none-any") for tag in release.wheel_tags)

    def label(self, version: str) -> str:
        return f"{self._package} {version}"

    def decides(self, experiment: Experiment, older: str, newer: str, changes: Sequence[Change]) -> bool:
        """Whether those packages come or go with the release itself, and not with the date of the others."""
        if any(change.old and change.new for change in changes):
            return False
        finder, package = self._planner.releases, self._package
        request = Request.of_release(finder, package, self._releases[older], experiment.recipe, experiment.archives)
        cutoff = max(request.cutoff, finder.cutoff(package, self._releases[newer]))
        try:
            plan = self._planner.plan(replace(request, cutoff=cutoff))
        except HostFault:
            return False
        installed = plan.environment.packages if isinstance(plan, Resolved) else None
        return installed is not None and all((change.package in installed) == bool(change.old) for change in changes)

    def recall(self, sampler: Sampler[str]) -> None:
        """Takes in everything stored, so that a search resumes, and never infers against a known result."""
        for version in sampler.prober.placed_releases(sampler.experiment) & self._releases.keys():
            sampler.recall(version, self.candidates(sampler.experiment, version, stored_only=True))


def _buildable_alone(plan: Plan, request: Request, package: str, version: str) -> Plan:
    """What a release requires may be known only by building it. Its failed build can still be a probe."""
    if isinstance(plan, Refused) and (Refusal(plan.reason).unbuilt or ("",))[0] == package:
        return Resolved(Environment(python=request.recipe.python or MINORS[0], packages={package: version}))
    return plan


def first_failing_release(sampler: Sampler[str], order: Sequence[str], target: Target, named: bool) -> str:
    """`named` says that the user named the release, which is then the only one in `order`."""
    if failing := first_failure(sampler, order, target, TRIES_AT_BAD if named else 1):
        return failing
    package, verdicts = sampler.experiment.package, sampler.verdicts
    odd = [version for version in order if verdicts[version].outcome is not Outcome.PASS]
    remedy = (
        "If it fails for you, another package or the Python version may matter:"
        " hold yours with --with NAME==VERSION or --python X.Y."
    )
    ignored = ignored_error_note(sampler.readings[version] for version in order)
    if named and not odd:
        runs = counted(len(sampler.seen[order[0]]), "run")
        raise Inconclusive(f"The script does not fail at {package} {order[0]}: it passed {runs}.{ignored}", remedy)
    advice = advice_on_other_errors(sampler, target)
    if named:
        raise Inconclusive(f"{package} {odd[0]} {how_it_ended(verdicts[odd[0]])}", advice)
    remedy = advice or remedy
    example = f" For example, {odd[0]} {how_it_ended(verdicts[odd[0]])}" if odd else ""
    tried = counted(len(order), "release")
    counts = f"{len(order) - len(odd)} pass and {len(odd)} cannot tell"
    raise Inconclusive(
        f"The bug shows in none of the {tried} of {package} tried: {counts}.{ignored}{example}",
        f"Name a release where it fails with --bad, or try them all with --exhaustive. {remedy}",
    )
