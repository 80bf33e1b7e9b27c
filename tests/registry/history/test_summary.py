import pytest

from repro.registry.history.summary import symptom_stretches, verdict_sentence
from repro.registry.verdict.states import stretches
from tests.histories import history


@pytest.mark.parametrize(
    ("strip", "sentence", "pin"),
    [
        ("pBBp", "affects 1.1 to 1.2; fixed in 1.3", "lib>=1.3"),
        ("pBB", "affects 1.1 to 1.2; not fixed as of 1.2", "lib<1.1"),
        ("B.B", "affects 1.0 to 1.2; not fixed as of 1.2 (1 release inferred)", None),
        ("Bep", "affects 1.0; fixed by 1.2 (1.1 could not be tested)", "lib>=1.2"),
        ("p.B...", "affects 1.2; not fixed as of 1.2 (1.1 not run; 3 releases from 1.3 to 1.5 not run)", "lib<=1.0"),
        ("..Bp", "affects 1.2; fixed in 1.3 (1.0 and 1.1 not run)", "lib>=1.3"),
        ("BpB", "affects 1.0; fixed in 1.1; affects 1.2; not fixed as of 1.2", "lib==1.1"),
        ("BuFp", "affects 1.0 to 1.2; fixed in 1.3 (1.1 could not be tested; runs disagree on 1.2)", "lib>=1.3"),
        ("Bppe", "affects 1.0; fixed in 1.1 (1.3 could not be tested)", "lib>=1.1,<=1.2"),
        ("Bpep.", "affects 1.0; fixed in 1.1 (1.4 not run; 1.2 could not be tested)", "lib>=1.1,!=1.2,<=1.3"),
        ("pp.", "not seen in 1.0 to 1.1 (1.2 not run)", None),
        ("eu", "cannot tell: 2 releases tried, and none could be tested", None),
        ("..", "not measured yet", None),
    ],
)
def test_sentence_and_pin_claim_only_what_was_measured(tmp_path, strip, sentence, pin):
    known = history(tmp_path, strip)
    assert verdict_sentence(known) == sentence
    assert (known.pin and known.pin.requirement) == pin


def test_equal_releases_collapse(tmp_path):
    found = [(each.label, each.outcome, each.inferred) for each in stretches(history(tmp_path, "pB.B.S.p").states)]
    assert found == [("1.0", "pass", 0), ("1.1 to 1.5", "bug", 2), ("1.6", None, 0), ("1.7", "pass", 0)]


def test_a_release_between_two_symptoms_is_given_neither(tmp_path):
    found = [(stretch.label, error) for stretch, error in symptom_stretches(history(tmp_path, "B.B.S"))]
    assert found == [("1.0 to 1.2", "ValueError: widget is bent"), ("1.4", "TypeError: widget snapped")]
