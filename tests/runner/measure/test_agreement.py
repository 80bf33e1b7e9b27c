"""Questions that each command once answered in its own way, and that all must answer alike."""

import json

import pytest

from repro.registry.model.change import Change
from repro.registry.model.evidence import Ending, Evidence
from repro.registry.published import publish
from repro.registry.verdict.pins import undoing
from tests.histories import PASSING, results, write_case

STRICT = """
    import os, widget
    if os.environ.get("STRICT") and widget.__version__ == "1.3":
        raise ValueError("is bent")
    widget.work()
"""


def test_a_passed_variable_makes_another_question_which_is_neither_shown_nor_published(repro, index, monkeypatch):
    index.add_history("widget", "pbbp")
    repro.case(code=STRICT, name="cases/bent.py")
    repro("matrix", "--cases", "cases", "--publish")
    monkeypatch.setenv("STRICT", "1")
    strict = repro("bisect", "bent", "--cases", "cases", "--pkg", "widget", "--pass-env", "STRICT", "--json")
    assert strict.transitions == [("broke", "1.1")]
    assert repro("matrix", "--cases", "cases", "--publish", "--json").json["probes"] == 0
    assert "fixed in 1.3" in repro("list", "--cases", "cases").stdout
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "stranger"))
    assert "fixed in 1.3" in repro("list", "--cases", "cases").stdout


def test_an_explanation_with_a_passed_variable_is_not_the_cases_own(repro, index, monkeypatch):
    index.add_history("widget", "pb")
    monkeypatch.setenv("STRICT", "1")
    explain = ("explain", repro.case(), "--pkg", "widget", "--from", "1.0", "--to", "1.1", "--trials", "0")
    assert "was not published" in repro(*explain, "--pass-env", "STRICT", "--publish", status=2).stderr


def test_matrix_like_bisect_runs_a_timeout_again_given_more_time(repro, index):
    index.add("widget", "1.0", "def work(): __import__('time').sleep(1)")
    command = ("matrix", repro.case(), "--json", "--timeout")
    assert repro(*command, "0.4").json["results"][0]["outcome"] == "other-error"
    assert [cell["outcome"] for cell in repro(*command, "30").json["results"]] == ["pass"]


def test_a_history_like_a_search_takes_a_failed_install_for_no_flaky_bug(repro):
    case = write_case(repro.folder / "cases")
    publish(case, results(case, "N", letters={"N": [Evidence(ending=Ending.NOT_RUN, output="no compiler"), PASSING]}))
    assert repro("list", "--cases", "cases", "--json").json["cases"][0]["verdict"] == "not seen in 1.0"


def test_list_like_the_site_shows_a_case_that_only_a_gpu_can_tell(repro):
    case = write_case(repro.folder / "cases", needs={"gpu": True})
    publish(case, results(case, "pBp", device="cuda"))
    assert "fixed in 1.2" in repro("list", "--cases", "cases").stdout


def test_verify_like_run_installs_conflicting_versions_as_stated(repro, index):
    index.add_history("widget", "pp", requires=["gear<1.1"])
    index.add_history("gear", "pp")
    env = repro.script("widget==1.0\ngear==1.1", "env.txt")
    said = repro("check", "--env", env, "--to", "widget==1.1", "--script", repro.script()).stdout
    assert "env.txt conflict, so they were installed as stated" in said
    assert "also had to move gear 1.1 to 1.0" in said


@pytest.mark.parametrize("command", ["bisect", "new"])
def test_a_learned_symptom_matches_the_run_it_was_learned_from(repro, index, command):
    index.add("widget", "1.0", "def work(): pass")
    index.add("widget", "1.1", "import sys, traceback\ndef work():\n    traceback.print_stack()\n    sys.exit(2)")
    done = repro(command, repro.script(), "--pkg", "widget", "--bad", "1.1", "--json")
    if command == "new":
        assert repro("run", done.json["path"], "--json").result["outcome"] == "bug"
    else:
        assert done.transitions == [("broke", "1.1")]


def test_bisect_like_culprit_pins_towards_the_version_that_passes(repro, index):
    index.add("helper", "1.0", "def work(): pass")
    index.add("helper", "2.0", "def work(): raise ValueError('is bent')")
    index.add("widget", "1.0", "from helper import work", date="2021-01-01", requires=["helper"])
    index.add("widget", "1.1", "from helper import work", date="2021-01-02", requires=["helper<2"])
    assert repro("bisect", repro.case(), "--pkg", "widget", "--json").result["pin"] == "helper==1.0"
    assert undoing([Change("helper", "2.0", "1.0"), Change("python", "3.11", "3.12")]).requirement == "helper>=2.0"


def test_every_command_prints_a_json_document_when_it_cannot_tell(repro, index):
    index.add_history("widget", "p")
    done = repro("new", repro.script(), "--pkg", "widget", "--bad", "1.0", "--json", status=3)
    assert "does not fail" in json.loads(done.stdout)["inconclusive"]


def test_the_command_in_a_report_keeps_the_limits(repro, index):
    index.add_history("widget", "pb")
    report = repro("bisect", repro.script(), "--pkg", "widget", "--memory", "2GB", "--format", "markdown", "--", "a b")
    assert "repro bisect script.py --pkg widget --memory 2GB -- 'a b'\n" in report.stdout


def test_verify_takes_todays_release_for_a_range_as_an_installer_would(repro, index):
    index.add("gear", "1.0", date="2021-01-01")
    index.add_history("widget", "pb")
    before, after = (repro.script(f"gear==1.0\nwidget{pin}", name) for pin, name in (("==1.0", "a"), (">=1.0", "b")))
    done = repro("check", "--env", before, "--to-env", after, "--script", repro.script(), "--json", status=1)
    assert done.json["newly_hit"] == ["script"]


def test_a_partial_list_that_conflicts_still_gets_its_dependencies(repro, index):
    index.add("unlisted", "1.0")
    index.add_history("gear", "pp")
    index.add("widget", "1.0", "import unlisted\ndef work(): pass", requires=["gear<1.1", "unlisted"])
    before, after = (repro.script(f"widget==1.0\ngear=={gear}", f"{gear}.txt") for gear in ("1.0", "1.1"))
    assert (
        repro("check", "--env", before, "--to-env", after, "--script", repro.script(), "--json").json["newly_hit"] == []
    )
    assert repro("run", "script.py", "--env", after, "--json").result["packages"]["unlisted"] == "1.0"


def test_verify_cannot_tell_where_a_dependency_is_not_to_be_had(repro, index):
    index.add_history("widget", "pu")
    before, after = (repro.script(f"widget=={version}", f"{version}.txt") for version in ("1.0", "1.1"))
    done = repro("check", "--env", before, "--to-env", after, "--script", repro.script(), status=3)
    assert "1.1.txt cannot be resolved" in done.stdout
