"""Whole bisections, with real uv against the loopback index."""

import shlex

import pytest


def bisect(repro, target, *more, status=0):
    return repro("bisect", target, "--pkg", "widget", "--json", *more, status=status)


def test_a_window_inside_a_range_whose_ends_both_pass(repro, index):
    index.add_history("widget", "ppppbbbcccpppp")
    done = bisect(repro, repro.case('reported = { widget = "1.5" }'))
    broke, fixed = done.result["transitions"]
    assert (broke["kind"], broke["before"], broke["at"], broke["cause"]) == ("broke", "1.3", "1.4", ["widget"])
    assert (fixed["kind"], fixed["before"], fixed["at"], fixed["untestable"]) == ("fixed", "1.9", "1.10", [])
    assert [(change["before"], change["at"]) for change in done.result["symptom_changes"]] == [("1.6", "1.7")]
    runs = {release["version"]: release["runs"] for release in done.result["releases"]}
    assert [runs[version] for version in ("1.3", "1.4", "1.9", "1.10")] == [4, 4, 4, 4]


def test_a_repeat_runs_nothing_and_needs_no_index(repro, index):
    index.add_history("widget", "pbub")
    case = repro.case()
    first = bisect(repro, case)
    index.status = 503
    again = bisect(repro, case)
    assert first.result["probes"] > 0
    assert again.result == first.result | {"probes": 0}


def test_rewording_reruns_nothing_but_new_code_and_fresh_do(repro, index):
    index.add_history("widget", "pb")
    bisect(repro, repro.case())
    reworded = '\ntitle = "Other"\npackage = "widget"\nsymptoms = [{ match = "b.nt" }]\n'
    assert bisect(repro, repro.case(table=reworded, name="renamed.py")).result["probes"] == 0
    assert bisect(repro, repro.case(), "--fresh").result["probes"] == 8
    assert bisect(repro, repro.case(code="import widget\nassert widget.work()\n")).result["probes"] == 8


def test_untestable_releases_are_a_gap(repro, index):
    index.add_history("widget", "ebbuepp")
    appeared, fixed = bisect(repro, repro.case(), "--bad", "1.1").result["transitions"]
    assert (appeared["kind"], appeared["before"], appeared["untestable"]) == ("appeared", None, ["1.0"])
    assert (fixed["before"], fixed["at"], fixed["untestable"]) == ("1.2", "1.5", ["1.3", "1.4"])


def test_a_bare_script_with_two_windows_and_an_unrelated_error_between(repro, index):
    index.add_history("widget", "pbpebpp")
    done = bisect(repro, repro.script(), "--bad", "1.1", "--exhaustive")
    assert done.transitions == [("broke", "1.1"), ("fixed", "1.2"), ("broke", "1.4"), ("fixed", "1.5")]
    assert done.result["learned"]["raises"] == "ValueError"


def test_another_error_of_the_same_type_is_not_the_bug(repro, index):
    index.add_history("widget", "pcb")
    (broke,) = bisect(repro, repro.script(), "--bad", "1.2").result["transitions"]
    assert (broke["before"], broke["at"], broke["untestable"]) == ("1.0", "1.2", ["1.1"])


def test_without_bad_the_newest_failure_is_the_bug(repro, index):
    index.add_history("widget", "epbpp")
    assert bisect(repro, repro.script()).transitions == [("broke", "1.2"), ("fixed", "1.3")]


def test_yanked_releases_are_probed_and_prereleases_are_not(repro, index):
    bent = "def work(): raise ValueError('the widget is bent')"
    index.add("widget", "1.0", "def work(): pass", date="2020-03-01")
    index.add("widget", "1.1rc1", bent)
    index.add("widget", "1.1", bent, yanked=True, date="2020-02-01")
    index.add("widget", "1.10", bent)
    done = bisect(repro, repro.case())
    assert done.transitions == [("broke", "1.1")]
    assert [(r["version"], r["yanked"]) for r in done.result["releases"]] == [
        ("1.0", False),
        ("1.1", True),
        ("1.10", False),
    ]
    assert bisect(repro, repro.case(), "--pre").transitions == [("broke", "1.1rc1")]


@pytest.mark.parametrize(
    ("failure", "learned"),
    [
        ("return 2", {"raises": "AssertionError", "statements": ["assert widget.work() == 1"]}),
        ("import os; os.kill(os.getpid(), 11)", {"signal": "SIGSEGV"}),
        ("print('wrong at 0x7f', id(object())); raise SystemExit(3)", {"exit": 3}),
        ("import absent_module", {"raises": "ModuleNotFoundError"}),
    ],
)
def test_kinds_of_symptom(repro, index, failure, learned):
    index.add("widget", "1.0", "def work(): return 1")
    index.add("widget", "1.1", f"def work():\n    {failure}")
    index.add("absent-module", "1.0")
    done = bisect(repro, repro.script("import widget\nassert widget.work() == 1\n"), "--bad", "1.1")
    assert done.transitions == [("broke", "1.1")]
    assert done.result["learned"].items() >= learned.items()
    assert "/simple/absent-module/" not in index.requests


def test_a_hang_is_a_symptom(repro, index):
    index.add("widget", "1.0", "def work(): return 1")
    index.add("widget", "1.1", "def work(): __import__('time').sleep(600)")
    done = bisect(repro, repro.script(), "--bad", "1.1", "--timeout", "1.5")
    assert (done.transitions, done.result["learned"]) == ([("broke", "1.1")], {"timeout": True})


def test_the_swap_names_a_companion_released_the_same_day(repro, index):
    for version, date in (("1.0", "2021-01-01"), ("1.1", "2021-02-01")):
        index.add("widget", version, "from helper import work", date=date, requires=["helper", "bystander"])
        index.add("bystander", version, date=date)
    index.add("helper", "1.0", "def work(): raise ValueError('the widget is bent')", date="2021-01-01")
    index.add("helper", "2.0", "def work(): pass", date="2021-02-01T23:59:00Z")
    done = bisect(repro, repro.case())
    assert [(t["kind"], t["cause"]) for t in done.result["transitions"]] == [("appeared", []), ("fixed", ["helper"])]
    assert done.result["pin"] == "helper>=2.0"


def test_two_packages_that_flip_it_only_together(repro, index):
    code = "import helper\ndef work():\n    if helper.__version__ == __version__ == '2.0': raise ValueError('is bent')"
    for version, date in (("1.0", "2021-01-01"), ("2.0", "2021-02-01")):
        index.add("widget", version, code, date=date, requires=["helper", "bystander"])
        index.add("helper", version, date=date)
        index.add("bystander", version, date=date)
    assert bisect(repro, repro.case()).result["transitions"][0]["cause"] == ["helper", "widget"]


def test_a_held_version_makes_the_bug_and_a_conflict_is_a_gap(repro, index):
    index.add("helper", "1.0", date="2020-01-01")
    index.add("helper", "2.0", date="2023-01-01")
    bent = "import helper\ndef work():\n    if helper.__version__ == '2.0': raise ValueError('is bent')"
    index.add("widget", "1.0", bent, requires=["helper"], date="2021-01-01")
    index.add("widget", "1.1", bent, requires=["helper<2"], date="2021-02-01")
    index.add("widget", "1.2", "def work(): pass", requires=["helper"], date="2021-03-01")
    assert "does not fail" in bisect(repro, repro.script(), "--bad", "1.0", status=3).result["inconclusive"]
    fixed = bisect(repro, repro.script(), "--bad", "1.0", "--with", "Helper==2.0").result["transitions"][-1]
    assert (fixed["kind"], fixed["at"], fixed["untestable"]) == ("fixed", "1.2", ["1.1"])


@pytest.mark.parametrize("call", ["widget.work()", "threading.Thread(target=widget.work).start()"])
def test_another_wording_of_a_learned_symptom_gets_a_pattern_for_both(repro, index, call):
    index.add_history("widget", "pcb")
    script = repro.script(f"import threading, widget\n{call}\n")
    advice = bisect(repro, script, "--bad", "1.2").stderr.partition("1.1 is probably the same bug")[2]
    match = shlex.split(advice.partition("add: ")[2].partition("\n")[0])
    assert [found["at"] for found in bisect(repro, script, "--bad", "1.2", *match).result["transitions"]] == ["1.1"]


@pytest.mark.parametrize(
    ("code", "more"),
    [
        ("import atexit\natexit.register(widget.work)", ["--bad", "1.0"]),
        ("class Held:\n    def __del__(self, work=widget.work): work()\nheld = Held()", []),
    ],
)
def test_an_error_that_python_ignores_is_quoted_and_is_no_failure(repro, index, code, more):
    index.add_history("widget", "b")
    answer = bisect(repro, repro.script(f"import widget\n{code}\n"), *more, status=3).result["inconclusive"]
    assert "`ValueError: the widget is bent`. That does not count as a failure" in answer


def test_a_traceback_that_the_script_prints_is_not_called_ignored(repro, index):
    index.add_history("widget", "b")
    script = repro.script("import traceback, widget\ntry: widget.work()\nexcept ValueError: traceback.print_exc()\n")
    assert "ignored" not in bisect(repro, script, "--bad", "1.0", status=3).result["inconclusive"]


def test_one_stored_release_is_counted_in_the_singular(repro, index):
    index.add_history("widget", "p")
    bisect(repro, repro.script(), status=3)
    assert "; 1 release is stored;" in bisect(repro, repro.script(), status=3).stderr


def test_a_typo_blames_no_release(repro, index):
    index.add_history("widget", "ppp")
    done = bisect(repro, repro.script("import widget\nwidget.wrok()\n"), status=3)
    assert done.transitions == []
    assert "passes on none" in done.result["inconclusive"]


def test_a_declared_symptom_that_no_release_fixes_is_an_answer(repro, index):
    index.add_history("widget", "bbc")
    assert "no release fixes it, up to 1.2" in repro("bisect", repro.case(), "--pkg", "WIDGET").stdout


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("assert not os.environ['HF_HUB_OFFLINE'], \"We couldn't connect to 'https://example.org'\"", "--hub"),
        ("os.environ['COMPANY_TOKEN']", "--pass-env COMPANY_TOKEN"),
        ("open('data/rows.csv')", "--include data"),
        ("input()", "keyboard"),
    ],
)
def test_our_own_containment_is_never_learned(repro, index, monkeypatch, code, remedy):
    index.add_history("widget", "pp")
    monkeypatch.setenv("COMPANY_TOKEN", "private")
    repro.script("1,2", "data/rows.csv")
    script = repro.script(f"import os, widget\nif widget.__version__ == '1.1': {code}\n")
    done = bisect(repro, script, "--bad", "1.1", status=3)
    assert remedy in done.result["inconclusive"]
    assert done.result["learned"] is None


def test_a_probe_that_imports_another_copy_proves_nothing(repro, index):
    index.add_history("widget", "pb")
    repro.script("def work(): raise ValueError('the widget is bent')", "checkout/widget.py")
    case = repro.case(
        code=f"import sys\nsys.path.insert(0, {str(repro.folder / 'checkout')!r})\nimport widget\nwidget.work()"
    )
    assert "not from the installed release" in bisect(repro, case, "--bad", "1.1", status=3).result["inconclusive"]


def test_a_flaky_bug_is_counted_and_still_located(repro, index):
    counter = repro.folder / "counter"
    three_in_four = (
        f"def work():\n    file = open({str(counter)!r}, 'a'); file.write('x')\n"
        "    if file.tell() % 4: raise ValueError('the widget is bent')"
    )
    index.add("widget", "1.0", "def work(): pass")
    index.add("widget", "1.1", three_in_four)
    done = bisect(repro, repro.script(), "--bad", "1.1")
    assert done.transitions == [("broke", "1.1")]
    assert (done.result["flaky"], done.result["confidence"]) == ({"1.1": {"bug": 15, "pass": 5}}, 0.99)


def test_published_boundaries_are_confirmed_with_few_probes_but_never_trusted(repro, index, monkeypatch):
    index.add_history("widget", "pppbbbbbpp")
    repro.case(name="cases/bent.py")
    repro("matrix", "--cases", "cases", "--publish")
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "second-home"))
    done = repro("bisect", "--cases", "cases", "--pkg", "widget", "--json")
    assert (done.transitions, done.result["probes"]) == ([("broke", "1.3"), ("fixed", "1.8")], 9)

    index.add("widget", "1.8", "def work(): raise ValueError('the widget is bent')", date="2021-01-09")
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "third-home"))
    assert repro("bisect", "--cases", "cases", "--pkg", "widget", "--json").transitions[-1] == ("fixed", "1.9")


def test_the_pin_reaches_the_newest_release_that_can_be_tested(repro, index, monkeypatch):
    index.add_history("widget", "bp" + "p" * 6 + "u" * 8)
    repro.case('reported = { widget = "1.0" }', name="cases/bent.py")
    command = ("bisect", "--cases", "cases", "--pkg", "widget", "--json")
    assert repro(*command).result["pin"] == "widget>=1.1,<=1.7"

    repro("matrix", "--cases", "cases", "--sample", "new", "--publish")
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "second-home"))
    guided = repro(*command).result
    tried = [each["version"] for each in guided["releases"] if each["outcome"] and not each["inferred"]]
    assert (guided["pin"], tried) == ("widget>=1.1,<=1.7", ["1.0", "1.1", "1.7", "1.8", "1.15"])


def test_the_markdown_report_keeps_users_text_as_text(repro, index):
    index.add("widget", "1.0", "def work(): pass")
    index.add("widget", "1.1", "def work(): raise ValueError('<img src=x> | @someone ``` \\x1b[31m bent')")
    report = repro("bisect", repro.script(), "--pkg", "widget", "--bad", "1.1", "--format", "markdown").stdout
    assert "broke in widget 1.1" in report
    assert "Pin: `widget<1.1`" in report
    assert "repro bisect script.py --pkg widget --bad 1.1\n" in report
    assert "\\<img src=x\\> \\| @\u2060someone" in report
    assert "````text\nTraceback" in report
    assert "\x1b" not in report


def test_a_script_that_fails_nowhere_is_not_run_on_every_release(repro, index):
    index.add_history("widget", "p" * 40)
    done = bisect(repro, repro.script(), status=3)
    assert done.result["probes"] <= 24
    assert "none of the 22 releases of widget tried" in done.result["inconclusive"]


def test_an_error_from_before_a_feature_existed_is_not_taken_for_the_bug(repro, index):
    index.add_history("widget", "eppp")
    assert "did not exist yet" in bisect(repro, repro.script(), status=3).result["inconclusive"]
    assert bisect(repro, repro.script(), "--bad", "1.0").transitions == [("appeared", "1.0"), ("fixed", "1.1")]


def test_releases_that_cannot_be_installed_are_not_counted_as_failing(repro, index):
    index.add_history("widget", "ubb")
    reason = bisect(repro, repro.script(), status=3).result["inconclusive"]
    assert "none of the 2 releases of widget on which it ran (1 more could not be tested)" in reason


def test_a_bug_of_one_python_version_suggests_that_option(repro, index):
    index.add_history("widget", "p")
    assert "--python" in repro("bisect", repro.script(), "--pkg", "widget", "--bad", "1.0", status=3).stdout


def test_a_bad_release_that_cannot_be_installed_is_said_to_be(repro, index):
    index.add_history("widget", "pu")
    assert (
        "widget 1.1 cannot be tested" in bisect(repro, repro.script(), "--bad", "1.1", status=3).result["inconclusive"]
    )


def test_the_api_history_says_where_to_look_first_and_running_decides(repro, made_up):
    made_up.publish("lib", *["def fetch_thing(): ..."] * 5, *[""] * 15)
    arguments = (
        "bisect",
        repro.script("from lib import fetch_thing"),
        "--pkg",
        "lib",
        "--bad",
        "1.19",
        "--json",
        "--fresh",
    )
    unaided = repro(*arguments)
    repro("read", "lib")
    aided = repro(*arguments)
    assert aided.transitions == unaided.transitions == [("broke", "1.5")]
    assert "lib removed fetch_thing in 1.5 (read from its releases)" in aided.stderr
    assert aided.result["probes"] < unaided.result["probes"]
