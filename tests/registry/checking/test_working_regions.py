"""No advice leaves the working region of a grid, or the Python in use."""

from repro.registry.checking.advice import WayOut, pin_avoiding, too_old
from repro.registry.checking.project import check_project, read_project
from repro.registry.checking.upgrade import assess_upgrade
from repro.registry.history import histories_of, profile_of
from repro.registry.stated import StatedEnvironment
from tests.grids import publish_grid
from tests.histories import results, write_case

BEFORE, AFTER = {"lib": "1.0", "glue": "1.0"}, {"lib": "1.1", "glue": "1.0"}


def newly_hit(folder):
    case = write_case(folder, applies=["glue<1.1"])
    [impact] = assess_upgrade([profile_of(histories_of(case, results(case, "pBpp")))], BEFORE, AFTER).findings
    return impact


def test_a_cases_pin(tmp_path):
    impact = newly_hit(tmp_path)
    assert pin_avoiding(impact, None, AFTER, [publish_grid(tmp_path, "OOOX")]) == WayOut("lib>=1.2,<1.3", False, "1.2")
    assert pin_avoiding(impact, None, AFTER, [publish_grid(tmp_path, "OOXX")]) is None


def test_the_upgrade_of_a_package_that_is_too_old(tmp_path):
    def advised(picture):
        return [way.requirement for way in too_old(newly_hit(tmp_path), AFTER, [publish_grid(tmp_path, picture)])]

    assert advised("OO OX OO") == ["glue>=1.2"]
    assert advised("OO OX OX") == []


def test_the_nearest_release_without_a_conflict(made_up, tmp_path):
    made_up.read("lib", "def thing(): ...", "")
    made_up.read("glue", "from lib import thing", "", "")
    grids = [publish_grid(tmp_path, "OX OX OO")]
    [pair] = check_project([], StatedEnvironment("before", BEFORE), ["lib==1.1"], made_up.history, grids=grids).pairs
    assert pair.nearest == {"glue": "1.2", "lib": "1.0"}


def test_the_furthest_versions(made_up, repro, tmp_path):
    made_up.read("lib", "", "", "")
    before, grids = StatedEnvironment("before", BEFORE), [publish_grid(tmp_path, "OOX", more="concerns = ['lib']")]
    code = read_project([repro.script("import lib")], before, made_up.history)
    assert check_project([], before, ["lib"], made_up.history, code, grids=grids).code.furthest == {"lib": "1.1"}


def test_the_nearest_release_supports_the_python_that_was_read_from_it(made_up, tmp_path):
    made_up.publish("lib", "", "")
    made_up.read("lib", "", first=2, python=">=3.12")
    case = write_case(tmp_path)
    profiles = [profile_of(histories_of(case, results(case, "pBpp")))]
    for python, nearest in (("3.12", "1.2"), ("3.10", "1.0")):
        check = check_project(profiles, StatedEnvironment("before", BEFORE, python), ["lib==1.1"], made_up.history)
        assert check.cases.upgrade.moves[0].hits_none.version == nearest


def test_the_furthest_versions_support_the_python(made_up, repro):
    made_up.publish("lib", "", "")
    made_up.read("lib", "", first=2, python=">=3.12")
    before = StatedEnvironment("before", BEFORE, "3.10")
    code = read_project([repro.script("import lib")], before, made_up.history)
    assert check_project([], before, ["lib==1.2"], made_up.history, code).code.furthest == {"lib": "1.1"}
    on_two = (StatedEnvironment(python, {"lib": "1.2"}, python) for python in ("3.12", "3.10"))
    assert check_project([], *on_two, made_up.history).for_another_python == ["lib 1.2"]


def test_a_conflict_is_not_certainly_new_after_a_release_that_was_not_read(made_up):
    made_up.read("lib", "def thing(): ...", "")
    made_up.read("glue", "from lib import thing")
    for old, breaks in (("1.0", True), ("1.1.dev0", False)):
        check = made_up.check("import glue", {"lib": old, "glue": "1.0"}, ["lib==1.1"])
        assert (len(check.pairs), check.breaks) == (1, breaks)
