import random
from collections import Counter
from itertools import product

import pytest

from repro.registry.verdict import Outcome, Verdict
from repro.runner.search.confirm import TooFlaky, disagreements, locate, passes_needed
from repro.runner.search.line import Strategy

RELEASES = [str(number) for number in range(16)]


class Simulation:
    def __init__(self, rates, seed):
        self.seen = {}
        self._rates, self._random = rates, random.Random(seed)

    def sample(self, totals, steps_left):
        for release, total in totals.items():
            runs = self.seen.setdefault(release, [])
            while len(runs) < total:
                shows = self._random.random() < self._rates[int(release)]
                runs.append(Verdict(Outcome.BUG, "", 0) if shows else Verdict(Outcome.PASS))


def answer(rates, seed):
    simulation = Simulation(rates, seed)
    # The hardest start: the first run showed the bug, so nothing yet says that it is flaky.
    simulation.seen["7"] = [Verdict(Outcome.BUG, "", 0)]
    try:
        transitions = locate(RELEASES, simulation, Strategy(start="7", width=1 + seed % 2))
    except TooFlaky:
        return "inconclusive"
    return tuple((transition.kind, transition.at) for transition in transitions)


@pytest.mark.parametrize("rate", [0.3, 0.5, 0.65, 0.8, 0.95])
def test_a_flaky_bug_is_placed_rightly_or_not_at_all(rate):
    answers = Counter(answer([0] * 4 + [rate] * 8 + [0] * 4, seed) for seed in range(1000))
    right = answers[("broke", "4"), ("fixed", "12")]
    assert right + answers["inconclusive"] >= 998
    assert right >= 750


def test_a_script_that_is_flaky_everywhere_gets_no_boundary():
    answers = Counter(answer([0.3] * 16, seed) for seed in range(300))
    assert answers[(("appeared", "0"),)] + answers["inconclusive"] >= 297


def steady_runs(first, fixed, width=1):
    simulation = Simulation([first <= number < fixed for number in range(16)], seed=0)
    locate(RELEASES, simulation, Strategy(start="7", width=width))
    assert not disagreements(simulation.seen)
    return {int(release): len(runs) for release, runs in simulation.seen.items()}


@pytest.mark.parametrize("width", [1, 2])
def test_a_flaky_bug_seldom_passes_for_a_steady_one_at_any_rate(width):
    """Free of the seeds' luck: the exact chance that a bug in 4 to 11 gives the runs of a steady one in fewer."""
    lookalikes = []
    for first, fixed in set(product(range(4, 8), range(8, 13))) - {(4, 12)}:
        runs = steady_runs(first, fixed, width)
        shown = sum(runs.get(number, 0) for number in range(first, fixed))
        # The first showing is a given.
        lookalikes.append((shown - 1, sum(runs.get(number, 0) for number in range(4, 12)) - shown))
    for rate in (percent / 100 for percent in range(30, 96)):
        assert sum(rate**shown * (1 - rate) ** hidden for shown, hidden in lookalikes) < 0.002


@pytest.mark.parametrize(
    ("first", "fixed", "reruns"),
    [(7, 16, {6: 3, 7: 3}), (4, 12, {3: 3, 4: 3, 11: 3, 12: 3}), (7, 8, {6: 2, 7: 4, 8: 2})],
)
def test_a_steady_bug_costs_at_most_six_reruns_for_each_boundary(first, fixed, reruns):
    assert {release: runs - 1 for release, runs in steady_runs(first, fixed).items() if runs > 1} == reruns


@pytest.mark.parametrize(("shown", "needed"), [(20, 24), (8, 27), (6, 44)])
def test_the_rarer_the_bug_the_more_passes_it_takes(shown, needed):
    assert passes_needed(shown, 20) == needed
