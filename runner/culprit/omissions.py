"""Lines that were left out of an environment, and whether one of them could be the culprit."""

from collections.abc import Collection, Iterable

from repro.registry.errors import Inconclusive
from repro.registry.stated import LeftOut, StatedEnvironment
from repro.runner.culprit.bench import Bench, with_environment_of
from repro.runner.experiment import Experiment
from repro.runner.measure.mixes import PYTHON_UNIT, Change
from repro.runner.measure.prober import Reading
from repro.runner.planning.plan import Plan
from repro.runner.session import Session

_REMEDY = "State its release as NAME==VERSION, or give it to both sides with --with PATH or --with git+URL@COMMIT."
_LINES_NAMED = 6


class Omissions:
    def __init__(self, good: StatedEnvironment | None, bad: StatedEnvironment) -> None:
        """`good` is None for a date."""
        self._sides = [side for side in (good, bad) if side]
        self._bad = bad
        self._all = [each for side in self._sides for each in side.doubts]
        same = {each.text for each in good.doubts} & {each.text for each in bad.doubts} if good else set()
        self._differing = [each for each in self._all if each.text not in same and not each.requirement]

    def explaining(self, message: str, remedy: str | None = None) -> Inconclusive:
        """For when the environments do not behave as the user's did."""
        if self._all:
            return _inconclusive(message, self._all)
        builds = sorted({f"{name} +{label}" for side in self._sides for name, label in side.builds.items()})
        hint = f" It did not have your builds ({', '.join(builds)}): see --torch-backend." if builds else ""
        return Inconclusive(message + hint, remedy)

    def refuse_missing_module(self, failing: Reading) -> None:
        """A module that is missing only here would make its importer look guilty."""
        assert failing.environment
        absent = [each for each in self._bad.doubts if each.package not in failing.environment.packages]
        raised = [each for attempt in failing.attempts for each in attempt.evidence.exceptions]
        if absent and any({"ModuleNotFoundError", "PackageNotFoundError"} & set(each.types) for each in raised):
            raise _inconclusive(f"The failing environment lacks a module here: {failing.verdict.detail}", absent)

    def set_aside(self, session: Session, experiment: Experiment, passing: Plan, failing: Plan) -> tuple[Plan, Plan]:
        """Both without the packages that may have changed unseen. The script must pass and fail without them."""
        names = {each.package for each in self._differing}
        plans = {"working": _without(passing, names), "failing": _without(failing, names)}
        if [plan.environment for plan in plans.values()] == [passing.environment, failing.environment]:
            return passing, failing
        bench = Bench(session, experiment, lambda name: [plans[name]], "the {} environment, less what was left out")
        if not bench.breaking_point(list(plans)):
            present = {name for plan in (passing, failing) if plan.environment for name in plan.environment.packages}
            used = [each for each in self._differing if each.package in present]
            raise _inconclusive("The script depends on a package that could not be rebuilt as it was.", used)
        return plans["working"], plans["failing"]

    def refuse_unstated(self, suspects: Collection[str]) -> None:
        if lines := [each for each in self._all if each.package in suspects]:
            raise _inconclusive(
                f"The search leads to {', '.join(sorted(suspects))}, at versions that are guesses.", lines
            )

    def is_assumed(self, change: Change) -> bool:
        if change.package == PYTHON_UNIT:
            return any(side.python is None for side in self._sides)
        versions = [change.old, change.new][-len(self._sides) :]
        return any(v and change.package not in side.packages for v, side in zip(versions, self._sides, strict=True))


def _without(plan: Plan, names: Collection[str | None]) -> Plan:
    assert plan.environment
    packages = {name: version for name, version in plan.environment.packages.items() if name not in names}
    return with_environment_of(plan, plan.environment.model_copy(update={"packages": packages}))


def _inconclusive(message: str, lines: Iterable[LeftOut]) -> Inconclusive:
    texts = list(dict.fromkeys(each.text for each in lines))
    more = f"; and {len(texts) - _LINES_NAMED} more" if len(texts) > _LINES_NAMED else ""
    named = "; ".join(texts[:_LINES_NAMED]) + more
    return Inconclusive(f"{message.rstrip('.')}. What was left out could be the culprit: {named}", _REMEDY)
