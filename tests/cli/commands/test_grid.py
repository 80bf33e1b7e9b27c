import pytest

from tests.grids import ERRORS, publish_grid


@pytest.fixture
def grid(repro):
    publish_grid(
        repro.folder / "cases", ".O.X ..X. .O.O", requires={"glue": {"1.2": ">=1.1"}}, more="concerns = ['glue']"
    )
    return lambda *words, **options: repro("grid", *words, "--cases", "cases", **options)


@pytest.fixture
def check(repro, grid):
    def checked(before, *words, **options):
        (repro.folder / "env.txt").write_text("\n".join(before.split()))
        return repro("check", "--env", "env.txt", "--cases", "cases", *words, **options)

    return checked


def test_the_answer_comes_first_and_each_region_has_its_error(grid):
    lines = grid("glue", "lib").stdout.splitlines()
    assert lines[0] == "glue 1.2 works with lib 1.1 to 1.3."
    assert [line for line in lines if line.startswith("    1.")] == ["    1.2 -OoO", "    1.1 .oXx", "    1.0 .OxX"]
    where = lines.index("  glue 1.0 to 1.1 with lib 1.2 to 1.3 (2 measured, 2 inferred)")
    assert lines[where + 1].strip() == f"TypeError: {ERRORS['X']}"
    assert lines[-1] == "To measure what is missing: repro grid glue lib --cases cases --run"


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (["LIB", "glue"], "lib 1.3 works with glue 1.2."),
        (["lib", "glue==1.1"], "glue 1.1 works with lib 1.1. Some others were not run."),
        (["glue<1.2", "lib>=1.2"], "glue 1.1 works with none of lib 1.2 to 1.3."),
        (["glue==1.1", "lib==1.3"], "glue 1.1 fails with lib 1.3 (inferred)."),
    ],
)
def test_it_answers_about_what_is_named(grid, words, answer):
    assert grid(*words).stdout.splitlines()[0] == answer


def test_what_is_not_known_is_no_answer(grid):
    assert "is not known: the pair was not run" in grid("glue==1.0", "lib==1.0", status=3).stdout
    assert "No release in the grid meets glue==7. It has 1.0, 1.1, 1.2." in grid("glue==7", "lib", status=3).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["glue"], "Name two packages"),
        (["glue", "glue==1.0"], "named twice"),
        (["gleu", "lib"], "Did you mean glue?"),
        (["glue", "numpy"], "--workload FILE --run"),
        (["glue[x]", "lib"], "has only releases of glue and lib"),
        (["glue", "lib", "--publish"], "--publish needs --run"),
        (["glue", "numpy", "--workload", "cases/grids/glue-lib.py"], "is about glue and lib, not glue and numpy"),
    ],
)
def test_bad_input_is_named(grid, words, message):
    assert message in grid(*words, status=2).stderr


def test_check_fails_on_a_pair_that_newly_fails(check):
    answer = check("glue==1.1 lib==1.1", "--to", "lib==1.2", status=1).stdout
    assert answer.startswith("This upgrade breaks glue 1.1 with lib 1.2.")
    assert answer.index("Upgrade to glue==1.2 (inferred)") < answer.index("Downgrade to lib==1.1")
    check("glue==1.1 lib==1.1", "--to", "lib==1.2", "--ignore", "lib:glue=We do not bend.")
    assert "as the old pair did" in check("glue==1.1 lib==1.2", "--to", "lib==1.3").stdout
    [fixed] = check("glue==1.1 lib==1.3", "--to", "glue==1.2", "--json").json["grids"]
    assert (fixed["before"], fixed["state"], fixed["breaks"]) == ("inferred-bug", "pass", False)


def test_check_only_warns_of_another_patch(check):
    assert "It likely breaks glue 1.1.4 with lib 1.2." in check("glue==1.1.4 lib==1.1", "--to", "lib==1.2").stdout


def test_check_heeds_a_grid_only_if_the_code_does_its_job(check, repro):
    words = ("glue==1.1 lib==1.1", "--to", "lib==1.2", "--no-read", "--code")
    check(*words, repro.script("import lib"))
    check(*words, repro.script("import glue"), status=1)


def test_lint_notices_a_workload_that_has_left_its_results_behind(grid, repro):
    repro("lint", "--require-results", "--cases", "cases")
    workload = repro.folder / "cases/grids/glue-lib.py"
    workload.write_text(workload.read_text() + "import glue\n")
    assert "has changed since its results were published" in grid("glue", "lib", status=3).stderr
    assert (
        "grids/glue-lib: its published results belong to other code"
        in repro("lint", "--cases", "cases", status=1).stdout
    )


def test_a_failing_pair_is_not_certainly_new_where_the_old_one_is_unknown(check):
    for old in ("0.9", "1.0"):  # Outside the grid, and not run.
        said = check(f"glue==1.1 lib=={old}", "--to", "lib==1.2").stdout
        assert said.splitlines()[0].endswith("After it, glue 1.1 with lib 1.2 fails (unknown before).")
        assert "the old pair may have failed too" in said
    check("lib==1.2", "--to", "glue==1.1", status=1)
    assert "as the old pair likely did" in check("glue==1.1 lib==1.2.5", "--to", "lib==1.3").stdout


def test_a_target_does_not_give_way_to_a_release_outside_the_grid(check, repro):
    publish_grid(repro.folder / "cases", "XO", ("paint", "brush"))
    answer = check("paint==1.0 brush==0.9", "--to", "brush==1.0", "--json").json
    assert (answer["install"], answer["grids"][0]["nearest"]) == (None, {"brush": "1.1"})


def test_a_release_that_the_grid_skips_is_judged_by_its_neighbours(check, repro):
    publish_grid(repro.folder / "cases", "OOX ... OXX OOO", ("paint", "brush"), skipped=["1.1"])
    said = check("paint==1.1 brush==1.0", "--to", "brush==1.2").stdout
    assert "paint 1.1 with brush 1.2 likely fails (measured at 1.0 with 1.2, and measured at 1.2 with 1.2)" in said
    assert "Downgrade to brush==1.0" in said
    assert "pip install brush==1.2 paint==1.3" in said
    assert "paint 1.1 with brush 1.0 likely works" in check("paint==1.1 brush==1.2", "--to", "brush==1.0").stdout
    assert check("paint==1.1 brush==1.0", "--to", "brush==1.1", "--json").json["grids"] == []


def test_the_nearest_working_release_fits_every_grid(check, repro):
    publish_grid(repro.folder / "cases", "OXOO", ("paint", "lib"))
    answer = check("glue==1.1 lib==1.1 paint==1.0", "--to", "lib==1.2", "--json", status=1).json
    assert answer["grids"][0]["nearest"] == {"glue": "1.2"}
    text = f"glue==1.1\nlib==1.2\npaint==1.0\nTypeError: {ERRORS['X']}"
    assert repro("find", "-t", text, "--cases", "cases", "--json").json["grids"][0]["nearest"] == {"glue": "1.2"}


def test_an_ignored_pair_of_unknown_packages_is_remarked_on(check):
    def remarks(pair):
        return check("glue==1.1 lib==1.2", "--to", "lib==1.3", "--ignore", f"{pair}=x", "--json").json["remarks"]

    assert remarks("glue:lib") == []
    assert remarks("glu:lib") == ["There is no pair glu:lib to ignore: repro knows no package glu. Did you mean glue?"]
    assert remarks("glue:") == ["There is no pair glue: to ignore. Name two packages, as in peft:transformers."]
