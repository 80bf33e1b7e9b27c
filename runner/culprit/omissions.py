"""Lines that were left out of an environment, and whether one of them could be the culprit."""

from collections.abc import Collection, Iterable

from repro.registry.errors import Inconclusive
from repro.registry.model import PYTHON_UNIT, Change
from repro.registry.stated import LeftOut, StatedEnvironment
from repro.registry.util import some_of
from repro.registry.verdict import Reading
from repro.runner.culprit.sides import BAD, GOOD
from repro.runner.measure import NamedPlans, Sampler
from repro.runner.planning import Resolved

_REMEDY = "State its release as NAME==VERSION, or give it to both sides with --with PATH or --with git+URL@COMMIT."
_LINES_NAMED = 6


class Omissions:
    def __init__(self, good: StatedEnvironment | None, bad: StatedEnvironment) -> None:
        """`good` is None for a date."""
        self._sides = [side for side in (good, bad) if side]
        self._bad = bad
        self._all = [line for side in self._sides for line in side.uncertain]
        same = {line.text for line in good.uncertain} & {line.text for line in bad.uncertain} if good else set()
        self._differing = [line for line in self._all if line.text not in same and not line.requirement]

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
        absent = [line for line in self._bad.uncertain if line.package not in failing.environment.packages]
        raised = [error for attempt in failing.attempts for error in attempt.evidence.exceptions]
        if absent and any({"ModuleNotFoundError", "PackageNotFoundError"} & set(error.types) for error in raised):
            raise _inconclusive(f"The failing environment lacks a module here: {failing.verdict.detail}", absent)

    def set_aside(self, ends: Sampler[str]) -> tuple[Resolved, Resolved]:
        """Both without the packages that may have changed unseen. The script must pass and fail without them."""
        whole = [ends.plan(side) for side in (GOOD, BAD)]
        present = {name for plan in whole for name in plan.environment.packages}
        used = [line for line in self._differing if line.package in present]
        passing, failing = (plan.without({line.package for line in used}) for plan in whole)
        plans = {f"{GOOD}, less what was left out": passing, f"{BAD}, less what was left out": failing}
        if used and not Sampler(ends.prober, NamedPlans.of(plans), ends.experiment).breaking_point([*plans]):
            raise _inconclusive("The script depends on a package that could not be rebuilt as it was.", used)
        return passing, failing

    def refuse_unstated(self, suspects: Collection[str]) -> None:
        if lines := [line for line in self._all if line.package in suspects]:
            raise _inconclusive(
                f"The search leads to {', '.join(sorted(suspects))}, at versions that are guesses.", lines
            )

    def is_assumed(self, change: Change) -> bool:
        if change.package == PYTHON_UNIT:
            return any(side.python is None for side in self._sides)
        versions = [change.old, change.new][-len(self._sides) :]
        return any(v and change.package not in side.packages for v, side in zip(versions, self._sides, strict=True))


def _inconclusive(message: str, lines: Iterable[LeftOut]) -> Inconclusive:
    texts = list(dict.fromkeys(line.text for line in lines))
    named = some_of(texts, _LINES_NAMED, "; ")
    return Inconclusive(f"{message.rstrip('.')}. What was left out could be the culprit: {named}", _REMEDY)
