"""The commands that searches print, run as printed."""

import shlex

from tests.repositories import Repo


def repeated(repro, report):
    commands = [shlex.split(line.partition(": ")[2]) for line in report.splitlines() if "To repeat" in line]
    return [repro("run", "--json", *command[2:], status=None).result for command in commands]


def test_each_side_of_a_boundary_is_repeated_on_another_machine_beside_the_packages_of_its_day(
    repro, index, monkeypatch
):
    index.add_history("gear", "ppp")
    index.add_history("widget", "pb", requires=["gear"])
    index.add("held", "1.0", date="2023-01-01")
    script = repro.script(name="my folder/it's.py")
    report = repro("bisect", script, "--pkg", "widget", "--bad", "1.1", "--with", "held==1.0", "--", "a b").stdout
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "elsewhere"))
    assert [(result["outcome"], result["packages"]) for result in repeated(repro, report)] == [
        ("pass", {"widget": "1.0", "gear": "1.0", "held": "1.0"}),
        ("other-error", {"widget": "1.1", "gear": "1.1", "held": "1.0"}),
    ]


def test_a_culprit_s_boundary_is_repeated_in_its_mix(repro, index):
    index.add_history("gear", "pp")
    index.add_history("widget", "ppbb")
    good, bad = repro.script("widget==1.0\ngear==1.0", "good.txt"), repro.script("widget==1.3\ngear==1.1", "bad.txt")
    report = repro("culprit", repro.script(), "--good", good, "--bad", bad).stdout
    assert [result["packages"] for result in repeated(repro, report)] == [
        {"widget": "1.1", "gear": "1.0"},
        {"widget": "1.2", "gear": "1.0"},
    ]


def test_a_commit_s_boundary_is_repeated(repro, index, tmp_path):
    repo = Repo(tmp_path / "repo").graph("old=p a=p b=b new=b")
    report = repro("bisect", repro.script(), "--pkg", "widget", "--repo", repo.path, "--from", "old", "--to", "new")
    found = [(result["commit"], result["outcome"]) for result in repeated(repro, report.stdout)]
    assert found == [(repo["a"], "pass"), (repo["b"], "other-error")]


def test_half_a_command_and_an_unknown_probe_are_refused(repro, index):
    index.add_history("widget", "p")
    assert "go together" in repro("run", repro.script(), "--pkg", "widget", status=2).stderr
    assert "0 stored probes" in repro("run", "script.py", "--probe", "%", status=2).stderr
    assert "no rung" in repro("run", "script.py", "--pkg", "widget", "--at", "1.0", "--rung", "2.5.1", status=2).stderr


def test_a_passing_script_s_output_is_shown(repro):
    assert "loss 0.25" in repro("run", repro.script("print('loss', 1 / 4)")).stdout


def test_a_password_among_the_arguments_is_not_printed(repro, index):
    index.add_history("widget", "pb")
    report = repro("bisect", repro.script(), "--pkg", "widget", "--bad", "1.1", "--", "--password", "MadeUp9").stdout
    assert ("--at 1.1 -- --password '<secret>'" in report, "MadeUp9" in report) == (True, False)
