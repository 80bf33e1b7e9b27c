"""What a search takes for the bug, and what it refuses to."""

import os
import shlex
import signal

import pytest

from repro.registry.model import Ending, Evidence, Symptom
from repro.registry.verdict import Outcome, outside_kill
from tests.histories import PASSING, history_of, results, write_case
from tests.runner.probe.test_containment import stored_attempts
from tests.workbench import wait_until

POOL = "import concurrent.futures as f, widget\nwith f.ProcessPoolExecutor(1) as p: p.submit(widget.work).result()"
CHILD = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import widget; widget.work()'], check=True)"


def refusal(repro, *arguments):
    done = repro("bisect", *arguments, "--pkg", "widget", status=3)
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("code", [POOL, CHILD], ids=["pool", "child"])
def test_another_error_in_a_worker_is_not_the_bug(repro, index, code):
    index.add_history("widget", "pcbep")
    done = repro("bisect", repro.script(code), "--pkg", "widget", "--bad", "1.2", "--json")
    assert done.transitions == [("broke", "1.2"), ("fixed", "1.4")]


def test_the_same_error_in_a_thread_is_no_fix(repro, index):
    index.add_history("widget", "pb")
    code = "import threading\ndef bend(): raise ValueError('the widget is bent')\n"
    index.add("widget", "1.2", code + "def work(): threading.Thread(target=bend).start()", date="2021-02-01")
    done = repro("bisect", repro.script(), "--pkg", "widget", "--bad", "1.1", "--json")
    assert done.transitions == [("broke", "1.1")]


def test_a_symptom_learned_from_a_printed_stack_matches_its_own_run(repro, index):
    index.add_history("widget", "p")
    index.add("widget", "1.1", "import traceback\ndef work(): traceback.print_stack(); exit(2)", date="2021-01-02")
    done = repro("bisect", repro.script(), "--pkg", "widget", "--bad", "1.1", "--json")
    assert done.transitions == [("broke", "1.1")]


@pytest.mark.parametrize(
    ("code", "more", "remedy"),
    [
        (">>> import widget\n1\n>>> widget.work(]\n", ("--match", "Error"), "It fails at line 3"),
        ("import helper\n", ("--bad", "1.1"), "Correct it"),
    ],
)
def test_a_script_that_does_not_compile_is_refused_after_one_probe(repro, index, code, more, remedy):
    index.add_history("widget", "pbp")
    repro.script("def (:", "helper.py")
    said = refusal(repro, repro.script(code), *more)
    assert "not valid Python" in said and remedy in said
    assert len(stored_attempts()) == 1


def test_a_syntax_error_in_a_release_is_a_bug(repro, index):
    index.add_history("widget", "p")
    index.add("widget", "1.1", "def work(:", date="2021-01-02")
    assert repro("bisect", repro.script(), "--pkg", "widget", "--json").transitions == [("broke", "1.1")]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("report.md", "# It fails\nwidget\n", "no Python code"),
        ("pins.txt", "widget==1.0\n", "not a Python script"),
        ("job", "cd src\nmake all\n", "--command 'bash job'"),
        ("run.sh", "ls\n", "shell script"),
        ("run", "#!/usr/bin/env bash\nls\n", "shell script"),
    ],
)
def test_a_file_of_another_language_is_refused(repro, index, name, text, words):
    index.add_history("widget", "pb")
    repro.script(text, name)
    good, bad = repro.script("widget==1.0", "good.txt"), repro.script("widget==1.1", "bad.txt")
    assert words in repro("new", name, "--pkg", "widget", status=2).stderr
    assert words in repro("culprit", name, "--good", good, "--bad", bad, status=2).stderr
    assert not (repro.folder / "cases").exists()


@pytest.mark.parametrize(
    ("code", "more", "wanted"),
    [
        ("raise FileNotFoundError('data/rows.csv')", (), "data"),
        ("raise ValueError('Cannot open ./data/rows.csv: no such file')", (), "data"),
        (CHILD.replace("widget.work()", 'open("data/rows.csv")'), (), "data"),
        ("open('my rows.csv')", (), "'my rows.csv'"),
        ("open('data/rows.csv')", ("--include", "data/other.csv"), "data/rows.csv"),
        ("open('data/rows.csv')", ("--match", "is bent"), "data"),
        ("open('data/rows.csv')", ("--match", "Error"), "data"),
        ("name = 'plugin'\n__import__(name)", (), "plugin.py"),
        ("import sys\nsys.path.append('lib')\nimport shapes", (), "lib/shapes.py"),
    ],
)
def test_a_missing_input_file_suggests_include(repro, index, code, more, wanted):
    index.add_history("widget", "pb")
    for name in ("data/rows.csv", "data/other.csv", "my rows.csv", "plugin.py", "lib/shapes.py"):
        repro.script("1", name)
    assert f"Add --include {wanted}." in refusal(repro, repro.script(code), *more)
    assert len(stored_attempts()) == 1


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import sys\nsys.path.append('..')\nimport shapes", "--command 'python app/tools/main.py'"),
        ("open('data/rows.csv')", "reads data/rows.csv, and there is no such file here"),
    ],
)
def test_a_file_that_include_cannot_give_stops_a_search_at_the_first_probe(repro, index, code, words):
    index.add_history("widget", "pb")
    repro.script("", "app/shapes.py")
    script, good = repro.script(code, "app/tools/main.py"), repro.script("widget==1.0", "good.txt")
    assert words in refusal(repro, script)
    done = repro("culprit", script, "--good", good, "--bad", repro.script("widget==1.1", "bad.txt"), status=3)
    assert words in " ".join(done.stdout.split()) and len(stored_attempts()) == 1


def test_a_file_that_a_release_should_have_written_is_a_bug(repro, index):
    index.add("widget", "1.0", "def save(name): open(name, 'w').close()")
    index.add("widget", "1.1", "def save(name): pass", date="2021-01-02")
    script = repro.script("import widget\nwidget.save('out.bin')\nopen('out.bin')")
    assert repro("bisect", script, "--pkg", "widget", "--json").transitions == [("broke", "1.1")]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_probe_that_is_killed_from_outside_is_run_again_and_not_stored(repro, how):
    marker = repro.folder / "pid"
    code = f"""
        import os, signal, time
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        if not os.path.exists({str(marker)!r}):
            with open({str(marker)!r}, "w") as file:
                file.write(str(os.getpid()))
            time.sleep(60)
    """
    with repro.start("run", repro.script(code)) as process:
        wait_until(lambda: marker.exists() and marker.read_text())
        os.kill(int(marker.read_text()), how)
        said = process.communicate()[1]
    assert (process.returncode, f"stopped by {how.name}" in said) == (0, True)
    assert [attempt.evidence.exit_code for attempt in stored_attempts()] == [0]


def test_a_kill_that_keeps_coming_is_a_fault_unless_it_is_named_as_the_bug(repro, index, monkeypatch):
    monkeypatch.setattr("repro.runner.host.process._RETRY_PAUSES", ())
    index.add_history("widget", "p")
    index.add("widget", "1.1", "import os\ndef work(): os.kill(os.getpid(), 15)", date="2021-01-02")
    command = ("bisect", repro.script(), "--pkg", "widget", "--bad", "1.1")
    assert "--match SIGTERM" in repro(*command, status=4).stderr
    assert stored_attempts() == []
    assert repro(*command, "--match", "SIGTERM", "--json").transitions == [("broke", "1.1")]


def test_a_kill_that_is_stored_already_makes_nothing_flaky(tmp_path):
    case, killed = write_case(tmp_path), Evidence(ending=Ending.SIGNALLED, signal="SIGTERM")
    reading = history_of(case, results(case, "k", letters={"k": [killed, PASSING]})).measured["1.0"]
    assert (reading.outcome, reading.flaky) == (Outcome.PASS, False)
    assert outside_kill(killed, [Symptom(signal="TERM")]) is None
    assert outside_kill(Evidence(ending=Ending.SIGNALLED, signal="SIGSEGV")) is None


def suggested_match(text):
    (pattern,) = shlex.split(text.partition("add: --match ")[2].partition("\n")[0])
    return pattern


def test_the_same_error_in_other_words_comes_with_a_match_that_goes_on(repro, index):
    index.add_history("widget", "pb")
    index.add("widget", "1.2", 'def work(): raise ValueError("it\'s $warped")', date="2021-02-01")
    index.add("widget", "1.3", "def work(): pass", date="2021-02-02")
    search = ("bisect", repro.case(), "--pkg", "widget")
    pattern = suggested_match(repro(*search, "--bad", "1.1").stderr)
    assert suggested_match(repro("run", "bent.py", "--with", "widget==1.2", status=3).stdout) == pattern
    assert shlex.quote(pattern) in refusal(repro, "bent.py", "--bad", "1.2")
    done = repro(*search, "--bad", "1.2", "--match", pattern, "--json")
    assert done.transitions == [("broke", "1.1"), ("fixed", "1.3")]
