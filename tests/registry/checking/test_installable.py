import itertools

import pytest

from repro.cli.report.check import check_report
from tests.stacks import STACK, MadeUpStack, expected_of, in_brief, in_full
from tests.vectors import name_of


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return MadeUpStack(tmp_path_factory.mktemp("stack"))


@pytest.mark.parametrize("vector", STACK["upgrades"], ids=name_of)
def test_shared_vector(stack, vector):
    check = stack.check(vector["before"], vector["to"], vector.get("python"))
    answer = in_brief(in_full(check))
    answer["newly_hit"] = sorted(check.cases.names("newly_hit") + [hit.profile.case.id for hit in check.forced_hits])
    answer["unknown"] = check.cases.names("unknown")
    assert answer == expected_of(vector, answer)


def test_the_set_that_is_advised_needs_no_further_move(stack):
    before = {"lib": "1.0", "hub": "1.0", "tuner": "1.1"}
    for lib, tuner in itertools.product(["1.1", "1.2", "1.3", "1.4", "latest"], [None, "1.0", "1.2", "latest"]):
        install = stack.check(before, {"lib": lib} | ({"tuner": tuner} if tuner else {})).install
        again = stack.check(before, dict(choice.requirement.split("==") for choice in install.chosen))
        assert (again.forced, again.unmet) == ([], []), (lib, tuner)
        assert not any(pair.conflicts[0].at_import for pair in again.pairs), (lib, tuner)
        assert again.cases.names("newly_hit") == install.newly_hit


def test_the_report_gives_the_set_and_calls_a_downgrade_one(stack):
    report = check_report(stack.check({"lib": "1.2", "spec": "2.1"}, {"lib": "1.3"}), strict=False)
    [section] = [block for block in report.blocks if getattr(block, "heading", "") == "Versions to install"]
    command, reason = section.blocks
    assert command.lines[0][0][0] == "pip install lib==1.3 'spec<2'"
    assert reason.line == "spec<2 (a downgrade from 2.1), since lib 1.3 requires spec<2"
    assert [choice["requirement"] for choice in report.data["install"]["chosen"]] == ["lib==1.3", "spec<2"]
