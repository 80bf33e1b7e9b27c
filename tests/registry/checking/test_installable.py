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
    answer["unknown"] = [*check.cases.names("unknown"), *check.forced_unknown]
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


@pytest.mark.parametrize(
    ("before", "to", "answer"),
    [
        (
            {"lib": "1.1", "hub": "1.0"},
            {"lib": "1.2"},
            "This upgrade forces a move that hits lost-file, and it would hit old-tuner (beside tuner<1.1).",
        ),
        (
            {"lib": "1.0", "glue": "1.3", "peg": "?"},
            {"glue": "1.0"},
            "This upgrade newly hits no known case. No exact version of peg is stated, which may hide a failure.",
        ),
        (
            {"lib": "1.2", "glue": "1.2"},
            {"glue": "1.3"},
            "This upgrade newly hits no known case. "
            "The workload passed before, and cannot tell for glue 1.3 with lib 1.2.",
        ),
        (
            {"lib": "1.3", "glue": "1.0"},
            {"glue": "1.3"},
            "This upgrade newly hits no known case. A pair still fails: glue 1.3 with lib 1.3.",
        ),
        (
            {"lib": "1.2", "tuner": "1.1"},
            {"lib": "1.3"},
            "This upgrade newly hits no known case, but it breaks the import of tuner.",
        ),
        (
            {"core": "1.0", "audio": "1.0"},
            {"core": "1.1"},
            "This upgrade newly hits no known case, but no result covers mute-audio after a move that it forces.",
        ),
        (
            {"brush": "1.0"},
            {"brush": "1.1"},
            "This upgrade newly hits no known case, but the script of dry-brush (beside oil<2) crashes after it.",
        ),
        (
            {"lib": "1.2", "tuner": "1.1"},
            {"lib": "latest", "tuner": "latest"},
            "This upgrade newly hits no known case. "
            "The newest releases cannot be installed together, so this holds lib at 1.3 (not 1.4).",
        ),
    ],
)
def test_the_first_line_says_what_does_not_fail_the_gate(stack, before, to, answer):
    report = check_report(stack.check(before, to), strict=True)
    assert (report.answer, report.status) == (answer, 0)


def test_no_case_is_called_fixed_by_a_move_that_is_only_guessed(stack):
    assert stack.check({"lib": "1.2", "hub": "1.3"}, {"lib": "1.0"}).cases.names("fixed") == []


def test_a_python_that_is_too_old_is_the_reason(stack):
    check = stack.check({"hub": "1.2", "lib": "1.1"}, {"hub": "1.3"}, python="3.11")
    assert check_report(check, strict=False).answer.endswith("Python 3.11 cannot install hub 1.3.")
    assert check.install.chosen[0].because == "hub 1.3 needs another Python than 3.11"


def test_what_was_not_read_is_named(stack):
    check = stack.check({"audio": "1.2.dev0", "core": "1.0", "stranger": "2.0"}, {"core": "1.1"})
    assert check.unchecked == ["stranger"]
    assert check.cases.remarks == (
        "The requirements and imports of audio 1.2.dev0 were not read. Those of 1.2 stand in for its requirements.",
    )
    [move] = stack.check({"audio": "1.0.dev0", "core": "1.0"}, {"core": "1.1"}).forced
    assert move.because == "audio 1.0.dev0 likely requires core==1.0, as 1.0 does"
