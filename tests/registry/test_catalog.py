"""A folder of cases may come from a stranger."""

import os

import pytest

from repro.registry.published import publish
from tests.histories import results, write_case

ODD_FILES = {
    "no text codec": "# coding: hex\n",
    "a codec that always fails": "# coding: undefined\n",
    "a lone surrogate": "# coding: unicode_escape\n# \\ud800\n",
    "a huge number": "# /// script\n# x = " + "9" * 5000 + "\n# ///\n",
    "a deep marker": "# /// script\n# dependencies = ['a; " + "(" * 5000 + "']\n# ///\n",
    "deep code": "-" * 100_000 + "1",
    "blank lines": "\n" * 300_000 + "?",
}


@pytest.fixture
def cases(repro):
    case = write_case(repro.folder / "cases", "bent")
    publish(case, results(case, "pBp"))
    return repro.folder / "cases"


def listed(repro):
    listing = repro("list", "--cases", "cases", "--json").json
    return [case["id"] for case in listing["cases"]], list(listing["malformed"])


@pytest.mark.parametrize("kind", ODD_FILES)
def test_one_odd_file_hides_no_other_case(repro, cases, kind):
    (cases / "odd.py").write_text(ODD_FILES[kind])
    assert listed(repro) == (["bent"], ["odd"])


def test_a_pipe_among_the_cases_is_not_waited_for(repro, cases):
    os.mkfifo(cases / "odd.py")
    assert listed(repro) == (["bent"], ["odd"])


@pytest.mark.parametrize("file", ["odd.jsonl", "commits/odd.jsonl"])
def test_damaged_results_hide_no_other_case_but_stop_a_gate(repro, cases, file):
    write_case(cases, "odd")
    repro.script("<<<<<<< HEAD\n", f"cases/results/{file}")
    assert listed(repro) == (["bent"], ["odd"])
    found = repro("find", "--text", "ValueError: widget is bent", "--cases", "cases")
    assert "known case bent" in found.stdout
    assert "left out odd" in found.stderr
    assert repro("site", "--cases", "cases", "--json").json["cases"] == 1
    repro("check", "--env", repro.script("lib==1.1", "env.txt"), "--to", "lib==1.2", "--cases", "cases", status=2)


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("", "final newline or trailing spaces"),
        ("  \n", "final newline or trailing spaces"),
        ("\nprint()\n", "the code has changed"),
    ],
)
def test_list_and_show_say_why_an_edited_case_lost_its_results(repro, cases, ending, reason):
    assert "do not count" not in repro("list", "--cases", "cases").stdout
    (cases / "bent.py").write_text((cases / "bent.py").read_text().rstrip() + ending)
    assert reason in repro("list", "--cases", "cases").stdout
    assert reason in repro("show", "bent", "--cases", "cases").stdout


def test_a_package_with_extras_is_refused_with_the_way_to_ask_for_them(repro):
    said = repro("bisect", repro.script(), "--pkg", "Widget[fast]", status=2).stderr
    assert "Give the name alone: widget. To install its extras too, add --with 'widget[fast]'." in said
