"""`repro upgrade`, with real uv and pytest against the loopback index."""

import json
import shlex
import signal
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.projects import serve_pytest, write_project
from tests.workbench import wait_until


def upgraded(repro, *words, status=0):
    answer = repro("upgrade", "--json", *words, status=status).json
    versions = {name: version for name, version in answer["packages"].items() if name != "pytest"}
    return versions, {held["package"]: (held["at"], held["tests"]) for held in answer["held"]}, answer


def test_each_failure_holds_its_own_package_and_the_rest_move(repro, project):
    project(widget="ppbb", gadget="pbp", gizmo="pe")
    before = {path: path.read_bytes() for path in repro.folder.rglob("*") if path.is_file()}
    versions, held, answer = upgraded(repro)
    assert versions == {"widget": "1.1", "gadget": "1.2", "gizmo": "1.0"}
    assert held == {
        "widget": ("1.2", ["tests/test_all.py::test_widget"]),
        "gizmo": ("1.1", ["tests/test_all.py::test_gizmo"]),
    }
    assert (answer["passed_runs"], answer["tests_passed"]) == (3, 3)
    assert before == {path: path.read_bytes() for path in repro.folder.rglob("*") if path.is_file()}

    again = repro("upgrade").stdout
    assert again.lstrip().startswith("2 of 4 packages move. Held back:\n")
    assert "widget 1.1    1.2 breaks test_widget: ValueError: the widget is bent (tests/test_all.py:4)" in again
    assert "0 probes run now" in again
    assert "pip install gadget==1.2 widget==1.1 gizmo==1.0" in again
    assert "| gadget | 1.0 | 1.2 |" in repro("upgrade", "--format", "markdown").stdout


@pytest.mark.parametrize("oldest", ["3.11", "3.8"])
def test_it_starts_from_a_uv_lock_and_its_line_locks_the_set(repro, index, oldest):
    serve_pytest(index)
    index.add_history("widget", "pppb")
    index.add("widget", "1.2", "def work(): pass", date="2021-01-03", python=">=3.11")
    index.add_history("gadget", "ppp")
    test = "import widget\n\ndef test_it():\n    widget.work()\n"
    write_project(repro, {"test_it.py": test}, ["widget", "gadget<1.2"], f'requires-python = ">={oldest}"')
    subprocess.run([find_uv_bin(), "lock", "-P", "widget==1.0", "-P", "gadget==1.0", "-p", sys.executable], check=True)
    said = repro("upgrade").stdout
    assert "gadget 1.1    the project allows only <1.2" in said
    line = next(shlex.split(line) for line in said.splitlines() if "uv lock" in line)
    subprocess.run([find_uv_bin(), *line[1:], "-p", sys.executable], check=True)
    assert upgraded(repro)[2]["before"].items() >= {"widget": "1.2", "gadget": "1.1"}.items()


def test_a_package_that_a_held_one_limits_is_not_blamed(repro, index):
    serve_pytest(index)
    index.add("widget", "1.0", "def work(): pass", requires=["gadget<2"])
    index.add("widget", "2.0", requires=["gadget>=2"], date="2021-01-01")
    index.add("gadget", "1.0")
    index.add("gadget", "2.0", date="2021-02-01")
    index.add("bystander", "1.0", requires=["gadget"])
    test = "import widget\n\ndef test_it():\n    widget.work()\n"
    write_project(repro, {"test_it.py": test, "requirements.txt": "bystander==1.0\nwidget==1.0\n"})
    _, held, answer = upgraded(repro)
    assert list(held) == ["widget"]
    assert [(limit["package"], limit["by"]) for limit in answer["limited"]] == [("gadget", ["widget"])]


def test_to_limits_what_moves(repro, project):
    project(widget="pppp", gadget="pp")
    assert upgraded(repro, "--to", "widget==1.2")[0] == {"widget": "1.2", "gadget": "1.0"}
    assert "Did you mean widget" in repro("upgrade", "--to", "wigdet", status=2).stderr


def test_a_release_that_cannot_be_built_holds_only_its_package(repro, project, index):
    project(widget="p", gadget="pp")
    index.add_sdist("widget", "2.0", builds=False, date="2022-01-01")
    versions, held, _ = upgraded(repro)
    assert (versions, held) == ({"widget": "1.0", "gadget": "1.1"}, {"widget": ("2.0", [])})


def test_a_locked_release_that_was_yanked_stops_nothing(repro, project, index):
    project(gadget="pp")
    index.add("widget", "1.0", yanked=True)
    repro.script("gadget==1.0\nwidget==1.0\n", "requirements.txt")
    assert upgraded(repro)[0] == {"widget": "1.0", "gadget": "1.1"}


def test_exclude_newer_is_obeyed(repro, project):
    project(widget="ppp")
    with (repro.folder / "pyproject.toml").open("a") as file:
        file.write('[tool.uv]\nexclude-newer = "2021-01-02"\n')
    assert upgraded(repro)[0] == {"widget": "1.1"}


def test_tests_that_fail_already_or_now_and_then_are_set_aside(repro, project, tmp_path):
    tests = f"""
def test_broken():
    assert False

def test_flaky():
    with open({str(tmp_path / "count")!r}, "a") as file:
        file.write("x")
        assert file.tell() % 3
"""
    project(tests, widget="ppb")
    versions, _, answer = upgraded(repro)
    assert versions == {"widget": "1.1"}
    assert answer["set_aside"] == {
        "failing": ["tests/test_all.py::test_broken"],
        "flaky": ["tests/test_all.py::test_flaky"],
    }


def test_a_rare_flake_holds_nothing_back(repro, project, tmp_path):
    tests = f"""
def test_rare():
    with open({str(tmp_path / "count")!r}, "a") as file:
        file.write("x")
        assert file.tell() != 4
"""
    project(tests, widget="pp")
    versions, held, answer = upgraded(repro)
    assert (versions, held, answer["failed_once"]) == ({"widget": "1.1"}, {}, ["tests/test_all.py::test_rare"])


def test_a_test_that_turns_into_a_skip_has_not_passed(repro, project, index):
    project("import pytest\n\ndef test_part():\n    pytest.importorskip('gadget.part')\n", widget="p")
    index.add("gadget", "1.0", files={"gadget/part.py": ""})
    index.add("gadget", "2.0", date="2021-01-01")
    repro.script("gadget==1.0\nwidget==1.0\n", "requirements.txt")
    assert upgraded(repro)[1] == {"gadget": ("2.0", ["tests/test_all.py::test_part"])}


@pytest.mark.parametrize(
    ("body", "flag"),
    [
        ("assert os.environ.get('ACME_MODE') == 'on'", "--pass-env ACME_MODE"),
        ("raise OSError(\"We couldn't connect to 'https://hub.example' to load this file\")", "--hub"),
    ],
)
def test_a_test_that_fails_because_it_is_contained_is_never_set_aside(repro, project, monkeypatch, body, flag):
    monkeypatch.setenv("ACME_MODE", "on")
    project(f"import os\n\ndef test_contained():\n    {body}\n", widget="pp")
    assert flag in repro("upgrade", status=3).stderr


def test_a_variable_that_only_a_library_reads_is_named_too(repro, project, index, monkeypatch):
    monkeypatch.setenv("ACME_TOKEN", "1")
    project(widget="p")
    index.add(
        "widget", "1.0", "import os\ndef work(): assert all([os.getenv('ACME_' + 'TOKEN'), os.getenv('TERM', 1)])"
    )
    assert "Use --pass-env ACME_TOKEN." in repro("upgrade", status=3).stderr


def test_pins_that_disagree_are_no_start_but_written_constraints_stop_nothing(repro, project):
    project(widget="ppb")
    for _ in range(2):
        assert upgraded(repro, "--write", "constraints.txt")[0] == {"widget": "1.1"}
    repro.script("-r requirements.txt\n", "requirements-dev.txt")
    assert "includes pins widget" in repro("upgrade", "--write", "requirements-dev.txt", status=2).stderr
    repro.script("widget==1.2\n", "requirements-dev.txt")
    assert "widget is stated as 1.0 and as 1.2" in repro("upgrade", status=2).stderr


def test_check_sees_a_test_turn_into_a_skip(repro, project, index):
    project("import pytest\n\ndef test_part():\n    pytest.importorskip('gadget.part')\n", widget="p")
    index.add("gadget", "1.0", files={"gadget/part.py": ""})
    index.add("gadget", "2.0", date="2021-01-01")
    repro.script("widget==1.0\ngadget==1.0\n", "requirements.txt")
    checked = repro("check", "--env", "requirements.txt", "--to", "gadget==2.0", "--command", "pytest", status=1)
    assert "it is now skipped" in checked.stdout


def test_any_command_will_do_if_it_passes_to_begin_with(repro, project):
    project(widget="ppb")
    assert upgraded(repro, "--command", "python -c 'import widget; widget.work()'")[:2] == (
        {"widget": "1.1"},
        {"widget": ("1.2", [])},
    )
    assert "fails before anything moves" in repro("upgrade", "--command", "python -c 1/0", status=3).stderr


def test_a_project_without_versions_is_told_how_to_give_them(repro):
    write_project(repro, {})
    assert "--env" in repro("upgrade", status=2).stderr


def test_write_keeps_the_rest_of_the_file_and_gives_the_reasons(repro, project):
    project(widget="ppb", gadget="pp")
    path = repro.folder / "requirements.txt"
    path.write_bytes(b"# ours\r\nWidget==1.0  # why\r\ngadget==1.0\r\nother==3; sys_platform == 'win32'\r\n")
    for _ in range(2):
        repro("upgrade", "--write", "requirements.txt")
        assert path.read_bytes().decode().split("\r\n") == [
            "# ours",
            "# repro: held back, since 1.2 breaks test_widget: ValueError: the widget is bent (tests/test_all.py:4)",
            "Widget==1.1  # why",
            "gadget==1.1",
            "other==3; sys_platform == 'win32'",
            "",
        ]


@pytest.mark.parametrize(("name", "text"), [("uv.lock", ""), ("pins.txt", "a==1 \\\n  --hash=sha256:00\n")])
def test_a_file_that_cannot_be_written_is_refused_before_any_probe(repro, index, name, text):
    repro.script(text, name)
    assert f"--write {name}" in repro("upgrade", "--write", name, status=2).stderr
    assert index.requests == []


def test_ctrl_c_gives_the_best_set_so_far(repro, project, index, tmp_path):
    project(widget="pp")
    index.add("widget", "1.2", "def work():\n    assert False", date="2021-03-01")
    waiting = tmp_path / "waiting"
    index.add("widget", "1.3", f"import time\nopen({str(waiting)!r}, 'w')\ntime.sleep(200)", date="2021-04-01")
    index.add("widget", "1.4", "def work():\n    assert False", date="2021-05-01")
    process = repro.start("upgrade", "--json", "--write", "pins.txt")
    wait_until(waiting.exists)
    process.send_signal(signal.SIGINT)
    answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["interrupted"], answer["packages"]["widget"]) == (130, True, "1.1")
    assert not (repro.folder / "pins.txt").exists()
