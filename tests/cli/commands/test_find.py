import pytest

from tests.vectors import publish_hostile, publish_vectors

# In our own words, as a user of each founding case might tell it.
FOUNDING = {
    "gemma2-static-cache": "RuntimeError: expected m1 and m2 to have the same dtype, but got: float != c10::BFloat16",
    "llama31-pad-list": "TypeError: ne() received an invalid combination of arguments - got (Tensor, list), but",
    "bf16-cache-drift": "Why does generate return different scores when use_cache is True and when it is False? "
    "I load the model in bfloat16 on my laptop, decode greedily, and compare the two outputs step by step.",
}


def test_a_match_comes_with_its_fix_and_workarounds(repro):
    publish_vectors(repro.folder / "cases")
    (repro.folder / "log.txt").write_bytes(b"caf\xe9\r\nValueError: widget is bent\r\n")
    said = repro("find", "log.txt", "--cases", "cases").stdout
    for part in ("bent-widget", "fixed in 1.6", "lib>=1.6", "Straighten the widget first.", "works on 1.4 to 1.5"):
        assert part in said


@pytest.mark.parametrize("case", FOUNDING)
def test_founding_cases_are_found_among_all_that_ship(repro, case):
    assert repro("find", "--text", FOUNDING[case], "--json").json["matches"][0]["case"] == case


def test_gemma_is_found_by_what_it_says_on_cuda(repro):
    text = 'File "transformers/models/gemma2/modeling_gemma2.py", line 148, in eager_attention_forward\n'
    text += "RuntimeError: expected scalar type Float but found BFloat16"
    (match,) = repro("find", "--text", text, "--json").json["matches"]
    assert (match["case"], match["basis"]) == ("gemma2-static-cache", "error-and-place")


def test_no_match_is_an_answer_and_creates_no_store(repro):
    assert repro("find", "--text", "ZeroDivisionError: division by zero", "--json").json["matches"] == []
    assert not (repro.folder.parent / "home").exists()


def test_an_empty_pipe_is_not_reported_as_no_match(repro):
    assert "2>&1" in repro("find", status=2).stderr


def test_words_in_place_of_a_file_get_a_hint(repro):
    assert "--text" in repro("find", "gemma dtype", status=2).stderr


def test_escape_sequences_do_not_reach_the_terminal(repro):
    publish_hostile(repro.folder / "cases")
    said = repro("find", "--text", "widget", "--cases", "cases").stdout
    assert "<img src=x" in said
    assert "\x1b" not in said
