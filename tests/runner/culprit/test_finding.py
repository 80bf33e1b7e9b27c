"""`repro culprit`, with real uv against the loopback index."""

import pytest


def culprit(repro, good, bad, *more, script="import widget\nwidget.work()\n", status=0):
    if not good[0].isdigit():
        good = repro.script(good.replace(" ", "\n"), "good.txt")
    bad = repro.script(bad.replace(" ", "\n"), "bad.txt")
    output = [] if "--format" in more else ["--json"]
    return repro("culprit", repro.script(script), "--good", good, "--bad", bad, *output, *more, status=status)


def blamed(done):
    return [(each["package"], each["good"], each["bad"], each["at"]) for each in done.json["culprits"]]


def test_one_among_many_and_the_release_within_it(repro, index):
    index.add_history("widget", "pppebb")
    for name in "abcd":
        index.add_history(name, "pp")
    good, bad = "widget==1.0 a==1.0 b==1.0 c==1.0", "Widget==1.5+cpu a==1.1 b==1.1 d==1.1"
    done = culprit(repro, good, bad)
    assert blamed(done) == [("widget", "1.0", "1.5", "1.4")]
    assert (done.json["culprits"][0]["untestable"], done.json["pin"]) == (["1.3"], "widget<=1.2")
    assert done.json["reverting_fixes"] is True
    assert done.stderr.count("will be repeated") == 1
    report = culprit(repro, good, bad, "--format", "markdown")
    assert "| 1.4 | bug reproduced | 4 |" in report.stdout
    assert "repro culprit script.py --good good.txt --bad bad.txt" in report.stdout
    assert "will be repeated" not in report.stderr


def test_an_error_that_python_ignores_is_quoted(repro, index):
    index.add_history("widget", "pb")
    script = "import atexit, widget\natexit.register(widget.work)\n"
    assert (
        "the widget is bent"
        in culprit(repro, "widget==1.0", "widget==1.1", script=script, status=3).json["inconclusive"]
    )


def test_two_packages_together(repro, index):
    for name in ("left", "right", "other"):
        index.add_history(name, "ppp")
    script = "import left, right\nassert left.__version__ < '1.1' or right.__version__ < '1.2'"
    done = culprit(repro, "left==1.0 right==1.0 other==1.0", "left==1.2 right==1.2 other==1.2", script=script)
    assert blamed(done) == [("left", "1.0", "1.2", "1.1"), ("right", "1.0", "1.2", "1.2")]


def test_what_the_culprit_cannot_run_without_is_not_blamed(repro, index):
    index.add_history("gear", "ppp")
    for number, gear in enumerate(["1.0", "1.1", "1.1", "1.2"]):
        code = f"import gear\nassert gear.__version__ == {gear!r}\ndef work(): 1 / {int(number < 2)}"
        index.add("widget", f"1.{number}", code, date=f"2022-01-0{number + 1}", requires=[f"gear=={gear}"])
    done = culprit(repro, "widget==1.0 gear==1.0", "widget==1.3 gear==1.2")
    assert blamed(done) == [("widget", "1.0", "1.3", "1.2")]
    assert [each["package"] for each in done.json["tied"]] == ["gear"]


def test_a_date_keeps_what_was_held_back_and_must_pass(repro, index):
    index.add_history("widget", "pppbb")
    index.add_history("held", "pp")
    index.add("later", "1.0", date="2023-01-01")
    done = culprit(repro, "2021-01-02", "widget==1.4 held==1.0 later==1.0")
    assert done.json["good"]["packages"] == {"widget": "1.1", "held": "1.0"}
    assert blamed(done) == [("widget", "1.1", "1.4", "1.3")]
    assert "same failure" in culprit(repro, "2021-01-04", "widget==1.4", status=3).json["inconclusive"]
    assert "Write a date" in culprit(repro, "01/02/2021", "widget==1.4", status=2).stderr


def test_a_removed_package(repro, index):
    index.add_history("widget", "p")
    index.add_history("other", "pp")
    assert blamed(culprit(repro, "widget==1.0 other==1.0", "other==1.1")) == [("widget", "1.0", None, None)]


@pytest.mark.parametrize("line", ["widget==2.0.dev0", "widget@git+https://example.org/widget@abc", "widget>=1"])
def test_a_line_that_was_left_out_could_be_the_culprit(repro, index, line):
    index.add_history("widget", "pb")
    index.add("app", "1.0", "import widget", requires=["widget"])
    index.add("app", "2.0", "import widget", requires=["widget"], date="2022-01-01")
    index.add_history("other", "pp")
    for bad in ("app==2.0", "other==1.1"):
        done = culprit(repro, "app==1.0 other==1.0 widget==1.0", f"{bad} {line}", status=3)
        assert done.json["culprits"] == []
        assert f"could be the culprit: {line}" in done.json["inconclusive"]


def test_a_line_that_the_script_does_without_is_only_named(repro, index):
    index.add_history("widget", "pb")
    index.add_history("other", "p")
    done = culprit(repro, "widget==1.0 other==1.0", "widget==1.1 other==2.0.dev0")
    assert blamed(done) == [("widget", "1.0", "1.1", "1.1")]
    assert "Left out of --bad: other==2.0.dev0" in done.stderr


def test_nothing_is_blamed_unless_one_passes_and_the_other_fails(repro, index):
    index.add_history("widget", "ppe")
    assert "passes in the failing" in culprit(repro, "widget==1.0", "widget==1.1", status=3).json["inconclusive"]
    assert "same failure" in culprit(repro, "widget==1.2", "widget==1.2", status=3).json["inconclusive"]


def test_a_failure_that_comes_and_goes_everywhere_blames_nothing(repro, index, tmp_path):
    index.add_history("widget", "pp")
    script = f"""
        with open({str(tmp_path / "count")!r}, "a") as count:
            count.write("x")
            assert count.tell() % 2 == 0
    """
    assert culprit(repro, "widget==1.0", "widget==1.1", script=script, status=3).json["culprits"] == []


def test_a_flaky_bug_is_not_cleared_by_one_lucky_pass(repro, index, tmp_path):
    index.add_history("widget", "pp")
    index.add_history("other", "pp")
    script = f"""
        import widget
        with open({str(tmp_path / "count")!r} + widget.__version__, "a") as count:
            count.write("x")
            assert widget.__version__ == "1.0" or count.tell() % 4 == 3
    """
    done = culprit(repro, "widget==1.0 other==1.0", "widget==1.1 other==1.1", script=script)
    assert (blamed(done), done.json["confidence"]) == ([("widget", "1.0", "1.1", "1.1")], 0.99)


def strict(*needed):
    """Code that refuses to be imported beside other versions than those, as transformers does."""
    return "".join(f"import {name}\nassert {name}.__version__ in {versions!r}\n" for name, versions in needed)


def test_no_mix_lacks_what_its_packages_require_and_the_traceback_is_followed(repro, index):
    index.add("widget", "1.0", "import old_part\ndef work(): pass", requires=["old-part"])
    index.add("widget", "1.1", "import old_part\ndef work(): 1 / 0", requires=["old-part"], date="2021-01-01")
    index.add("widget", "2.0", "import new_part\ndef work(): 1 / 0", requires=["new-part"], date="2022-01-01")
    for name in ("old-part", "new-part"):
        index.add(name, "1.0")
    for name in "abcdefgh":
        index.add_history(name, "pp")
    good, bad = (" ".join(f"{name}=={version}" for name in "abcdefgh") for version in ("1.0", "1.1"))
    done = culprit(repro, f"widget==1.0 {good}", f"widget==2.0 {bad}")
    assert (blamed(done), done.json["tied"]) == ([("widget", "1.0", "2.0", "1.1")], [])
    assert ([each["package"] for each in done.json["undone_with"]], done.json["reverting_fixes"]) == (
        ["old-part"],
        True,
    )
    assert "11 changes between them. Tried first, from the error: widget." in done.stderr
    assert done.stderr.count("fails another way") == 1  # Only to see whether widget 2.0 really needs its new part.
    assert done.json["probes"] <= 16


@pytest.mark.parametrize(
    ("bent_gear", "answer", "moved_with", "tied"),
    [("2.0", ("widget", "1.0", "2.0", "2.0"), ["gear"], "gear"), ("2.1", ("gear", "1.0", "2.1", "2.1"), [], "widget")],
)
def test_of_two_that_move_together_the_one_with_a_breaking_release_is_named(
    repro, index, bent_gear, answer, moved_with, tied
):
    for version in ("1.0", "2.0", "2.1"):
        index.add("gear", version, f"def work(): 1 / {int(version < bent_gear)}")
    for version, gears, wanted in (("1.0", ["1.0"], "gear<2"), ("2.0", ["2.0", "2.1"], "gear>=2")):
        index.add("widget", version, strict(("gear", gears)) + "work = gear.work", requires=[wanted])
    done = culprit(repro, "widget==1.0 gear==1.0", "widget==2.0 gear==2.1")
    assert (blamed(done), done.json["culprits"][0]["moved_with"]) == ([answer], moved_with)
    assert [each["package"] for each in done.json["tied"]] == [tied]
    assert done.json["pin"] == ("widget<=1.0" if moved_with else "gear==2.0")
    assert "2 changes between them, in 1 step" in done.stderr
