import subprocess
import sys

import pytest

from repro.registry.filesystem import Home
from repro.registry.published import publish
from repro.registry.store import Store
from tests.grids import ERRORS, publish_grid
from tests.histories import raising, results, write_case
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


def test_typos_partial_errors_and_sentences_find_the_right_case_first(repro):
    for text, first in {
        "gema2 dtype": ["gemma2-static-cache"],
        "ImportError: cannot import HybridCache": ["peft-hybrid-cache"],
        "torch.load fails after upgrade to 2.6": ["torch-load-weights-only"],
        "nccl timeout during distributed training": [],
    }.items():
        assert [match["case"] for match in repro("find", "--text", text, "--json").json["matches"]][:1] == first


def test_gemma_is_found_by_what_it_says_on_cuda(repro):
    text = 'File "transformers/models/gemma2/modeling_gemma2.py", line 148, in eager_attention_forward\n'
    text += "RuntimeError: expected scalar type Float but found BFloat16"
    (match,) = repro("find", "--text", text, "--json").json["matches"]
    assert (match["case"], match["basis"]) == ("gemma2-static-cache", "error-and-place")


def test_no_match_is_an_answer_and_creates_no_store(repro):
    assert repro("find", "--text", "ZeroDivisionError: division by zero", "--json").json["matches"] == []
    assert not (repro.folder.parent / "home/results.sqlite").exists()


def test_an_empty_pipe_is_not_reported_as_no_match(repro):
    assert "2>&1" in repro("find", status=2).stderr


def test_words_in_place_of_a_file_get_a_hint(repro):
    assert "--text" in repro("find", "gemma dtype", status=2).stderr


def test_escape_sequences_do_not_reach_the_terminal(repro):
    publish_hostile(repro.folder / "cases")
    said = repro("find", "--text", "widget", "--cases", "cases").stdout
    assert "<img src=x" in said
    assert "\x1b" not in said


def test_an_error_that_was_measured_beside_a_case_is_reported_as_measured(repro):
    case = write_case(repro.folder / "cases")
    stuck = raising("TypeError", "dry_fast is gone", "stick", "glue/pot.py")
    publish(case, results(case, "pXX", letters={"X": [stuck]}))
    said = repro("find", "--text", stuck.output, "--cases", "cases").stdout
    for part in ("Measured in the case bent-widget", "lib 1.1 to 1.2 (2 releases run), with glue 2.0", "2.0: passes"):
        assert part in said
    data = repro("find", "--text", stuck.output, "--cases", "cases", "--json").json
    assert data["matches"] == []
    assert data["incompatibilities"][0]["seen"] == [{"releases": ["1.1", "1.2"], "packages": {"glue": ["2.0"]}}]


def test_a_store_is_searched_without_the_slow_imports(repro):
    with Store(Home.locate().database) as store:
        mine = write_case(repro.folder / "mine")
        store.merge(results(mine, "pX", letters={"X": [raising("TypeError", "dry_fast is gone")]}))
    command = [sys.executable, "-X", "importtime", "-m", "repro.cli", "find", "--text", "TypeError: dry_fast is gone"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Measured in your stored runs" in done.stdout
    assert not {"sqlalchemy", "filelock", "psutil"} & set(done.stderr.split())


GONE = "ImportError: cannot import name 'fetch_thing' from 'gadget'"
INSTALLED = f"{GONE} (/env/site-packages/gadget/__init__.py)"


@pytest.fixture
def gadget(made_up):
    made_up.publish("gadget", "", "def fetch_thing(): ...", "")


def changes(done):
    return [(change["package"], change["name"], change["kind"], change["at"]) for change in done.json["changes"]]


def test_an_installed_package_is_read_on_demand_and_the_answer_says_that_it_was_read(repro, gadget):
    (repro.folder / "mine.txt").write_text("gadget==1.2\n")
    done = repro("find", "--text", GONE, "--env", "mine.txt")
    assert "Reading 3 releases of gadget" in done.stderr
    assert done.stdout.startswith("gadget removed fetch_thing in 1.2 (read from its releases).\n")
    assert "hold gadget==1.1" in done.stdout
    assert "That pin is a downgrade, to before gadget 1.2." in done.stdout
    too_old = repro("find", "--text", f"{GONE}\ngadget==1.0", "--json")
    assert changes(too_old) == [("gadget", "gadget.fetch_thing", "added", "1.1")]


@pytest.mark.parametrize("arguments", [[GONE], [INSTALLED, "--no-read"]])
def test_the_index_never_hears_of_what_may_be_the_users_own_module(repro, index, gadget, arguments):
    assert "does not cover gadget" in repro("find", "--text", *arguments).stdout
    assert index.requests == []
    assert len(changes(repro("find", "--text", GONE, "--read", "--json"))) == 2


def test_a_large_download_waits_to_be_asked_for(repro, index):
    index.add("gadget", "1.0", claimed_size=10**9)
    assert "Add --read to read 1 release" in repro("find", "--text", INSTALLED).stdout
    assert index.downloads() == []


def test_an_index_that_is_down_is_a_note_and_no_fault(repro, index):
    index.status = 503
    [note] = repro("find", "--text", INSTALLED, "--json").json["notes"]
    assert note.startswith("The API history does not cover gadget. The index")


def test_an_older_release_than_those_read_is_read_when_it_is_stated(repro, gadget):
    repro("read", "gadget", "--from", "1.1")
    assert [at for *_, at in changes(repro("find", "--text", f"{GONE}\ngadget==1.0", "--json"))] == ["1.1"]


BENT = "ValueError: widget is bent"


def test_words_get_the_line_to_change_and_no_pin(repro):
    write = {"description": "Straighten it.", "code": "widget.unbend()"}
    case = write_case(repro.folder / "cases", workarounds={"unbend": write})
    publish(case, results(case, "pBB") + results(case, "ppp", "unbend"))
    by_words, by_error = (repro("find", "-t", text, "--cases", "cases").stdout for text in ("wigdet", BENT))
    assert all("No upgrade helps" in said and "widget.unbend()" in said for said in (by_words, by_error))
    assert "Downgrade lib: lib<1.1" in by_error
    assert "lib<" not in by_words


def test_a_pin_below_the_stated_version_is_a_downgrade(repro):
    case = write_case(repro.folder / "cases")
    publish(case, results(case, "Bp."))
    assert "Upgrade lib: " in repro("find", "-t", f"lib==1.0\n{BENT}", "--cases", "cases").stdout
    said = repro("find", "-t", f"lib==1.2\n{BENT}", "--cases", "cases").stdout
    assert "Downgrade lib: " in said
    assert "That is a downgrade from your lib 1.2." in said


def test_a_version_is_not_matched_by_its_words(repro):
    publish_vectors(repro.folder / "cases")
    assert "repro check --to lib==1.4" in repro("find", "--text", "lib 1.4", "--cases", "cases").stdout


def test_an_error_that_a_grid_measured_is_found_unless_the_stated_pair_works(repro):
    write_case(repro.folder / "cases")
    publish_grid(repro.folder / "cases", "OXX OOO")
    error = f"TypeError: {ERRORS['X']}"
    said = repro("find", "-t", f"glue==1.0\nlib==1.1\n{error}", "--cases", "cases").stdout
    assert said.startswith("This error was measured where glue and lib do not fit each other.")
    assert "Upgrade to glue==1.1" in said
    for freeze, regions in {"": 1, "glue==1.1\nlib==1.1\n": 0}.items():
        assert len(repro("find", "-t", freeze + error, "--cases", "cases", "--json").json["grids"]) == regions


@pytest.mark.parametrize(("glue", "pin"), [("1.0", None), ("1.1", "lib>=1.1,<1.2"), ("1.2", "lib>=1.1")])
def test_a_pin_admits_nothing_that_fails_beside_the_other_packages(repro, glue, pin):
    case = write_case(repro.folder / "cases")
    publish(case, results(case, "Bpp"))
    publish_grid(repro.folder / "cases", "OXX OOX OOO")
    [match] = repro("find", "-t", f"glue=={glue}\nlib==1.0\n{BENT}", "--cases", "cases", "--json").json["matches"]
    [remedy] = match["advice"]["remedies"]
    assert (match["pin"], remedy["requirement"]) == (pin, pin or "")
    assert ("fails beside your glue 1.0, which has to move" in remedy["basis"][0]) == (pin is None)


@pytest.mark.parametrize(
    ("picture", "advice"),
    [("XOO", "or hold lib>=1.1,<1.2."), ("XXO", "fails beside your glue 1.0, which has to move too")],
)
def test_nor_does_the_pin_of_a_change_that_was_read(repro, made_up, picture, advice):
    made_up.publish("lib", "def fetch_thing(): ...", "def fetch_thing(): ...", "")
    write_case(repro.folder / "cases")
    publish_grid(repro.folder / "cases", picture)
    text = f"glue==1.0\nlib==1.2\n{GONE.replace('gadget', 'lib')}"
    [change] = repro("find", "-t", text, "--cases", "cases", "--json").json["changes"]
    assert advice in " ".join(change["advice"])


def test_what_the_stated_releases_require_is_said(repro, made_up):
    made_up.publish("lib", "def fetch_thing(): ...", "")
    made_up.publish("glue", "", requires=["lib>=1.1"])
    repro("read", "lib", "glue")
    write_case(repro.folder / "cases")

    def found(text):
        return repro("find", "-t", text, "--cases", "cases", "--json").json

    [change] = found(f"glue==1.0\nlib==1.1\n{GONE.replace('gadget', 'lib')}")["changes"]
    assert change["advice"][-1] == "Installing lib 1.0 would also move glue."
    assert found("glue==1.0\nlib==1.0\nRuntimeError: operator glue::stick does not exist")["notes"] == [
        "glue 1.0 requires lib>=1.1, and you have 1.0. That can cause errors by itself."
    ]
    assert found("lib 9.9")["notes"] == ["No release 9.9 of lib is known. Those that were read are 1.0 to 1.1."]
    assert [found(text)["notes"] for text in ("lib 1.1", "lib 1.1+cu121", "lib.js")] == [[], [], []]
    assert found("lib.fetch_thing")["notes"] == ["`repro api lib.fetch_thing` gives the history of that name."]


def test_a_failing_pair_is_in_a_region_although_the_workload_meets_another_error_first(repro):
    write_case(repro.folder / "cases")
    publish_grid(repro.folder / "cases", "OX OY OX")
    text = f"glue==1.1\nlib==1.1\nTypeError: {ERRORS['X']}"
    [region] = repro("find", "-t", text, "--cases", "cases", "--json").json["grids"]
    assert (region["firm"], region["nearest"]) == (True, {"lib": "1.0"})


def test_a_region_is_the_answer_only_if_something_points_at_its_caller(repro):
    write_case(repro.folder / "cases")
    publish_grid(repro.folder / "cases", "OXX OOO")
    (repro.folder / "env.txt").write_text("lib==1.1\n")

    def found(above, *words):
        return repro("find", "-t", f"{above}\nTypeError: {ERRORS['X']}", "--cases", "cases", *words)

    own = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>'
    for above in (own, "glue==2.0\nlib==1.1", "with superglue"):
        said = found(above).stdout
        assert said.startswith("No match")
        assert "Nothing shows that your error comes through glue" in said
    for above in (f'{own}\n  File "/env/site-packages/glue/core.py", line 3, in stick', "Glue stops with:"):
        assert found(above).stdout.startswith("This error was measured where glue and lib")
    assert found(own, "--env", "env.txt", "--json").json["grids"] == []


def test_no_case_is_certain_among_several_with_the_same_message(repro):
    for name in ("pot", "tube"):
        case = write_case(repro.folder / "cases", f"dry-{name}", title=f"A {name}")
        publish(case, results(case, "pB"))
    said = repro("find", "-t", BENT, "--cases", "cases").stdout
    assert said.startswith("Several known cases give this message, and your text does not tell them apart: dry-pot")
    said = repro("find", "-t", f"import tube\n{BENT}", "--cases", "cases").stdout
    assert said.startswith("This matches the known case dry-tube.")


def test_a_pin_says_what_else_it_moves(repro, made_up):
    made_up.publish("glue", "", "")
    made_up.publish("lib", "", requires=["glue==1.0"])
    made_up.publish("lib", "", first=1)
    repro("read", "lib")
    case = write_case(repro.folder / "cases")
    publish(case, results(case, "pB"))
    said = repro("find", "-t", f"glue==1.1\nlib==1.1\n{BENT}", "--cases", "cases").stdout
    assert "Installing lib 1.0 would also move glue." in said
    assert "The newest release that it admits, 1.0, was measured to pass." in said
    (repro.folder / "env.txt").write_text("glue==1.1\nlib==0.9\n")
    said = repro("check", "--env", "env.txt", "--to", "lib==1.1", "--cases", "cases", status=1).stdout
    assert "pin lib<1.1 (also moves glue)" in said
    assert "hits none of the known cases: lib==1.0 (also moves glue)" in said
