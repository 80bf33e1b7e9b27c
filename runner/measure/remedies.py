"""Ways out of a bug other than pinning the package that brought it. Each is advised only after it was seen to pass."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from packaging.version import Version

from repro.registry.errors import HostFault, Inconclusive
from repro.registry.model import Change, Release, python_fits
from repro.registry.verdict import Outcome, Pin
from repro.runner.measure.sampler import NamedPlans, Sampler
from repro.runner.measure.suspects import suspects_in
from repro.runner.measure.within import freeing_conflicts, locate_release
from repro.runner.planning import Plan, Planner, Resolved

MAX_UPGRADES_TRIED = 3


def adding(planner: Planner, sampler: Sampler[str], failing: str, dropped: Collection[Change]) -> Pin | None:
    """For packages that a release no longer installs. `failing` is the newest point with the bug."""
    plan, names = sampler.plan(failing), [change.package for change in dropped]
    with suppress(HostFault, Inconclusive):
        newest = {name: release.version for name in names if (release := _newest(planner, name, plan))}
        for versions in (newest, {change.package: change.old for change in dropped if change.old}):
            listed = " and ".join(f"{name} {version}" for name, version in versions.items())
            if _passes(sampler, f"adding {listed}", plan.with_versions(versions)):
                requirements = names if versions is newest else [f"{name}=={old}" for name, old in versions.items()]
                return Pin(" ".join(requirements), (f"Add it to your requirements. The script passes with {listed}.",))
    return None


def upgrading(
    planner: Planner, sampler: Sampler[str], failing: str, blamed: Collection[str], held: Collection[str]
) -> Pin | None:
    """One of the `held` packages, if it is merely too old for the `blamed` ones."""
    plan, reading = sampler.plan(failing), sampler.readings[failing]
    suspects = sorted(plan.environment.packages.keys() & set(held) - set(blamed) - plan.environment.sources.keys())
    named = suspects_in(reading.evidence, suspects) if reading.evidence else []
    # Another torch is gigabytes, so it is tried only where the failure points to it.
    suspects = named if len(suspects) > MAX_UPGRADES_TRIED else [n for n in suspects if n != "torch" or n in named]
    suspects = suspects[:MAX_UPGRADES_TRIED]
    # This is an extra to an answer that is already known, which an outage must not cost.
    with suppress(HostFault, Inconclusive):
        return next(filter(None, (_upgrade_of(name, planner, sampler, plan, blamed) for name in suspects)), None)
    return None


def _upgrade_of(
    name: str, planner: Planner, sampler: Sampler[str], failing: Resolved, blamed: Collection[str]
) -> Pin | None:
    held, newest = failing.environment.packages[name], _newest(planner, name, failing)
    if newest is None or Version(newest.version) <= Version(held):
        return None
    experiment = replace(sampler.experiment, package=name)
    upgraded = freeing_conflicts(planner, experiment, failing.environment, newest.version, blamed)
    if not isinstance(upgraded, Resolved) or not _passes(sampler, f"upgrading to {name} {newest.version}", upgraded):
        return None
    # Each torch build is gigabytes, so the oldest one that would do is not looked for.
    change = Change(name, newest.version, held)
    located = None if name == "torch" else locate_release(planner, sampler, change, upgraded, failing, blamed)
    pin = (located and located.pin) or Pin(f"{name}=={newest.version}")
    seen = " and ".join(dict.fromkeys(filter(None, [located.transition.before if located else None, newest.version])))
    return Pin(pin.requirement, (f"{name} {held} is too old. The script passes with {seen}.", *pin.remarks))


def _newest(planner: Planner, name: str, beside: Resolved) -> Release | None:
    offered = (release for release in reversed(planner.releases.listed(name).releases) if not release.yanked)
    return next((r for r in offered if r.is_final and python_fits(r.requires_python, beside.environment.python)), None)


def _passes(sampler: Sampler[str], label: str, plan: Plan) -> bool:
    trial = Sampler(sampler.prober, NamedPlans.of({label: plan}), sampler.experiment)
    return trial.read_until_failure(label, 2).outcome is Outcome.PASS
