"""`repro check --code`, as a user meets it. Its packages are read from the index on demand."""

import json

import pytest

from repro.registry.case import load_case
from repro.registry.published import publish
from tests.histories import results

THING = "def thing(): ...\nclass Model:\n def old_method(self): ..."
BROKEN = "import os\nfrom lib import thing\n"


@pytest.fixture
def check(repro, made_up):
    made_up.publish("lib", THING, THING, "class Model: ...")
    (repro.folder.parent / "no-cases").mkdir()

    def run(code, *arguments, to="lib==1.2", freeze="lib==1.0\n", status=0):
        if "--cases" not in arguments:  # Those that ship are about other packages, and slow to load.
            arguments = (*arguments, "--cases", repro.folder.parent / "no-cases")
        repro.script(code, "src/app.py")
        return repro("check", "--env", repro.script(freeze, "freeze.txt"), "--to", to, *arguments, status=status)

    return run


def test_lines_come_first_and_the_furthest_versions_last(check):
    lines = check(BROKEN, "--code", ".", status=1).stdout.splitlines()
    assert lines[:3] == [
        "This upgrade breaks 1 of your lines.",
        "",
        "src/app.py:2: certain: lib.thing was removed in lib 1.2",
    ]
    assert lines[-1] == "  lib==1.1"


def test_every_format_has_the_line(check):
    def output(name):
        return check(BROKEN, "--code", "src", "--format", name, status=1)

    [found] = output("json").json["code"]
    expected = {"file": "src/app.py", "line": 2, "package": "lib", "name": "lib.thing", "at": "1.2", "certain": True}
    assert found.items() >= expected.items()
    assert "- `src/app.py:2:` certain: lib.thing was removed" in output("markdown").stdout
    assert "::error file=src/app.py,line=2,col=17,title=missing-name::lib.thing was removed" in output("github").stdout
    [result] = output("sarif").json["runs"][0]["results"]
    assert (result["level"], result["locations"][0]["physicalLocation"]["region"]["startLine"]) == ("error", 2)


def test_a_likely_finding_does_not_fail_the_gate(check):
    said = check("import lib\ndef go(model):\n model.old_method()", "--code", ".").stdout
    assert said.startswith("This upgrade likely breaks 1 of your lines, but none for certain.")


def test_only_a_reason_silences_a_line(check):
    answer = check("from lib import thing  # repro: ignore never run", "--code", ".", "--json").json
    assert (answer["code"], answer["silenced"][0]["reason"]) == ([], "never run")
    assert "give a reason" in check("# repro: ignore\nfrom lib import thing", "--code", ".", status=1).stdout


def test_a_file_that_cannot_be_parsed_stops_the_gate_until_it_is_excluded(repro, check):
    repro.script("print 'old'", "legacy/old.py")
    assert "legacy/old.py: not checked: line 1 is not valid" in check("import lib", "--code", ".", status=3).stdout
    check(BROKEN, "--code", ".", status=1)
    check("import lib", "--code", ".", "--exclude", "legacy/")
    repro.script("[tool.repro]\nexclude = ['old.py']", "pyproject.toml")
    check("import lib", "--code", ".")


def test_a_release_that_cannot_be_read_stops_the_gate(check, index):
    check("import lib", "--code", ".", to="lib==1.1")
    index.status = 503
    assert "too little is known of this move of lib" in check(BROKEN, "--code", ".", "--no-read", status=3).stdout
    assert "no exact version" in check(BROKEN, "--code", ".", to="lib==1.1", freeze="a==1\nlib>=1\n", status=3).stdout


def test_a_package_that_was_never_read_is_named(check, index):
    assert "Not checked against lib." in check(BROKEN, "--code", ".", "--no-read").stdout
    assert index.requests == []


def test_without_code_it_is_suggested_and_a_conflict_fails_nothing(repro, check, made_up):
    made_up.publish("user", "from lib import thing")
    repro("read", "lib", "user")
    repro.script("", "pyproject.toml")
    given = {"freeze": "lib==1.0\nuser==1.0\n"}
    assert "add --code ." in check("", **given).stdout
    [conflict] = check("", "--json", **given).json["conflicts"]
    assert (conflict["package"], conflict["needs"], conflict["name"]) == ("user", "lib", "lib.thing")
    assert "importing user fails" in check("", "--code", ".", **given, status=1).stdout
    check("", "--code", ".", "--ignore", "user:lib=never imported", **given)


def test_a_notebook_is_reported_by_cell(repro, check):
    cells = [{"cell_type": "code", "source": source} for source in ("%pip install lib\nimport lib", "\nlib.thing()")]
    repro.script(json.dumps({"cells": cells}), "look.ipynb")
    assert "look.ipynb:cell 2:2: certain:" in check("", "--code", ".", status=1).stdout


@pytest.fixture
def bent(repro, made_up):
    """The case concerns widget.Gear, and starts at widget 1.1, which top 1.1 requires."""
    made_up.publish("widget", *["class Gear: ...\nclass Cog(Gear): ...\nclass Belt: ..."] * 2)
    made_up.publish("top", "")
    made_up.publish("top", "", first=1, requires=["widget>=1.1"])
    repro("read", "widget", "top")
    case = load_case(
        repro.folder / repro.case('concerns = ["widget.Gear"]\nreported = { widget = "1.1" }\n', name="cases/bent.py")
    )
    publish(case, results(case, "pB"))
    return {"freeze": "widget==1.0\ntop==1.0\n"}


@pytest.mark.parametrize(("name", "is_hit"), [("Gear", True), ("Cog", True), ("Belt", False)])
def test_a_case_counts_only_if_the_code_touches_it(check, bent, name, is_hit):
    arguments = f"from widget import {name}", "--code", "src", "--cases", "cases", "--json"
    answer = check(*arguments, to="widget", **bent, status=int(is_hit)).json
    assert (answer["newly_hit"], answer["untouched"]) == ((["bent"], {}) if is_hit else ([], {"bent": "newly_hit"}))
    assert answer["furthest"] == {"widget": "1.0" if is_hit else "1.1"}


def test_a_forced_move_fails_the_gate_only_with_code(check, bent):
    arguments = "from widget import Gear", "--cases", "cases", "--json"
    answer = check(*arguments, to="top", **bent).json
    assert (answer["newly_hit"], answer["forced"][0]["newly_hit"]) == ([], ["bent"])
    assert check(*arguments, "--code", "src", to="top", **bent, status=1).json["newly_hit"] == ["bent"]
