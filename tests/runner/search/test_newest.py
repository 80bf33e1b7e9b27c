"""The search for the newest passing set, in made-up worlds where the right answer can be counted out."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random

import pytest

from repro.registry.model import Release
from repro.runner.search.newest import LATER_RELEASES, Hint, NewestSet


@dataclass
class World:
    """Releases are numbered from 1. Each test is a function of the numbers that says whether it fails."""

    counts: dict
    tests: dict
    fits: object = None
    given_hints: tuple = ()
    heavy: tuple = ()
    run: dict = field(default_factory=dict)

    def releases(self, package):
        began, count = datetime(2024, 1, 1, tzinfo=UTC), self.counts[package]
        return [Release(version=str(n), uploaded=began + timedelta(700 * n / count)) for n in range(1, count + 1)]

    def is_heavy(self, package):
        return package in self.heavy

    def is_direct(self, package):
        return False

    def follows(self, package):
        return False

    def resolve(self, bounds, keeping=None):
        def choices(name):
            allowed = range(int(bounds.ceilings.get(name, self.counts[name])), int(bounds.floors[name]) - 1, -1)
            return sorted(allowed, key=lambda number: not keeping or str(number) != keeping[name])

        sets = (dict(zip(self.counts, chosen, strict=True)) for chosen in product(*map(choices, self.counts)))
        found = next(filter(self.fits, sets), None)
        return found and {name: str(number) for name, number in found.items()}

    def failures(self, versions):
        numbers = {name: int(version) for name, version in versions.items()}
        failed = {test: "Error" for test, fails in self.tests.items() if fails(numbers)}
        return self.run.setdefault(tuple(numbers.values()), failed)

    def hints(self, versions):
        return self.given_hints

    def suspects(self, versions):
        return ()

    def answer(self, exhaustive=False):
        search = NewestSet(self, dict.fromkeys(self.counts, "1"), exhaustive)
        holds = {hold.package: hold for hold in search.search()}
        return {name: int(version) for name, version in search.best.items()}, holds


def broken(package, *numbers):
    return lambda versions: versions[package] in numbers


def since(package, number):
    return lambda versions: versions[package] >= number


def test_where_the_newest_set_passes_it_is_the_only_probe():
    world = World({"a": 9, "b": 9}, {"t": broken("a", 4)})
    assert world.answer() == ({"a": 9, "b": 9}, {})
    assert len(world.run) == 1


def test_independent_failures_each_hold_their_own_package():
    best, holds = World(dict.fromkeys("abc", 9), {"s": since("a", 4), "t": since("c", 7)}).answer()
    assert best == {"a": 3, "b": 9, "c": 6}
    assert {name: hold.at for name, hold in holds.items()} == {"a": "4", "c": "7"}


def test_a_later_release_that_works_again_is_taken():
    best, holds = World({"a": 20}, {"t": lambda versions: versions["a"] not in (1, 2, 17)}).answer()
    assert (best, holds["a"].at) == ({"a": 17}, "18")


def test_the_releases_between_two_faults_are_found_however_long_the_history():
    tests = {"s": lambda v: 2 <= v["a"] <= 300, "t": since("a", 303)}
    world = World({"a": 1000}, tests, given_hints=[Hint("a", ["2"], certain=False)])
    assert world.answer()[0] == {"a": 302}


def test_two_packages_that_only_work_together_move_together():
    tests = {"t": lambda v: (v["a"] >= 3) != (v["b"] >= 6) or v["c"] >= 8}
    assert World(dict.fromkeys("abc", 9), tests).answer()[0] == {"a": 9, "b": 9, "c": 7}


def test_a_release_is_not_blamed_for_the_one_that_it_lets_move():
    world = World({"a": 9, "b": 9}, {"t": since("b", 3)}, fits=lambda v: v["b"] < 3 or v["a"] >= 7)
    best, holds = world.answer()
    assert (best, list(holds)) == ({"a": 9, "b": 2}, ["b"])


def test_a_release_that_cannot_be_resolved_is_passed_over_and_named():
    _, holds = World({"a": 5}, {"t": since("a", 3)}, fits=lambda v: v["a"] != 3).answer()
    assert (holds["a"].at, holds["a"].unresolvable) == ("4", ["3"])


def test_a_wrong_hint_holds_nothing():
    world = World({"a": 9, "b": 9}, {"t": since("b", 8)}, given_hints=[Hint("a", list("3456789"), certain=True)])
    assert world.answer()[0] == {"a": 9, "b": 7}


def test_a_right_hint_leaves_three_probes():
    world = World({"a": 9, "b": 50}, {"t": since("a", 3)}, given_hints=[Hint("a", list("3456789"), certain=True)])
    _, holds = world.answer()
    assert len(world.run) == 3
    assert sorted(holds["a"].expected_to_fail) == list("45678")


def test_a_long_history_is_sampled_unless_all_is_asked_for():
    hold = World({"a": 60}, {"t": since("a", 2)}).answer()[1]["a"]
    assert (len(hold.failed), len(hold.not_run)) == (LATER_RELEASES + 1, 58 - LATER_RELEASES)
    missed = int(hold.not_run[0])
    assert World({"a": 60}, {"t": lambda v: v["a"] not in (1, missed)}).answer(exhaustive=True)[0] == {"a": missed}


def test_a_heavy_package_that_is_innocent_is_installed_only_at_its_ends():
    world = World({"a": 30, "torch": 12}, {"t": since("a", 25)}, heavy=["torch"])
    assert world.answer()[0] == {"a": 24, "torch": 12}
    assert {torch for _, torch in world.run} == {1, 12}


@pytest.mark.parametrize("packages", [8, 64, 512])
def test_the_probes_grow_with_the_logarithm_of_the_packages(packages):
    world = World({f"p{number}": 4 for number in range(packages)}, {"t": since("p5", 3)})
    assert world.answer()[0]["p5"] == 2
    assert len(world.run) <= math.log2(packages * 3) + 5


@pytest.mark.parametrize("seed", range(150))
def test_no_package_is_left_below_a_release_that_would_pass(seed):
    random = Random(seed)
    counts = {name: random.randint(2, 6) for name in "abcd"}

    def some_release():
        name = random.choice("abcd")
        return name, random.randint(2, counts[name])

    def mismatch():
        (one, new), (other, needed) = some_release(), some_release()
        return lambda v: v[one] >= new and v[other] < needed

    kinds = [mismatch, lambda: since(*some_release()), lambda: broken(*some_release())]
    declared = [mismatch() for _ in range(random.randint(0, 2))]
    hints = [Hint(name, [str(number)], certain=False) for name, number in [some_release()]]
    tests = {f"t{number}": random.choice(kinds)() for number in range(random.randint(1, 4))}
    world = World(counts, tests, lambda v: not any(conflict(v) for conflict in declared), hints)
    best, holds = world.answer()

    assert world.run.get(tuple(best.values())) == {} or set(best.values()) == {1}
    for name, count in counts.items():
        for moved in (best | {name: number} for number in range(best[name] + 1, count + 1)):
            assert not world.fits(moved) or any(fails(moved) for fails in tests.values())
    for name, hold in holds.items():
        assert int(hold.at) == best[name] + 1 + sum(int(v) < int(hold.at) for v in hold.unresolvable)
        assert world.failures(hold.failed[hold.at])
