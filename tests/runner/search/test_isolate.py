"""The search among changes that need each other, against brute force."""

import random
from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repro.runner.search.isolate import expected_trials, isolate
from repro.runner.search.steps import ChangeGraph

UNITS = list("abcdefg")
some = st.frozensets(st.sampled_from(UNITS), max_size=3)
guilty_sets = some.filter(bool)
edges = st.dictionaries(st.sampled_from(UNITS), st.frozensets(st.sampled_from(UNITS), max_size=2))
suspect_lists = st.lists(st.sampled_from(UNITS), max_size=3)
graphs = st.builds(lambda needs, added, removed: ChangeGraph(UNITS, needs, added, removed - added), edges, some, some)
SUBSETS = [frozenset(units) for size in range(len(UNITS) + 1) for units in combinations(UNITS, size)]


def meets(needs, applied):
    return all(set(needs.get(unit, ())) <= applied for unit in applied)


def least_that_runs(needs, units):
    return next(subset for subset in SUBSETS if units <= subset and meets(needs, subset))


def blamed(found):
    return frozenset().union(*found.causes)


class Counting:
    """A mix that breaks a requirement cannot tell."""

    def __init__(self, graph, guilty):
        self.graph, self.guilty, self.tried = graph, guilty, set()

    def __call__(self, applied):
        if 0 < len(applied) < len(self.graph.units):
            self.tried.add(applied)
        return self.guilty <= applied if meets(self.graph.needs, applied) else None


@given(graphs, suspect_lists)
def test_every_beginning_of_the_steps_meets_the_requirements_and_no_step_can_be_split(graph, first):
    steps = graph.steps(first)
    assert sorted(unit for step in steps for unit in step) == UNITS
    assert all(meets(graph.needs, frozenset().union(*steps[:end])) for end in range(len(steps)))
    runnable = [subset for subset in SUBSETS if meets(graph.needs, subset)]
    assert all(step <= subset or step.isdisjoint(subset) for step in steps for subset in runnable)


@given(graphs, some)
def test_what_needs_a_change_is_the_least_that_can_be_undone_with_it(graph, units):
    least = next(subset for subset in SUBSETS if units <= subset and meets(graph.needs, frozenset(UNITS) - subset))
    assert graph.needing(units) == least


@given(graphs, guilty_sets, suspect_lists)
def test_where_every_mix_runs_exactly_the_culprits_are_blamed(graph, guilty, suspects):
    found = isolate(graph, lambda applied: guilty <= applied, suspects)
    assert (found.flipping, sorted(map(sorted, found.causes))) == (guilty, [[unit] for unit in sorted(guilty)])


@given(graphs, guilty_sets, suspect_lists)
def test_where_requirements_are_strict_it_finds_the_least_mix_that_runs(graph, guilty, suspects):
    found = isolate(graph, Counting(graph, guilty), suspects)
    assert found.flipping == least_that_runs(graph.needs, guilty)
    assert all(cause & guilty and cause == graph.step_of(min(cause)) for cause in found.causes)


@given(graphs, edges, guilty_sets, suspect_lists)
def test_needs_that_nobody_declared_never_get_a_bystander_blamed_alone(graph, real_needs, guilty, suspects):
    def trial(applied):
        return guilty <= applied if meets(real_needs, applied) else None

    found = isolate(graph, trial, suspects)
    assert trial(found.flipping)
    assert all(cause & guilty and trial(found.flipping - cause) is False for cause in found.causes)


@given(graphs, st.lists(guilty_sets, min_size=1, max_size=3), st.randoms(use_true_random=True), suspect_lists)
def test_with_several_ways_to_fail_and_untestable_mixes_each_claim_was_seen(graph, ways, chance, suspects):
    untestable = set(chance.sample(SUBSETS[1:-1], chance.randrange(len(SUBSETS) - 1)))

    def trial(applied):
        return None if applied in untestable else any(guilty <= applied for guilty in ways)

    found = isolate(graph, trial, suspects)
    assert trial(found.flipping)
    assert trial(found.required) is False
    assert found.causes
    assert all(trial(found.flipping - cause) is False for cause in found.causes)


def upgrade(size, chance):
    """A third of the changes need one to three others, and one in ten is pinned to its neighbour."""
    units = [f"package-{number}" for number in chance.sample(range(size), size)]
    needs = {unit: set() for unit in units}
    for position, unit in enumerate(units[1:], 1):
        if chance.random() < 1 / 3:
            needs[unit].update(chance.choices(units[:position], k=chance.randint(1, 3)))
        if chance.random() < 1 / 10:
            needs[unit].add(units[position - 1])
            needs[units[position - 1]].add(unit)
    return ChangeGraph(sorted(units), needs)


def trials_for(size, culprits=1, suspected=False):
    chance, counts = random.Random(size), []
    graph = upgrade(size, chance)
    for _ in range(20):
        trial = Counting(graph, frozenset(chance.sample(graph.units, culprits)))
        found = isolate(graph, trial, sorted(trial.guilty) if suspected else ())
        assert found.flipping == graph.closure(trial.guilty)
        counts.append(len(trial.tried))
    return counts, expected_trials(graph)


@pytest.mark.parametrize("doublings", [3, 5, 7, 9])
def test_the_trials_grow_with_the_logarithm_of_the_changes(doublings):
    counts, expected = trials_for(2**doublings)
    assert max(counts) <= doublings + 7
    assert abs(fmean(counts) - expected) <= 2
    assert max(trials_for(2**doublings, culprits=2)[0]) <= 2 * (doublings + 7)


def test_a_right_suspect_makes_the_number_of_changes_irrelevant():
    assert max(trials_for(512, suspected=True)[0]) <= 6


def test_a_mix_that_breaks_a_requirement_holds_only_the_culprit_and_its_needs():
    graph = upgrade(64, random.Random(0))
    for unit in graph.units:
        trial = Counting(graph, frozenset([unit]))
        isolate(graph, trial)
        assert all(mix < graph.closure([unit]) for mix in trial.tried if not meets(graph.needs, mix))
