from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repro.registry.verdict import Outcome, Verdict
from repro.registry.verdict.transitions import find_symptom_changes, find_transitions
from repro.runner.search.line import Strategy, foreseen, search
from repro.runner.search.minimise import Cause, find_cause, narrow

VERDICTS = {
    "p": Verdict(Outcome.PASS),
    "b": Verdict(Outcome.BUG, "bent", 0),
    "c": Verdict(Outcome.BUG, "crooked", 1),
    "e": Verdict(Outcome.OTHER_ERROR),
    "u": Verdict(Outcome.UNAVAILABLE),
}
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def searched(letters, start, known=None, **strategy):
    releases = [str(number) for number in range(len(letters))]
    asked = []

    def probe(batch, steps_left):
        asked.extend(batch)
        return {release: VERDICTS[letters[int(release)]] for release in batch}

    verdicts = search(releases, probe, Strategy(start=str(start), **strategy), known or {})
    assert len(asked) == len(set(asked))
    return releases, verdicts, asked


def found(letters, start, **strategy):
    releases, verdicts, _ = searched(letters, start, **strategy)
    return [
        (t.kind, t.before and int(t.before), int(t.at), len(t.untestable)) for t in find_transitions(releases, verdicts)
    ]


def linear_scan(letters):
    expected, last = [], None
    for number, letter in enumerate(letters):
        if letter in "eu":
            continue
        was_bug = last is not None and letters[last] != "p"
        if (letter != "p") != was_bug:
            kind = "fixed" if was_bug else "appeared" if last is None else "broke"
            expected.append((kind, last, number, number - (-1 if last is None else last) - 1))
        last = number
    return expected


@st.composite
def one_window(draw):
    parts = [draw(st.text(alphabet, max_size=24)) for alphabet in ("pppeu", "bbbeu", "bbbeu", "pppeu")]
    letters = parts[0] + parts[1] + "b" + parts[2] + parts[3]
    return letters, len(parts[0] + parts[1])


@seeded
@given(one_window(), st.integers(1, 5), st.booleans())
def test_one_window_is_found_as_a_linear_scan_finds_it(window, width, oldest):
    letters, start = window
    assert found(letters, start, width=width, oldest=oldest) == linear_scan(letters)


@seeded
@given(st.text("pbceu", max_size=40), st.text("pbceu", max_size=40), st.integers(1, 5))
def test_any_history_gives_only_true_boundaries_and_exhaustive_gives_all(older, newer, width):
    letters, start = older + "b" + newer, len(older)
    assert found(letters, start, exhaustive=True) == linear_scan(letters)
    boundaries = {each for each in found(letters, start, width=width) if each[0] != "appeared"}
    assert boundaries <= set(linear_scan(letters))


@seeded
@given(st.text("pbceu", max_size=40), st.text("pbceu", max_size=40), st.integers(1, 5), st.integers(1, 5))
def test_a_finished_search_asks_nothing_more_at_any_width(older, newer, width, later_width):
    letters = older + "b" + newer
    _, verdicts, _ = searched(letters, len(older), width=width)
    assert searched(letters, len(older), verdicts, width=later_width)[2] == []
    assert str(len(letters) - 1) in verdicts


def test_literal_histories():
    assert found("pbp", 1) == [("broke", 0, 1, 0), ("fixed", 1, 2, 0)]
    assert found("b", 0) == [("appeared", None, 0, 0)]
    assert found("peubbuep", 4) == [("broke", 0, 3, 2), ("fixed", 4, 7, 2)]
    assert found("pb" + "p" * 30 + "bbb", 1)[-1] == ("broke", 31, 32, 0)


def uploads(letters, backports):
    return {str(n): datetime(2000 + n + 50 * (n in backports), 1, 1, tzinfo=UTC) for n in range(len(letters))}


@pytest.mark.parametrize("oldest", [True, False])
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(
    ("letters", "backports"),
    [("ppbppbp", {3, 4}), ("ppbuppbp", {4, 5}), ("ppbppbppbp", {3, 4, 6, 7}), ("pppppbbbbbpbp", {10})],
)
def test_a_backported_fix_hides_no_earlier_bug(letters, backports, width, oldest):
    strategy = {"uploaded": uploads(letters, backports), "width": width, "oldest": oldest}
    assert found(letters, len(letters) - 2, **strategy) == linear_scan(letters)


@pytest.mark.parametrize(("backports", "more"), [(set(), []), ({7, 8}, ["6"])])
def test_a_backport_below_a_true_break_costs_one_probe(backports, more):
    letters = "p" * 9 + "b"
    assert searched(letters, 9, uploaded=uploads(letters, backports), oldest=False)[2] == ["9", "8", *more]


def test_a_thousand_releases_take_few_probes():
    letters = "p" * 300 + "b" * 200 + "c" * 100 + "p" * 400
    releases, verdicts, asked = searched(letters, 400)
    assert [change.at for change in find_symptom_changes(releases, verdicts)] == ["500"]
    assert len(asked) <= 45


def test_a_long_untestable_past_is_sampled_and_said_to_be():
    releases, verdicts, asked = searched("e" * 500 + "bbp", 500)
    appeared = find_transitions(releases, verdicts)[0]
    assert (appeared.at, len(appeared.untestable) + len(appeared.not_run)) == ("500", 500)
    assert appeared.not_run
    assert len(asked) < 45


def test_an_untestable_newest_release_leads_to_the_newest_that_can_tell():
    _, verdicts, asked = searched("pb" + "p" * 60 + "e" * 38, 1)
    assert (verdicts["61"].outcome, verdicts["62"].outcome) == (Outcome.PASS, Outcome.OTHER_ERROR)
    assert len(asked) <= 11


def test_expected_boundaries_spare_the_strides_only_if_they_hold():
    expected = {"19": Outcome.PASS, "20": Outcome.BUG, "59": Outcome.BUG, "60": Outcome.PASS}
    assert len(searched("p" * 20 + "b" * 40 + "p" * 20, 20, expected=expected)[2]) == 6
    assert found("p" * 20 + "b" * 45 + "p" * 15, 20, expected=expected)[-1] == ("fixed", 64, 65, 0)


@seeded
@given(
    st.integers(1, 30).flatmap(
        lambda size: st.tuples(st.just(size), st.sets(st.integers(0, size - 1), min_size=1, max_size=3))
    )
)
def test_narrowing_finds_exactly_the_changes_that_matter(example):
    size, guilty = example
    assert set(narrow(range(size), lambda applied: guilty <= applied)) == guilty


def test_a_cause_is_empty_when_no_swap_can_tell():
    assert find_cause(["a", "b", "c"], "a", lambda applied: None) == Cause([], [])


def test_a_package_needed_only_to_run_is_no_cause():
    def trial(applied):
        return None if "b" in applied and "c" not in applied else "b" in applied

    assert find_cause(["a", "b", "c", "d"], "a", trial) == Cause(["b"], ["c"])


def test_a_companion_that_the_release_cannot_run_without_is_tied_and_not_blamed():
    def trial(applied):
        return None if ("a" in applied) != ("c" in applied) else "a" in applied

    assert find_cause(["a", "b", "c", "d"], "a", trial) == Cause(["a"], ["c"])


def test_a_companion_that_an_error_asks_for_is_tried_first():
    tried = set()

    def trial(applied):
        tried.add(applied)
        return None if ("a" in applied) != ("the-hub" in applied) else "a" in applied

    units = ["a", *(f"bystander-{number}" for number in range(30)), "the-hub"]
    assert find_cause(units, "a", trial, lambda applied: "needs the_hub>=1") == Cause(["a"], ["the-hub"])
    assert len(tried) == 4


@seeded
@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 30), st.data())
def test_any_hint_leaves_the_answer_as_it_is(passing, failing, fixed, data):
    letters = "p" * passing + "b" * failing + "p" * fixed
    start = data.draw(st.integers(passing, passing + failing - 1))
    older, newer = data.draw(st.integers(1, start)), data.draw(st.integers(start, len(letters) - 1))
    hinted = [(str(older), str(older - 1)), (str(newer), str(newer + 1))][: 1 + (newer + 1 < len(letters))]
    assert found(letters, start, hinted=hinted) == linear_scan(letters)


def test_a_right_hint_saves_the_strides_and_the_halving():
    _, _, asked = searched("p" * 20 + "b" * 80, 99, hinted=[("20", "19")], oldest=False)
    assert asked == ["99", "20", "19"]


def test_with_right_guesses_all_that_the_search_tries_is_foreseen():
    releases = [f"1.{number}" for number in range(40)]
    truth = {release: Verdict(Outcome.BUG if number < 25 else Outcome.PASS) for number, release in enumerate(releases)}
    known = {release: truth[release] for release in ("1.3", "1.24", "1.25")}
    tried = search(
        releases, lambda batch, _: {release: truth[release] for release in batch}, Strategy(start="1.3"), known
    )
    assert set(foreseen(releases, Strategy(start="1.3"), known, known)) == tried.keys() - known.keys() != set()
