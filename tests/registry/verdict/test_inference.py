from datetime import UTC, datetime

from repro.registry.model import Release
from repro.registry.verdict import Outcome, Verdict
from repro.registry.verdict.inference import infer, line_breaks

BUG, PASS = Verdict(Outcome.BUG), Verdict(Outcome.PASS)


def released(days):
    return [Release(version=version, uploaded=datetime(2021, 1, day, tzinfo=UTC)) for version, day in days.items()]


def in_order(*versions):
    return released({version: day for day, version in enumerate(versions, 1)})


def test_nothing_is_inferred_past_the_ends_or_across_a_change():
    releases = in_order(*(f"1.{minor}" for minor in range(7)))
    assert infer(releases, {"1.1": BUG, "1.3": BUG, "1.5": PASS}) == {"1.2": Outcome.BUG}


def test_nothing_is_inferred_across_a_major_version():
    releases = in_order("1.0", "1.1", "2.0", "2.1")
    assert infer(releases, {"1.0": PASS, "2.1": PASS}) == {}
    assert list(line_breaks(releases)) == [("1.1", "2.0")]


def test_a_backport_neither_vouches_nor_is_vouched_for():
    releases = released({"1.1.0": 1, "1.1.1": 9, "1.2.0": 2, "1.3.0": 3, "1.3.1": 10})
    assert infer(releases, {"1.1.0": BUG, "1.3.0": BUG}) == {"1.2.0": Outcome.BUG}
    assert infer(releases, {"1.1.1": PASS, "1.3.1": PASS}) == {}
    assert list(line_breaks(releases)) == [("1.1.1", "1.2.0")]


def test_a_failed_control_stops_inference_and_a_failed_install_does_not():
    releases, ends = in_order("1.0", "1.1", "1.2", "1.3"), {"1.0": PASS, "1.3": PASS}
    assert infer(releases, ends | {"1.1": Verdict(Outcome.UNAVAILABLE, control_failed=True)}) == {}
    assert infer(releases, ends | {"1.1": Verdict(Outcome.UNAVAILABLE)}) == {"1.2": Outcome.PASS}
