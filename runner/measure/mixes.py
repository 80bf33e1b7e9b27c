"""Which packages really flip an outcome, when two environments differ in several."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from repro.registry.model.evidence import Environment
from repro.registry.verdict import Outcome
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Reading
from repro.runner.planning.ladder import COMPANIONS, is_part_of_torch
from repro.runner.planning.plan import Plan
from repro.runner.search.minimise import Trial, narrow
from repro.runner.session import Session

PYTHON_UNIT = "python"

_Complaint = Callable[[frozenset[str]], str]


@dataclass(frozen=True)
class Change:
    """`old` or `new` is None where the package is absent."""

    package: str
    old: str | None
    new: str | None


def differences(old: Environment, new: Environment) -> dict[str, list[str]]:
    """What can be swapped, each with the packages that move as one: a torch build takes its CUDA libraries along."""
    names = sorted(old.packages.keys() | new.packages.keys())
    differing = [
        n for n in names if (old.packages.get(n), old.sources.get(n)) != (new.packages.get(n), new.sources.get(n))
    ]
    units: dict[str, list[str]] = {PYTHON_UNIT: []} if old.python != new.python else {}
    for name in differing:
        with_torch = "torch" in differing and (is_part_of_torch(name) or name in COMPANIONS)
        units.setdefault("torch" if with_torch else name, []).append(name)
    return units


def mixed(old: Environment, new: Environment, units: frozenset[str]) -> Environment:
    """The old environment with those of its differences from the new one applied."""
    moved = {name for unit, names in differences(old, new).items() if unit in units for name in names}

    def take(olds: dict[str, str], news: dict[str, str]) -> dict[str, str]:
        return {k: v for k, v in olds.items() if k not in moved} | {k: v for k, v in news.items() if k in moved}

    python = new.python if PYTHON_UNIT in units else old.python
    return Environment(python=python, packages=take(old.packages, new.packages), sources=take(old.sources, new.sources))


def change_of(unit: str, old: Environment, new: Environment) -> Change:
    if unit == PYTHON_UNIT:
        return Change(unit, old.python, new.python)
    return Change(unit, old.packages.get(unit), new.packages.get(unit))


class Swaps:
    """Runs mixes of two environments, installed as they are, since a resolver would move other packages too."""

    def __init__(self, session: Session, experiment: Experiment, old: Plan, new: Plan, flipped: Outcome) -> None:
        self._session = session
        self._experiment = experiment
        self._old = old
        self._new = new
        self._flipped = flipped
        self._readings: dict[frozenset[str], Reading] = {}

    def cause(self, units: list[str], subject: str) -> "Cause":
        return find_cause(units, subject, self._flips, self._complaint)

    def _flips(self, units: frozenset[str]) -> bool | None:
        outcome = self._read(units).verdict.outcome
        return outcome is self._flipped if outcome.decisive else None

    def _complaint(self, units: frozenset[str]) -> str:
        evidence = self._read(units).evidence
        return " ".join(raised.message for raised in evidence.exceptions) if evidence else ""

    def _read(self, units: frozenset[str]) -> Reading:
        if units not in self._readings:
            old, new = self._old, self._new
            assert old.environment is not None and new.environment is not None
            environment = mixed(old.environment, new.environment, units)
            sizes = old.download_bytes | new.download_bytes
            plan = new.model_copy(update={"environment": environment, "download_bytes": sizes, "rung": None})
            moved = ", ".join(sorted(units)) if len(units) < 4 else f"{len(units)} packages"
            label = f"{self._experiment.name}: swapping in {moved}"
            self._readings[units] = self._session.prober.read(self._experiment, plan, label)
        return self._readings[units]


@dataclass(frozen=True)
class Cause:
    flipping: Sequence[str] = ()
    """Empty if no swap could tell."""
    tied: Sequence[str] = ()
    """Those cannot run without these, which therefore were not tested apart."""


def find_cause(units: list[str], subject: str, trial: Trial[str], complaint: _Complaint = lambda applied: "") -> Cause:
    """Of `units`, which all together flip the outcome, those that do.

    `complaint` gives the error of a trial that could not tell. It only chooses what to try first.
    """
    others = [unit for unit in units if unit != subject]
    if not others or (alone := trial(frozenset([subject]))):
        return Cause([subject])
    without = trial(frozenset(others))
    if alone is None and without is False:
        return Cause([subject])
    given = frozenset([] if without else [subject])
    asked_for = _asked_for(given, others, trial, complaint) if given and alone is None else []
    found = narrow(asked_for or others, lambda applied: trial(applied | given))
    smallest = given.union(found)
    if len(smallest) == 1:
        return Cause(found)
    # A member may be there only because the rest cannot run without it.
    lacking = {unit: trial(smallest - {unit}) for unit in sorted(smallest)}
    if lacking.get(subject):
        return Cause(found)
    flipping = [unit for unit, flips in lacking.items() if flips is False]
    if not flipping and len(smallest) < len(units):
        flipping = sorted(given or smallest)
    return Cause(flipping, [unit for unit in lacking if flipping and unit not in flipping])


def _asked_for(given: frozenset[str], others: list[str], trial: Trial[str], complaint: _Complaint) -> list[str]:
    """A release that cannot run usually names what it needs. Those packages, if with them it flips the outcome."""
    applied = given
    while trial(applied) is None:
        named = set(re.findall(r"[a-z0-9-]+", complaint(applied).lower().replace("_", "-"))) & set(others)
        if named <= applied:
            break
        applied |= named
    return sorted(applied - given) if trial(applied) else []
