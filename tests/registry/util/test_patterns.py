import re

import pytest

from repro.registry.model import Symptom
from repro.registry.published import publish
from repro.registry.util import search_within_limit
from repro.registry.verdict import Outcome, judge
from tests.histories import raising, results, write_case

LONG = raising("ValueError", "a" * 80 + " is no match for this!")


@pytest.mark.parametrize("pattern", ["(.*)*missing", "(a|aa)+$", r"^(\w+ ?)*$"])
def test_a_pattern_that_backtracks_for_ever_hangs_nothing(repro, pattern):
    case = write_case(repro.folder / "cases", "odd", symptoms=[{"raises": "ValueError", "match": pattern}])
    write_case(repro.folder / "cases")
    publish(case, results(case, "p" + "B" * 30, letters={"B": [LONG]}))
    assert "bent-widget" in repro("list", "--cases", "cases").stdout
    assert "no published result shows the bug" in repro("lint", "--cases", "cases", status=1).stdout
    found = repro("find", "--text", LONG.output + "ValueError: widget is bent", "--cases", "cases", "--json")
    assert "bent-widget" in [match["case"] for match in found.json["matches"]]


def test_a_pattern_that_runs_out_of_time_gives_no_outcome():
    verdict = judge(LONG, [Symptom(raises="ValueError", match="(a|aa)+$")])
    assert (verdict.outcome, "takes too long" in verdict.detail) == (Outcome.UNAVAILABLE, True)


@pytest.mark.parametrize(
    "pattern",
    ["a{99999999999999}", "a{999999999}", "((a{999}){999}){999}", "(" * 999 + ")" * 999],
    ids=["overflow", "huge", "nested", "deep"],
)
def test_a_pattern_too_large_to_compile_is_one_cases_error(repro, pattern):
    write_case(repro.folder / "cases")
    table = f"\ntitle = 't'\npackage = 'lib'\nsymptoms = [{{ match = '{pattern}' }}]\n"
    repro.case(table=table, name="cases/odd.py")
    assert "bent-widget" in repro("list", "--cases", "cases", status=None).stdout
    assert "expected a regular expression" in " ".join(repro("lint", "--cases", "cases", status=1).stdout.split())


@pytest.mark.parametrize("pattern", ["got {e}", "x{,2}y{2}", "[{]e}", r"\{e\}", "{}", r"\N{DIGIT ONE}{2}"])
def test_braces_mean_what_they_do_to_python(pattern):
    text = "got {e} xyy {} 11"
    assert search_within_limit(pattern, text) == re.search(pattern, text)[0]
