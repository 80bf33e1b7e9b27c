"""run, list, show, new and lint, and what they say to bad input."""

import subprocess
import sys

import pytest

from repro.registry.case import load_target
from tests.workbench import WIDGET_TABLE

REPORTED = 'reported = { widget = "1.1" }\n'


def test_run_says_whether_the_outcome_is_the_expected_one(repro, index):
    index.add_history("widget", "pbe")
    assert "bug reproduced, as the case expects" in repro("run", repro.case(REPORTED)).stdout
    assert (
        "passes, but the case expects: bug"
        in repro("run", repro.case('reported = { widget = "1.0" }'), status=1).stdout
    )
    assert (
        repro("run", repro.case(REPORTED), "--with", "widget==1.2", "--json", status=3).result["outcome"]
        == "other-error"
    )


def test_a_variant_is_an_argument_and_may_hold_packages_of_its_own(repro, index):
    index.add_history("widget", "pb")
    index.add("helper", "3.0", date="2024-01-01")
    variants = '[tool.repro.variants]\nhelped = { description = "With help.", hold = { helper = "3.0" } }'
    case = repro.case(REPORTED + variants, "import sys, helper\nassert sys.argv[1:] == ['helped']")
    assert repro("run", case, "--variant", "helped", "--json").result["outcome"] == "pass"
    assert "Did you mean helped?" in repro("run", case, "--variant", "helpd", status=2).stderr


def test_a_secret_reaches_the_case_that_names_it_and_is_not_stored(repro, index, monkeypatch):
    index.add_history("widget", "pp")
    case = repro.case(
        REPORTED + 'expect = "pass"\nneeds = { secrets = ["MY_KEY"] }', "import os; print(os.environ['MY_KEY'])"
    )
    assert "needs MY_KEY" in repro("run", case, status=3).stdout
    monkeypatch.setenv("MY_KEY", "open-sesame")
    assert repro("run", case, "--json").result["evidence"]["output"] == "<secret>\n"


def test_list_and_show_tell_what_a_search_found(repro, index):
    index.add_history("widget", "pbbp")
    repro.case(REPORTED, name="cases/bent.py")
    assert "not measured yet" in repro("list", "--cases", "cases").stdout
    repro("bisect", "--pkg", "Widget", "--cases", "cases")
    assert "affects 1.1 to 1.2; fixed in 1.3" in repro("list", "--cases", "cases", "--json").json["cases"][0]["verdict"]
    assert "Pin: widget>=1.3" in repro("show", "bent", "--cases", "cases").stdout


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        (WIDGET_TABLE.replace("title", "titel"), "tool.repro.titel: expected no such key. Did you mean title?"),
        (WIDGET_TABLE + "reported = { widget = 1.1 }", "tool.repro.reported.widget: expected text in quotes"),
        (WIDGET_TABLE + 'hold = { torch = ">=2" }', "tool.repro.hold.torch: expected an exact version"),
        (WIDGET_TABLE.replace('is bent" }', '(" }'), "tool.repro.symptoms[0].match: expected a regular expression"),
        (WIDGET_TABLE + 'expect = "fail"', "tool.repro.expect: expected 'bug', 'pass'"),
        (WIDGET_TABLE + 'source = "javascript:x"', "tool.repro.source: expected an http(s) link"),
        (WIDGET_TABLE + "range = = 3", "the script block is not valid TOML: Invalid value (at line 7"),
    ],
)
def test_a_malformed_case_is_named_and_hides_no_other(repro, table, complaint):
    repro.case(name="cases/good.py")
    repro.case(name="cases/odd.py", table=table)
    listed = repro("list", "--cases", "cases", "--json")
    assert [case["id"] for case in listed.json["cases"]] == ["good"]
    assert f"odd.py: {complaint}" in listed.stderr
    assert complaint in repro("run", "odd", "--cases", "cases", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run gemma2-static-cash", "Did you mean gemma2-static-cache"),
        ("bisect --pkg transfomers", "Did you mean transformers?"),
        ("bisect bent.py --pkg transfomers", "Did you mean transformers?"),
        ("bisect bent.py --pkg widget --bad 1.0.5", "Did you mean 1.0 or 1.1?"),
        ("bisect bent.py --pkg widget --from 1.1 --to 1.0", "is newer than"),
        ("bisect bent.py --pkg widget --bad 1.0 --from 1.1", "outside the range"),
        ("bisect bent.py --pkg widget --with widget==1.0", "fixes the package being searched"),
        ("bisect bent.py --pkg widget --with widgit", "Did you mean widget?"),
        ("bisect bent.py --pkg widget --match (", "expected a regular expression"),
        ("run bent.py --with widget==9", "Did you mean 1.1?"),
        ("run bent.py --with widget=1.0", "is not a requirement"),
        ("run bent.py --python 2.7", "from 3.6 on"),
        ("run bent.py --memory lots", "is not a size"),
        ("run huge.py", "the limit is 1 MiB"),
    ],
)
def test_bad_input_is_exit_2_with_a_remedy(repro, index, arguments, words):
    index.add_history("widget", "pb")
    repro.case()
    repro.script("#" * 2**21, "huge.py")
    assert words in repro(*arguments.split(), status=2).stderr


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_line_ends_and_byte_order_marks_change_nothing(repro, encoding, newline):
    clean = repro.folder / repro.case(code="print('é')\n")
    saved = repro.folder / "saved.py"
    saved.write_text(clean.read_text(), encoding=encoding, newline=newline)
    one, other = load_target(clean), load_target(saved)
    assert (one.table, one.script.digest, one.script.encoded()) == (
        other.table,
        other.script.digest,
        other.script.encoded(),
    )


def test_new_writes_a_case_that_reproduces_and_bisects(repro, index):
    index.add_history("widget", "pbp")
    index.add("helper", "1.0")
    script = repro.script("#!/usr/bin/env python\nimport widget\nwidget.work()\n", "My_Bug.py")
    repro("new", script, "--pkg", "widget", "--with", "helper==1.0", "--title", 'A "bent"\nwidget')
    case = load_target(repro.folder / "cases/my-bug.py")
    assert (case.table.title, case.table.reported, case.table.hold) == (
        'A "bent"\nwidget',
        {"widget": "1.1"},
        {"helper": "1.0"},
    )
    assert case.script.source.startswith("#!/usr/bin/env python\n# /// script")
    assert repro("run", case.path, "--json").result["outcome"] == "bug"
    assert repro("lint", "--cases", "cases", "--json").json == {"problems": {}}
    assert "exists" in repro("new", script, "--pkg", "widget", status=2).stderr


def test_new_writes_nothing_for_a_script_that_passes(repro, index):
    index.add_history("widget", "p")
    assert "does not fail" in repro("new", repro.script(), "--pkg", "widget", "--bad", "1.0", status=3).stderr
    assert not (repro.folder / "cases").exists()


def test_lint_finds_results_that_belong_to_other_code(repro, index):
    index.add_history("widget", "pb")
    repro.case(REPORTED, name="cases/bent.py")
    assert "no published results" in repro("lint", "--cases", "cases", "--require-results", status=1).stdout
    repro("matrix", "--cases", "cases", "--publish")
    repro("lint", "--cases", "cases", "--require-results")
    repro.case(REPORTED + 'hold = { torch = "2.4.0" }\nrelated = ["none"]', "import widget", "cases/bent.py")
    problems = " ".join(repro("lint", "--cases", "cases", "--json", status=1).json["problems"]["bent"])
    assert all(words in problems for words in ("the code has changed", "torch 2.4.0", "no case none"))


def test_lint_wants_a_variant_to_change_something(repro):
    workarounds = """[tool.repro.workarounds]
skip = "Skip it."
upgrade = { description = "Upgrade.", hold = { helper = "2.0" } }
"""
    repro.case(f"{REPORTED}\n{workarounds}", name="cases/bent.py")
    problems = repro("lint", "--cases", "cases", "--json", status=1).json["problems"]
    assert problems == {"bent": ["it declares skip, but never reads its argument"]}


def test_help_loads_nothing_heavy():
    code = "import sys\nfrom repro.cli.main import cli\ncli(['--help'], standalone_mode=False)\nprint(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "bisect" in loaded
    assert not {"pydantic", "rich", "sqlalchemy", "requests", "jinja2", "docker"} & set(loaded)
