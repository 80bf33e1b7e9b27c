import pytest

from repro.registry.errors import InputError
from repro.registry.grids import load_grid, load_workload
from repro.registry.grids.data import cell_data
from repro.registry.grids.loading import results_file
from repro.registry.grids.pairs import standing_of, within_working_regions
from repro.registry.grids.words import line_answer, pair_answer, region_in_words
from tests.grids import ERRORS, drawn, publish_grid


def judged(grid):
    return drawn(cell_data(grid, pair) for pair in grid.cells)


@pytest.mark.parametrize(
    ("runs", "states"),
    [
        pytest.param("..O ... O..", "ooO ooo Ooo", id="between the two pairs that are furthest apart"),
        pytest.param("O.. ... ..O", "O.. ... ..O", id="not between pairs of one day"),
        pytest.param("....O ..... O....", "oo.oO oo.oo Oo.oo", id="not for a release far from any that passed"),
        pytest.param("..X ... O..", "..X ... O..", id="not from one failure"),
        pytest.param(".O.X ..X. O..O", "oOxX ooXx OooO", id="an error fills its rectangle"),
        pytest.param(".O.X ..Y. O..O", "oO.X ..X. O..O", id="two errors fill none"),
        pytest.param("XOX", "XOX", id="a pass parts two runs of an error"),
        pytest.param("X.O.X", "X.O.X", id="nothing is inferred between an error and a pass"),
        pytest.param("...O .X.. O...", "...O .X.. O...", id="a hole raises doubt until it is bounded"),
        pytest.param("?.? ... OOO", "??? ... OOO", id="where it cannot tell, nothing passes or fails"),
    ],
)
def test_what_is_inferred(tmp_path, runs, states):
    assert judged(publish_grid(tmp_path, runs)) == states


def test_measured_beats_read_and_read_beats_inferred(tmp_path):
    missing = [("lib.Hinge", ["1.1"], ["1.1", "1.2"])]
    assert judged(publish_grid(tmp_path, "..O ... O..", missing=missing)) == "ooO orr Ooo"
    assert judged(publish_grid(tmp_path, "..O .X. O..", missing=missing)) == "ooO oXr Ooo"
    assert judged(publish_grid(tmp_path, "..O .O. O..", missing=missing)) == "ooO oOo Ooo"


def test_a_release_that_needs_a_gpu_does_not_fail_for_want_of_one(tmp_path):
    assert (
        judged(publish_grid(tmp_path, "X.X", errors={"X": "0 active drivers ([]). There should only be one."})) == "???"
    )


def test_a_name_that_came_and_went_makes_two_regions(tmp_path):
    grid = publish_grid(tmp_path, ".O..", missing=[("lib.Hinge", ["1.0"], ["1.0", "1.2", "1.3"])])
    assert [region.releases(1) for region in grid.regions] == [["1.2", "1.3"], ["1.0"]]


def test_answers_in_words(tmp_path):
    grid = publish_grid(tmp_path, "OOXXO XXX.. .OOO?", requires={"glue": {"1.2": ">=1.1"}})
    assert [line_answer(grid, "glue", version) for version in grid.versions("glue")] == [
        "glue 1.0 works with lib 1.0 to 1.1, and 1.4.",
        "glue 1.1 is not known to work with any of lib 1.0 to 1.4.",
        "glue 1.2 works with lib 1.1 to 1.3.",
    ]
    assert line_answer(grid, "lib", "1.1") == "lib 1.1 works with glue 1.0, and 1.2."
    assert pair_answer(grid, ("1.0", "1.2")) == "glue 1.0 fails with lib 1.2 (measured)."
    assert pair_answer(grid, ("1.2", "1.0")) == "glue 1.2 cannot be installed with lib 1.0."
    assert grid.cells["1.2", "1.0"].error == "glue 1.2 requires lib>=1.1"
    assert {region.error for region in grid.regions if region.fails} == {f"TypeError: {ERRORS['X']}"}
    assert "glue 1.1 with lib 1.0 to 1.2 (3 measured)" in [region_in_words(grid, region) for region in grid.regions]


def test_the_nearest_working_release_is_an_upgrade_where_there_is_one(tmp_path):
    grid = publish_grid(tmp_path, "OOO OOX OOO")
    standing = standing_of(grid, {"glue": "1.1.5", "lib": "1.2+cpu"})
    assert (standing.pair, standing.is_exact) == (("1.1", "1.2"), False)
    assert standing.nearest_working() == {"glue": "1.2", "lib": "1.1"}
    assert standing_of(grid, {"glue": "2.0", "lib": "1.2"}) is None
    assert standing_of(grid, {"glue": "(from git)", "lib": "1.2"}) is None


@pytest.mark.parametrize(
    ("pin", "narrowed"),
    [
        ("lib<1.5", "lib>=1.1,!=1.2.*,<1.4"),
        ("lib>=1.3", "lib>=1.3,<1.4"),
        ("lib>=1.3.2,<1.4", "lib>=1.3.2,<1.4"),
        ("lib>=1.4", None),
        ("lib==1.2.7", None),
        ("other<2", "other<2"),
    ],
)
def test_a_pin_is_narrowed_to_the_working_region(tmp_path, pin, narrowed):
    grids = [publish_grid(tmp_path, "XOXOXX")]
    assert within_working_regions(pin, {"glue": "1.0"}, grids) == narrowed
    assert within_working_regions(pin, {}, grids) == pin


def test_results_belong_to_the_code_and_to_the_device(tmp_path):
    workload = publish_grid(tmp_path, "OO").workload
    assert judged(load_grid(workload, device="cuda")) == ".."
    workload.target.path.write_text(workload.target.script.source + "import lib\n")
    assert load_grid(load_workload(workload.target.path)).cells == {}


@pytest.mark.parametrize("damage", [lambda text: text[:40], lambda text: text.replace('"1.1"', '"one"')])
def test_a_damaged_survey_is_named(tmp_path, damage):
    workload = publish_grid(tmp_path, "OO").workload
    survey = results_file(workload).with_suffix(".json")
    survey.write_text(damage(survey.read_text()))
    with pytest.raises(InputError, match=r"glue-lib\.json is not a grid"):
        load_grid(workload)


def test_a_pin_leaves_out_what_the_other_package_refuses_but_may_move_that_package(tmp_path):
    grids = [publish_grid(tmp_path, "OOO ..O", requires={"glue": {"1.1": ">=1.2"}})]
    assert within_working_regions("lib>=1.0", {"glue": "1.1"}, grids) == "lib>=1.2"
    assert within_working_regions("lib<1.2", {"glue": "1.1"}, grids) is None
    assert within_working_regions("glue>=1.1", {"lib": "1.0"}, grids) == "glue>=1.1"


def test_a_pin_leaves_out_likely_failures_where_the_grid_skips_a_release(tmp_path):
    grids = [publish_grid(tmp_path, "OO OX .. OX OO", skipped=["1.2"])]
    assert within_working_regions("lib>=1.0", {"glue": "1.2.1"}, grids) == "lib>=1.0,<1.1"
    assert within_working_regions("glue==1.2.1", {"lib": "1.1"}, grids) is None
    assert within_working_regions("glue", {"lib": "1.1"}, grids) == "glue!=1.1.*,!=1.2.*,!=1.3.*"
