"""Searches for what does not crash, with real uv."""

import json
import os
import re
import shutil

import pytest

from tests.repositories import Repo

PRINTS = "import widget\nprint('loss', widget.work())\n"
FIGURE = ("--measure", "time", "--figure", r"loss (\S+)")


def serve(index, *values, name="widget", **more):
    """Releases 1.0, 1.1, ... whose `work()` gives those expressions."""
    for number, value in enumerate(values):
        code = f"import os, random, sys, time\ndef work():\n    return {value}"
        index.add(name, f"1.{number}", code, date=f"2021-01-{number + 1:02}", **more)


def bisect(repro, code, *more, status=0):
    return repro("bisect", repro.script(code), "--pkg", "widget", *more, status=status)


def test_what_is_printed_is_the_bug_on_either_stream_and_whatever_the_status(repro, index):
    noise = "print('x' * 60_000)"
    warns = f"[{noise}, print('it is deprecated', file=sys.stderr), {noise}]"
    serve(index, noise, warns, "sys.exit(print('so deprecated') or 1)", "1 / 0  # deprecated", noise)
    bisect(repro, PRINTS, "--exhaustive", "--bad", "1.3")  # These stored runs lack the middle of their output.
    found = bisect(repro, PRINTS, "--prints", "deprecated", "--exhaustive", "--json")
    assert [release["outcome"] for release in found.result["releases"]] == ["pass", "bug", "bug", "other-error", "pass"]
    assert found.result["releases"][1]["detail"] == "prints: it is deprecated"
    assert bisect(repro, PRINTS, "--prints", "deprecated", "--exhaustive", "--json").result["probes"] == 0


def test_output_that_is_too_long_to_search_is_no_pass(repro, index):
    serve(index, "print(('x' * 999 + '\\n') * 18_000)")
    ran = repro("run", repro.script(PRINTS), "--with", "widget", "--prints", "deprecated", status=3)
    assert "printed too much" in ran.stdout


def test_each_change_of_output_is_a_step_and_a_third_is_neither_good_nor_bad(repro, index):
    serve(index, 7.0, 1.0, 1.0000001, 2.5, "1 / 0", 4.0, 4.0, 1.0)
    noisy = (
        "import os, tempfile, time\nprint(time.time(), os.getpid(), tempfile.mkdtemp(), object(), {'a', 'b', 'c'})\n"
    )
    arguments = (noisy + PRINTS, "--measure", "output", "--good", "1.1", "--bad", "1.6", "--from", "1.0", "--to", "1.7")
    found = bisect(repro, *arguments, "--json")
    assert found.transitions == [("changed", "1.1"), ("changed", "1.3"), ("broke", "1.5"), ("fixed", "1.7")]
    step = found.result["transitions"][2]
    assert (step["untestable"], step["values"]) == (["1.4"], {"before": 2.5, "at": 4.0})
    assert step["differences"] == [{"source": "standard output", "old": "loss 2.5", "new": "loss 4.0"}]
    likenesses = [release["like"] for release in found.result["releases"]]
    assert likenesses == ["neither", "good", "good", "neither", None, "bad", "bad", "good"]
    assert found.result["pin"] == "widget>=1.7"
    text = bisect(repro, *arguments).stdout
    assert "- loss 2.5" in text and "█" in text and "relative 1e-05" in text and "0 probes run now" in text


def test_a_fix_is_sought_unasked_and_a_dependency_can_be_the_cause(repro, index):
    serve(index, 1.0, 2.0, 2.0, 1.0, 9.0, name="gear")
    serve(index, *["__import__('gear').work()"] * 5, requires=["gear"])
    saves = "import json, widget\njson.dump({'loss': widget.work()}, open('out.json', 'w'))"
    found = bisect(repro, saves, "--measure", "output", "--good", "1.0", "--bad", "1.1", "--json")
    assert found.transitions == [("broke", "1.1"), ("fixed", "1.3")]
    assert [step["cause"] for step in found.result["transitions"]] == [["gear"], ["gear"]]


def test_a_lost_seed_and_a_later_change_are_steps_and_a_flaky_release_is_a_gap(repro, index, tmp_path):
    once = f"os.mkdir({str(tmp_path / 'once')!r}) or 4.0"
    serve(index, 1.0, "random.uniform(0, 2)", 100.0, once, 300.0, 300.0)
    found = bisect(repro, PRINTS, "--measure", "output", "--good", "1.0", "--bad", "1.2", "--json")
    assert found.transitions == [("changed", "1.1"), ("broke", "1.2"), ("changed", "1.4")]
    assert (found.result["transitions"][2]["untestable"], found.result["pin"]) == (["1.3"], "widget<=1.0")


def test_output_that_creeps_has_no_step(repro, index):
    serve(index, 1.0, 1.000008, 1.000016)
    found = bisect(repro, PRINTS, "--measure", "output", "--good", "1.0", "--bad", "1.2", "--json", status=3)
    assert "by degrees over 1.0 to 1.2" in found.result["inconclusive"]
    assert found.result["releases"][2]["like"] == "bad"


@pytest.mark.parametrize(
    ("code", "options", "words"),
    [
        (PRINTS, ("--measure", "output", "--tolerance", "0.1"), "The two ends do not differ"),
        ("import widget", ("--measure", "output"), "leaves nothing to compare"),
        (PRINTS, FIGURE, "The two ends do not differ"),
        ("import widget\nassert widget.work() > 1", ("--measure", "output"), "must pass to be measured"),
        ("import widget", FIGURE, "the printed figure is missing"),
    ],
)
def test_ends_that_cannot_be_told_apart_stop_the_search(repro, index, code, options, words):
    serve(index, 1.0, 5.0, 1.01)
    found = bisect(repro, code, *options, "--good", "1.0", "--bad", "1.2", "--json", status=3)
    assert words in found.result["inconclusive"] and found.transitions == []
    assert not any("1.1" in name for name in index.downloads())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--measure", "time", "--bad", "1.1"), "--good and --bad"),
        (("--good", "1.0", "--bad", "1.1"), "--good is for --measure"),
        (("--measure", "time", "--good", "1.0", "--bad", "1.0.0"), "the same release"),
        (("--measure", "time", "--good", "1.0", "--bad", "1.1", "--from", "1.1"), "outside the range"),
        (("--measure", "time", "--prints", "x"), "only one of them"),
        (("--measure", "time", "--figure", "took"), "expected a group"),
        (("--measure", "output", "--figure", "(x)"), "only for time or memory"),
        (("--measure", "time", "--tolerance", "1e-20"), "above 0"),
        (("--tolerance", "1"), "go with --measure"),
        (("--prints", "("), "regular expression"),
    ],
)
def test_options_that_do_not_fit_are_refused(repro, index, options, words):
    serve(index, 1, 2)
    assert words in bisect(repro, PRINTS, *options, status=2).stderr


def test_a_printed_time_is_found_by_itself_and_never_taken_from_the_store(repro, index):
    serve(index, "'500.0 ms'", "'1.500 s'", "'500.0 ms'")
    code = "import widget\nprint('took', widget.work())"
    arguments = (code, "--measure", "time", "--good", "1.2", "--bad", "1.1")
    found = bisect(repro, *arguments, "--from", "1.0", "--json")
    assert found.transitions == [("broke", "1.1"), ("fixed", "1.2")]
    assert found.result["transitions"][0]["ratio"] == {"estimate": 3, "low": 3, "high": 3}
    again = bisect(repro, *arguments).stdout
    assert "got 3.00\N{MULTIPLICATION SIGN} faster in widget 1.2" in again and "26 probes run now" in again


def test_memory_is_that_of_the_whole_process_tree(repro, index):
    child = "import time; kept = b'x' * {} * 2**20; time.sleep(0.3)"
    start = "[__import__('subprocess').Popen([sys.executable, '-c', {!r}]) for _ in range({})]"
    serve(index, start.format(child.format(60), 1), start.format(child.format(60), 3))
    code = "import widget\nfor child in widget.work():\n    child.wait()"
    found = bisect(repro, code, "--measure", "memory", "--good", "1.0", "--bad", "1.1", "--to", "1.1", "--json")
    assert found.transitions == [("broke", "1.1")]
    assert found.result["transitions"][0]["values"]["at"] > 120 * 2**20


def test_the_memory_of_a_gpu_comes_first(repro, index):
    cuda = "is_initialized, device_count, max_memory_allocated = lambda: True, lambda: 2, lambda device: {}"
    for version, peak in (("1.0", 10**9), ("1.1", 3 * 10**9)):
        index.add("widget", version, files={"torch/__init__.py": "", "torch/cuda.py": cuda.format(peak)})
    options = ("--measure", "memory", "--good", "1.0", "--bad", "1.1", "--json")
    (step,) = bisect(repro, "import torch.cuda", *options).result["transitions"]
    assert step["values"] == {"before": 2 * 10**9, "at": 6 * 10**9}


def test_a_failed_build_is_the_symptom_only_where_it_is_asked_for(repro, index):
    index.add("tool", "1.0")
    index.add("tool", "2.0", date="2025-01-01")
    index.add("widget", "1.0", "def work(): pass")
    # Only today's tools fail on it, so an ordinary search builds it, and leaves its wheel in the cache.
    index.add_sdist("widget", "1.1", "def work(): pass", tools=["tool"], builds="__import__('tool').__version__ < '2'")
    index.add_sdist("widget", "1.2", "def work(): pass")
    found = bisect(repro, PRINTS, "--bad", "1.1", "--match", "no compiler", "--json")
    assert found.transitions == [("broke", "1.1"), ("fixed", "1.2")]
    assert (
        "AssertionError: no compiler for this" in bisect(repro, PRINTS, "--bad", "1.1", "--match", "no compiler").stdout
    )
    bisect(repro, PRINTS, "--bad", "1.1", "--match", "another error", status=3)

    index.add_sdist("widget", "1.3", builds=False)
    index.add("widget", "1.4", "def work(): raise OSError('no compiler')")
    found = bisect(repro, PRINTS, "--bad", "1.4", "--match", "no compiler", "--from", "1.2", "--fresh", "--json")
    assert [step["untestable"] for step in found.result["transitions"]] == [["1.3"]]
    found = bisect(repro, PRINTS, "--bad", "1.3", "--match", "no compiler", "--from", "1.2", "--json")
    assert found.transitions == [("broke", "1.3")]


@pytest.mark.parametrize(
    ("options", "kinds"), [(("--measure", "output"), ["changed", "broke"]), (FIGURE, ["broke"] * 2)]
)
def test_commits_with_two_steps_of_which_one_is_on_a_branch(repro, tmp_path, options, kinds):
    repo = Repo(tmp_path / "repo")
    history = [
        ("old", 1),
        ("first", 2, "old"),
        ("side", 2, "first"),
        ("second", 9, "side"),
        ("new", 9, "first", "second"),
    ]
    for name, value, *parents in history:
        repo.commit(name, "p", *parents, code=f"# {name}\ndef work(): return {value}")
    ends = ("--commits", "--repo", repo.written().path, "--good", "old", "--bad", "new")
    found = bisect(repro, PRINTS, *options, *ends, "--json")
    assert found.transitions == list(zip(kinds, [repo["first"], repo["second"]], strict=True))
    assert found.result["transitions"][1]["values"] == {"before": 2, "at": 9}


def test_explain_names_the_function_that_grew_and_the_one_that_changed_the_output(repro, index):
    code = "import time\ndef pause(): time.sleep({})\nclass Tool:\n    def use(self):\n        {}\n        return {}\n"
    for version, body, value in (("1.0", "pass", "0.010"), ("1.1", "[pause() for _ in 'ab']", "0.500")):
        index.add("widget", version, code.format("float(__import__('sys').argv[1])", body, value))
    script = repro.script(
        "import sys, widget\nsys.argv.append('0.2' if sys.getprofile() else '0')\nprint('took', widget.Tool().use())"
    )
    ends = (script, "--pkg", "widget", "--from", "1.0", "--to", "1.1", "--python", "3.11", "--json")
    found = repro("explain", *ends, "--measure", "time", "--figure", r"took (\S+)").json
    assert [(one["function"], bool(one["diff"])) for one in found["candidates"]] == [
        ("Tool.use", True),
        ("pause", False),
    ]
    assert found["kind"] == "broke" and "50.0\N{MULTIPLICATION SIGN}" in found["notes"][0]

    repro.script("import sys, widget\nsys.argv.append('0')\nprint(widget.Tool().use())")
    found = repro("explain", *ends, "--measure", "output").json
    assert [one["function"] for one in found["candidates"] if one["confirmed"]] == ["Tool.use"]


@pytest.mark.parametrize(
    ("symptom", "states"),
    [
        ('measure = "output", good = "1.0"', ["pass", "bug", "other-error"]),
        ('measure = "time", good = "1.0", figure = "loss (.*)", factor = 2', ["pass", "bug", "pass"]),
        ('prints = "loss 3"', ["pass", "bug", "pass"]),
    ],
)
def test_a_case_declares_it_and_its_page_plots_the_values(repro, index, symptom, states):
    serve(index, 1.0, 3.0, 1.5)
    table = f'\ntitle = "Drift"\npackage = "widget"\nreported = {{ widget = "1.1" }}\nsymptoms = [{{ {symptom} }}]\n'
    repro.case(code=PRINTS, name="cases/drift.py", table=table)
    repro("matrix", "--cases", "cases", "--publish")
    shutil.rmtree(os.environ["REPRO_HOME"])
    repro("lint", "--cases", "cases", "--require-results")
    repro("site", "--cases", "cases", "--out", "site")
    (data,) = (json.loads(path.read_text()) for path in repro.folder.glob("site/**/drift.json"))
    assert list(data["states"]["cpu"].values()) == states
    page = (repro.folder / "site" / data["page"]).read_text()
    assert re.findall(r'<rect width="([\d.]+)%"', page) == ([] if "prints" in symptom else ["33.33", "100.0", "50.0"])
    assert "bug reproduced" in repro("run", "drift", "--cases", "cases").stdout
    if "output" in symptom:
        found = repro("bisect", "drift", "--pkg", "widget", "--cases", "cases", "--json")
        assert found.transitions == [("broke", "1.1"), ("changed", "1.2")]


@pytest.mark.parametrize("options", [("--measure", "output"), FIGURE])
def test_culprit_names_each_step_between_two_environments(repro, index, options):
    serve(index, 1, 2, 2, 6)
    serve(index, 1, 4, name="gear")
    serve(index, 1, 1, name="bystander")
    repro.script("widget==1.0\ngear==1.0\nbystander==1.0\n", "good.txt")
    repro.script("widget==1.3\ngear==1.1\nbystander==1.1\n", "bad.txt")
    script = repro.script("import gear, widget\nprint('loss', widget.work() * gear.work())")
    found = repro("culprit", script, "--good", "good.txt", "--bad", "bad.txt", *options, "--json").json
    steps = {
        (step["package"], step["at"], step["values"]["at"] / step["values"]["before"]) for step in found["culprits"]
    }
    assert steps == {("gear", "1.1", 4), ("widget", "1.1", 2), ("widget", "1.3", 3)}
    assert sorted(found["pin"].split()) == ["gear<=1.0", "widget<=1.0"]
    assert found["reverting_fixes"]
