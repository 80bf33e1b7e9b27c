import pytest

from repro.registry.errors import InputError
from repro.registry.grids import load_workload
from repro.runner.experiment import ProbeOptions
from repro.runner.grids import measure_grid
from repro.runner.session import Session
from tests.grids import drawn, publish_grid, write_workload

WORKLOAD = "import glue\nglue.stick()\n"


def release(index, name, number, code, day=None, **more):
    index.add(name, f"1.{number}", code, date=f"2024-01-{day or number + 1:02}", **more)


def outcomes(done):
    return drawn(done.json["cells"]).lower()


def test_a_grid_is_measured_published_and_extended(repro, index, monkeypatch):
    for number in range(4):
        release(index, "lib", number, "def bend(angle=0): pass" if number < 2 else "def bend(): pass")
    release(index, "glue", 0, "import lib\ndef stick(): lib.bend(angle=1)", requires=["lib"])
    release(index, "glue", 1, "import lib\ndef stick(): lib.bend()", requires=["lib>=1.1"])
    write_workload(repro.folder / "cases", code=WORKLOAD)
    grid = ("grid", "glue", "lib", "--cases", "cases")
    assert "has not been run" in repro(*grid, status=3).stderr

    done = repro(*grid, "--run", "--publish", "--json")
    assert outcomes(done) == "ooxx -ooo"
    assert done.json["answer"] == "glue 1.1 works with lib 1.1 to 1.3."
    [error] = [region["error"] for region in done.json["regions"] if region["fails"]]
    assert error == "TypeError: bend() got an unexpected keyword argument 'angle'"
    assert repro(*grid, "--run", "--json").json["probes"] == 0

    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "another machine"))
    assert repro(*grid, "--json").json["cells"] == done.json["cells"]
    release(index, "lib", 4, "", day=9)
    refreshed = repro("grid", "--cases", "cases", "--run", "--publish").stdout
    assert "1 grid changed" in refreshed
    assert "New: lib 1.4 works with none of glue 1.0 to 1.1." in refreshed
    assert outcomes(repro(*grid, "--json")) == "ooxxx -ooox"


def test_a_third_packages_failure_is_not_the_pairs(repro, index):
    release(index, "helper", 0, "def help(): pass", day=1)
    release(index, "helper", 1, "", day=5)
    release(index, "glue", 0, "import helper\ndef stick(): helper.help()", day=2, requires=["helper"])
    release(index, "lib", 0, "", day=9)
    done = repro("grid", "lib", "glue", "--workload", repro.script(WORKLOAD), "--run", "--json")
    [cell] = done.json["cells"]
    assert (cell["state"], cell["packages"]["helper"]) == ("pass", "1.0")
    assert cell["first_error"] == "AttributeError: module 'helper' has no attribute 'help'"
    assert repro("grid", "glue", "lib", "--workload", "script.py", "--json").json["cells"] == [cell]


def test_the_error_of_a_failing_pair_is_not_that_of_an_old_companion(repro, index):
    release(index, "helper", 0, "", day=1)
    release(index, "helper", 1, "def help(): pass", day=5)
    release(index, "glue", 0, "import lib\ndef stick(): lib.bend(angle=1)", day=2)
    release(index, "lib", 0, "import helper\nhelper.help()\ndef bend(): pass", day=9, requires=["helper"])
    [cell] = repro("grid", "lib", "glue", "--workload", repro.script(WORKLOAD), "--run", "--json").json["cells"]
    assert (cell["state"], cell["error"]) == ("bug", "TypeError: bend() got an unexpected keyword argument 'angle'")


def test_what_was_read_is_run_once_and_what_is_declared_never(repro, index):
    for number in range(3):
        release(index, "lib", number, "class Hinge: pass" if number == 0 else "")
    release(index, "glue", 0, "from lib import Hinge\ndef stick(): pass", requires=["lib"])
    release(index, "glue", 1, "def stick(): pass", requires=["lib>=1.2"])
    repro("read", "lib", "glue")
    write_workload(repro.folder / "cases", code=WORKLOAD)
    done = repro("grid", "glue", "lib", "--cases", "cases", "--run", "--json")
    assert (drawn(done.json["cells"]), done.json["probes"]) == ("OXr --O", 3)
    [region] = done.json["regions"]
    assert (region["missing_name"], region["error"]) == (
        "lib.Hinge",
        "ImportError: cannot import name 'Hinge' from 'lib'",
    )


def test_a_named_pair_is_run_even_if_it_is_no_last_patch(repro, index):
    index.add("lib", "1.0.0", "raise OSError('a bad build')", date="2024-01-01")
    index.add("lib", "1.0.1", date="2024-01-02")
    release(index, "glue", 0, "import lib\ndef stick(): pass")
    write_workload(repro.folder / "cases", code=WORKLOAD)
    assert outcomes(repro("grid", "glue", "lib", "--cases", "cases", "--run", "--json")) == "o"
    named = ("grid", "glue==1.0", "lib==1.0.0", "--cases", "cases")
    assert "lib 1.0.0 is not in the grid, and may differ from 1.0.1" in repro(*named).stdout
    answer = repro(*named, "--run").stdout
    assert "glue 1.0 fails with lib 1.0.0 (measured).\n  OSError: a bad build" in answer
    assert "Upgrade to lib==1.0.1 (measured)" in answer
    assert repro(*named, "--run", "--json").json["probes"] == 0
    assert repro(*named, "--run", "--fresh", "--json").json["probes"] == 1


def test_a_cell_at_which_a_case_shows_its_bug_is_not_left_to_inference(repro, index):
    for number in range(3):
        release(index, "lib", number, f"LEVEL = {number}")
        release(index, "glue", number, f"import lib\ndef stick(): assert ({number}, lib.LEVEL) != (1, 1), 'odd'")
    publish_grid(repro.folder / "cases", "OOO O.O OOO", code=WORKLOAD)
    table = '\ntitle = "Odd"\npackage = "lib"\nhold = { glue = "1.1" }\nsymptoms = [{ raises = "AssertionError" }]\n'
    grid = ("grid", "glue", "lib", "--cases", "cases", "--run", "--json")
    assert drawn(repro(*grid).json["cells"]) == "OOO OoO OOO"
    repro.case(code=WORKLOAD, name="cases/odd.py", dependencies=["glue", "lib"], table=table)
    repro("matrix", "--cases", "cases", "--from", "1.1", "--to", "1.1")
    assert drawn(repro(*grid).json["cells"]) == "OOO OXO OOO"


def test_options_that_change_the_question_are_refused(repro):
    workload = load_workload(repro.folder / repro.script(WORKLOAD), ["glue", "lib"])
    with Session() as session, pytest.raises(InputError, match="from its workload alone"):
        measure_grid(session, workload, options=ProbeOptions(requirements=["numpy"]))
