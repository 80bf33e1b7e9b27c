import random
from collections import Counter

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


@pytest.mark.parametrize("rate", [0.3, 0.5, 0.8, 0.95])
def test_a_flaky_bug_is_placed_rightly_or_not_at_all(rate):
    answers = Counter(answer([0] * 4 + [rate] * 8 + [0] * 4, seed) for seed in range(1000))
    right = answers[("broke", "4"), ("fixed", "12")]
    assert right + answers["inconclusive"] >= 998
    assert right >= 750


def test_a_script_that_is_flaky_everywhere_gets_no_boundary():
    answers = Counter(answer([0.3] * 16, seed) for seed in range(300))
    assert answers[(("appeared", "0"),)] + answers["inconclusive"] >= 297


def test_a_steady_bug_gets_four_reruns_and_its_neighbour_two():
    simulation = Simulation([0] * 7 + [1] * 9, seed=0)
    locate(RELEASES, simulation, Strategy(start="7"))
    assert not disagreements(simulation.seen)
    assert {release: len(runs) for release, runs in simulation.seen.items() if len(runs) > 1} == {"6": 3, "7": 5}


@pytest.mark.parametrize(("shown", "needed"), [(20, 24), (8, 27), (6, 44)])
def test_the_rarer_the_bug_the_more_passes_it_takes(shown, needed):
    assert passes_needed(shown, 20) == needed
