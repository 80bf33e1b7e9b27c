import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repro.registry.model.evidence import Ending, Evidence, Frame, Raised
from repro.registry.model.symptom import Symptom
from repro.registry.verdict import Outcome, judge
from repro.registry.verdict.learn import generalise, learn_symptom, learned_in_words


def failure(*chain, output=""):
    return Evidence(ending=Ending.EXITED, exit_code=1, exceptions=chain, output=output)


def raised(kind, message, line=1, module="__main__", **more):
    frames = (Frame(file="f.py", line=line, function="f", module=module),)
    return Raised(types=(kind, "Exception"), message=message, frames=frames, **more)


@pytest.mark.parametrize(
    ("seen", "same"),
    [
        (
            "cannot import name 'a' from 'm' (<site-packages>/m/__init__.py)",
            "cannot import name 'a' from 'm' (/x/m.so)",
        ),
        ("No such file: '<probe>/tmp/tmpab12_xyz/a.json'", "No such file: 'C:\\Temp\\a.json'"),
        ("<Thing object at 0x7f3a2c> is bent", "<Thing object at 0x55e1> is bent"),
        ("Expected 96 from C header, got 88", "Expected 216 from C header, got -1"),
        ("shapes (2x3 and 4x5) and [1, 2] differ", "shapes (20x3 and 4x50) and [7, 8, 9] differ"),
        ("loss is 4.00x the plain loss", "loss is 12.5x the plain loss"),
        ("off by 1.5e-05", "off by nan"),
        ("needs torch 2.6.0, found 2.3.1+cu121.", "needs torch 2.10, found 2.5.1."),
        (
            "job 3f2a9c1e-0000-4abc-8def-0123456789ab in tmpk3j2h1_x",
            "job 00000000-1111-4abc-8def-aaaaaaaaaaaa in tmpzzzzzzzz",
        ),
        ("widget 2.0b1 is bent", "widget 2.0b2 is bent"),
        ("widget '2.0rc1' is bent", "widget '2.1' is bent"),
        ("widget 2.0.0-beta.1 is bent", "widget 2.0.0.dev0 is bent"),
        ("invalid literal for int() with base 10: '0b1'", "invalid literal for int() with base 10: '0rc2'"),
        ("invalid literal for int() with base 10: 'dev0'", "invalid literal for int() with base 10: 'dev1'"),
        ("bad syntax (m.py, line 12)\nmore detail", "bad syntax (m.py, line 340)"),
    ],
)
def test_a_pattern_survives_what_changes(seen, same):
    assert re.search(generalise(seen), seen)
    assert re.search(generalise(seen), same)


@pytest.mark.parametrize(
    ("seen", "other"),
    [
        ("No module named 'a'", "No module named 'b'"),
        ("expected int8", "expected int32"),
        ("module 'torch' has no attribute float8", "module 'torch' has no attribute float8_e8m0fnu"),
        ("has no attribute size", "has no attribute size_of"),
        ("valid input", "invalid input"),
        ("Error(s) in loading:\n  Missing key", "Error(s) in loading:\n  size mismatch"),
        ("cannot read and/or write", "cannot read and/not write"),
    ],
)
def test_a_pattern_tells_errors_apart(seen, other):
    assert re.search(generalise(seen), seen)
    assert not re.search(generalise(seen), other)


def test_the_root_cause_is_learned_and_not_its_wrapper():
    wrapper = raised("ImportError", "Could not import module 'X'")
    symptom = learn_symptom(failure(wrapper, raised("TypeError", "None is not iterable", link="cause")), "")
    assert symptom.shown_by(failure(raised("TypeError", "None is not iterable")))
    assert not symptom.shown_by(failure(wrapper, raised("NameError", "name 'nn' is not defined", link="cause")))


def test_an_assert_is_known_by_its_place_whatever_the_wrong_value():
    symptom = learn_symptom(failure(raised("AssertionError", "got 'a'", statements=("assert x, m",))), "assert x, m")
    assert symptom.shown_by(failure(raised("AssertionError", "got None", statements=("assert x, m",))))
    assert not symptom.shown_by(failure(raised("AssertionError", "got 'a'", statements=("assert y, m",))))


def test_an_assert_in_a_loop_is_known_by_its_message_too():
    def failing(name):
        return failure(raised("AssertionError", f"{name} is broken", line=2, statements=("assert ok(n), m",)))

    symptom = learn_symptom(failing("save"), "for n in names:\n    assert ok(n), m\n")
    assert (symptom.shown_by(failing("save")), symptom.shown_by(failing("load"))) == (True, False)


def test_a_pattern_is_not_found_in_the_source_that_a_traceback_quotes():
    output = 'Traceback:\n  File "s.py", line 1, in <module>\n    assert f(), "wrong loss"\nTypeError: x\n'
    assert not Symptom(match="wrong loss").shown_by(failure(raised("TypeError", "x"), output=output))
    assert Symptom(match="TypeError: x").shown_by(failure(raised("TypeError", "x")))


def test_raised_in_names_the_package_that_raised():
    symptom = Symptom(raises="Exception", raised_in="peft")
    assert symptom.shown_by(failure(raised("KeyError", "", module="peft.tuners")))
    assert not symptom.shown_by(failure(raised("KeyError", "", module="peftish")))


def test_a_torch_that_does_not_suit_the_card_is_never_the_bug():
    evidence = failure(raised("RuntimeError", "CUDA error: no kernel image is available for execution"))
    assert judge(evidence, [Symptom(raises="RuntimeError")]).outcome is Outcome.UNAVAILABLE


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*"a1x.-+e/\\ \n\t[](),:'_~é٣v", "0x1f", "tmp", "<probe>", "rc2", "http://", "word " * 30])
    )
)
def test_a_pattern_always_matches_the_message_that_it_came_from(parts):
    message = "".join(parts)
    assert re.search(generalise(message) or "", message)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("f() missing 2 required arguments", "TypeError: f() missing <number> required arguments"),
        ("no /srv/a.txt at 0x7f  for [2, 3]", "TypeError: no <path> at <address> for [<numbers>]"),
    ],
)
def test_a_learned_symptom_is_shown_without_its_pattern(message, words):
    assert learned_in_words(Symptom(raises="TypeError", match=generalise(message))) == words
