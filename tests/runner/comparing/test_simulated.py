"""The search for steps in time, on a simulated machine with noise, drift and outliers."""

import math
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from repro.registry.errors import Inconclusive
from repro.registry.model import Ending, Evidence, Measure
from repro.registry.verdict import Outcome
from repro.runner.comparing import Contender, MeasuredLine
from repro.runner.comparing.numbers import NumberMeter
from repro.runner.search.levels import Span

SIMULATIONS = 1000
PASSED = Evidence(ending=Ending.EXITED, exit_code=0)


class Release(Contender):
    key = property(lambda self: self.label)
    probe = property(lambda self: int(self.label))


class Machine:
    """It stands for the prober and the sampler. Its speed wanders by 2% with each run, and one run in 20 stalls."""

    def __init__(self, seed, costs, noise=0.1):
        self.random, self.costs, self.noise = random.Random(seed), costs, noise
        self.drift, self.trend = 0.0, self.random.uniform(-0.003, 0.003)
        self.runs = Counter()

    def run(self, release, label="", quiet=False):
        self.runs[release] += 1
        self.drift += self.trend + self.random.gauss(0, 0.02)
        stall = self.random.uniform(1.5, 5) if self.random.random() < 0.05 else 1
        seconds = self.costs[release] * stall * math.exp(self.drift + self.random.gauss(0, self.noise))
        return SimpleNamespace(outcome=Outcome.PASS, evidence=SimpleNamespace(seconds=seconds, results=None))

    def latest(self, release):
        return PASSED.model_copy(update={"seconds": self.costs[release]})

    def observer(self, event):
        pass


class Line(MeasuredLine):
    def is_testable(self, version):
        self.contenders[version] = Release(version, None, None)
        return True


def search(machine):
    """The steps between the first release and the last, or None if it cannot tell."""
    versions = list(map(str, range(len(machine.costs))))
    meter = NumberMeter(machine, Measure(kind="time"))
    line = Line(meter, None, versions)
    anchors = line.anchors(versions[0], versions[-1], exhaustive=False, seeks_a_fix=False)
    try:
        whole = meter.calibrate(*(line.contenders[end] for end in anchors))
    except Inconclusive:
        return None
    return {int(step.last): step.comparison.ratio for step in line.search(anchors, Span(*anchors, whole)).found}


def test_a_step_of_a_half_is_placed_rightly():
    right = covered = 0
    for seed in range(SIMULATIONS):
        at = random.Random(seed).randrange(1, 30)
        found = search(Machine(seed, [1] * at + [1.5] * (30 - at))) or {}
        right += list(found) == [at]
        covered += at in found and found[at].low <= 1.5 <= found[at].high
    assert right >= 0.99 * SIMULATIONS
    assert covered >= 0.98 * SIMULATIONS


def test_where_there_is_no_step_none_is_reported():
    assert sum(bool(search(Machine(seed, [1] * 30))) for seed in range(SIMULATIONS)) <= 0.01 * SIMULATIONS


@pytest.mark.parametrize("factors", [(1.5, 1.5), (1.5, 6), (10, 0.5), (2, 2, 2), (5, 20)])
def test_several_steps_are_all_found(factors):
    outcomes = Counter()
    for seed in range(40):
        steps = dict(zip(sorted(random.Random(seed).sample(range(1, 30), len(factors))), factors, strict=True))
        costs = [math.prod(factor for at, factor in steps.items() if at <= release) for release in range(30)]
        outcomes[list(search(Machine(seed, costs)) or ()) == list(steps)] += 1
    assert outcomes[True] >= 37


def test_a_very_slow_side_is_run_seldom():
    for seed in range(20):
        machine = Machine(seed, [1] * 3 + [100] * 27)
        assert list(search(machine)) == [3]
        assert sum(machine.runs[release] for release in range(3, 30)) <= 18


def test_with_far_more_noise_it_says_that_it_cannot_tell_and_is_seldom_wrong():
    answers = [search(Machine(seed, [1] * 12 + [1.5] * 18, noise=0.6)) for seed in range(60)]
    assert sum(bool(found) and list(found) != [12] for found in answers) <= 1
    assert sum(not found for found in answers) > 5
