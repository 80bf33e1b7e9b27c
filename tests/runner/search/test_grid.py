import random
from functools import partial

import pytest

from repro.registry.grids.inference import Inference
from repro.registry.grids.plane import Box, Plane
from repro.runner.search.grid import edge_cells, inner_cells


def walked(plane, error_at, majors=()):
    """What is known once the search has nothing more to ask, and how many cells it ran."""
    passes, errors = set(), {}
    while True:
        known = Inference(plane, passes, errors)
        choose = edge_cells if known.unknown else partial(inner_cells, majors=majors)
        if (spot := next(choose(known, plane.whole, lambda spot: abs(spot[0] - spot[1])), None)) is None:
            return known, len(passes) + len(errors)
        assert spot not in passes and spot not in errors
        if (error := error_at(spot)) is None:
            passes.add(spot)
        else:
            errors[spot] = error


def misjudged(known, error_at):
    plane = known.plane
    wrong = [spot for spot in plane.spots(known.passing) if error_at(spot) is not None]
    return wrong + [spot for spot in plane.spots(known.failing) if error_at(spot) is None]


@pytest.mark.parametrize("seed", range(12))
def test_breaks_between_old_and_new_releases_are_all_found_in_few_runs(seed):
    chance, plane = random.Random(seed), Plane(15, 30)
    boxes = [Box(0, chance.randrange(12), chance.randrange(10, 30), 29) for _ in range(2)]
    boxes += [Box(chance.randrange(3, 15), 14, 0, chance.randrange(20)) for _ in range(2)]

    def error_at(spot):
        return next((number for number, box in enumerate(boxes) if plane.has(plane.box(box), spot)), None)

    known, runs = walked(plane, error_at)
    assert (known.unknown, misjudged(known, error_at)) == (0, [])
    assert runs < 15 * 30 / 4


@pytest.mark.parametrize("column", [0, 7, 8, 19])
def test_one_broken_release_is_found(column):
    def error_at(spot):
        return "broken" if spot[1] == column else None

    known, _ = walked(Plane(6, 20), error_at)
    assert (known.unknown, misjudged(known, error_at)) == (0, [])


def test_an_error_that_fills_a_staircase_is_followed():
    def error_at(spot):
        return "too old" if spot[1] > 2 * spot[0] + 3 else None

    known, _ = walked(Plane(8, 16), error_at)
    assert (known.unknown, misjudged(known, error_at)) == (0, [])


@pytest.mark.parametrize("row", range(1, 7))
def test_each_release_is_tried_in_each_major_version(row):
    def error_at(spot):
        return "gone" if spot[0] == row and spot[1] >= 6 else None

    plane = Plane(8, 12)
    known, _ = walked(plane, error_at, [plane.box(Box(0, 7, 0, 5)), plane.box(Box(0, 7, 6, 11))])
    assert (known.unknown, misjudged(known, error_at)) == (0, [])
