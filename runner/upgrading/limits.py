"""Why a package that no test holds back is not at its newest release."""

from collections.abc import Collection, Iterator

from packaging.version import Version

from repro.registry.util import some_of
from repro.runner.planning import Refused, is_part_of_torch
from repro.runner.search.newest import Bounds, Versions
from repro.runner.upgrading.choices import Choices
from repro.runner.upgrading.result import INSTALLING, Breakage, HeldPackage, LimitedPackage
from repro.runner.uv import Refusal


def limits_of(choices: Choices, best: Versions, held: Collection[str]) -> Iterator[HeldPackage | LimitedPackage]:
    bounds = Bounds(best, {name: best[name] for name in held})
    for name, version in sorted(best.items()):
        if name in held or choices.follows(name) or (is_part_of_torch(name) and name != "torch" and "torch" in best):
            continue
        later = (release.version for release in choices.published(name) if Version(release.version) > Version(version))
        if (at := next(later, None)) is None:
            continue
        if limit := choices.limit_on(name, at):
            source = "--to" if limit in choices.asked else "the project"
            yield LimitedPackage(package=name, version=version, at=at, reason=f"{source} allows only {limit.specifier}")
        elif isinstance(plan := choices.plan(bounds.exactly(name, at), best), Refused):
            yield _refused(name, version, at, Refusal(plan.reason), best)


def _refused(name: str, version: str, at: str, refusal: Refusal, best: Versions) -> HeldPackage | LimitedPackage:
    if refusal.build_failed:
        return HeldPackage(package=name, version=version, at=at, breakages=[Breakage(INSTALLING, refusal.reason)])
    named = (other for other in best if other != name and refusal.mentions(other))
    by = [other for other in named if not refusal.accepts(other, name, at)]
    if refusal.concerns_python:
        reason = f"{at} is not for this Python"
    elif by:
        reason = f"{at} does not fit {some_of([f'{other} {best[other]}' for other in by], 3)}"
    else:
        reason = f"{at} cannot be resolved. {refusal.reason}"
    return LimitedPackage(package=name, version=version, at=at, reason=reason, by=by)
