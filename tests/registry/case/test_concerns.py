import json

import pytest

from repro.registry.case import Concern, ConcernTerm, load_case
from repro.registry.catalog import load_catalog


def case_with(repro, *entries):
    return repro.folder / repro.case(f"concerns = {json.dumps(entries)}")


def test_each_kind_of_term_is_read(repro):
    entries = ("widget", "widget.Frame.bend + 'steel-2.0'", "widget.Frame(angle) + glue + 'Hot'")
    case = load_case(case_with(repro, *entries))
    assert case.concerns == (
        Concern((ConcernTerm("widget"),)),
        Concern((ConcernTerm("widget.Frame.bend"), ConcernTerm(word="steel-2.0"))),
        Concern((ConcernTerm("widget.Frame", "angle"), ConcernTerm("glue"), ConcernTerm(word="Hot"))),
    )
    assert case.table.concerns == entries


@pytest.mark.parametrize(
    "entry",
    ["", "a + ", "a+b", "a b", "a.", "a..b", "1a", "a-b", "a.b()", "a.b(c, d)", "a.b(c=1)", "a(c)", "''", "'a", '"a"'],
)
def test_lint_names_an_entry_that_does_not_parse(repro, entry):
    case_with(repro, "widget", entry)
    said = repro("lint", "--cases", repro.folder, status=1).stdout
    assert "tool.repro.concerns[1]: expected terms like" in said
    assert repr(entry) in said


def test_an_empty_list_is_refused(repro):
    case_with(repro)
    assert "concerns: expected at least one entry" in repro("lint", "--cases", repro.folder, status=1).stdout


def test_the_key_is_optional_and_no_result_depends_on_it(repro):
    without = load_case(repro.folder / repro.case())
    assert without.concerns == ()
    assert load_case(case_with(repro, "widget")).question() == without.question()


def test_every_shipped_case_says_whom_it_concerns():
    assert [name for name, case in load_catalog().cases.items() if not case.concerns] == []
