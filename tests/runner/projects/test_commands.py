"""A project's own command as a target, with real uv against the loopback index."""

import sys
import sysconfig
from pathlib import Path

import pytest

from repro.registry.case import BareScript
from repro.registry.catalog import Catalog
from repro.runner.projects import asked_for
from tests.projects import LAUNCHER, SPLIT_TESTS, contents_of, serve_pytest, serve_two_breaks, venv_with, write_project
from tests.repositories import Checkout, Repo

FILES = {
    "src/acme/__init__.py": "",
    "src/acme/train.py": """
        import sys, widget

        def main():
            assert "pytest" in sys.modules or sys.argv[1:] == ["--config", "a b"], sys.argv
            widget.work()

        if __name__ == "__main__":
            main()
        """,
    "tests/test_train.py": "from acme import train\n\ndef test_main():\n    train.main()\n\ndef test_b():\n    pass\n",
    "repro.sh": 'python -m acme.train "$@"\n',
}
BENT = "ValueError: the widget is bent"
WORK = {"work.py": "import widget\nwidget.work()\n"}


@pytest.fixture
def project(repro, index):
    serve_pytest(index)
    index.add_history("widget", "pb")
    index.add("launcher", "1.0", LAUNCHER, files={"{info}/entry_points.txt": "[console_scripts]\nlaunch=launcher:main"})
    write_project(repro, FILES, ("widget", "launcher"), 'scripts = { acme-train = "acme.train:main" }', built=True)


def test_each_kind_of_command_meets_the_release_under_test_and_leaves_the_project_alone(repro, project):
    before = contents_of(repro.folder)
    starts = ("python -m acme.train", "uv run acme-train", "bash repro.sh")
    for command in ("pytest -k main", *(f"{start} --config 'a b'" for start in starts)):
        assert repro("run", "--command", command, "--json", status=1).result["detail"] == BENT, command
    assert repro("run", "tests/test_train.py", "--with", "widget==1.0", "--json").result["outcome"] == "pass"
    assert contents_of(repro.folder) == before


def test_a_search_reuses_its_runs_until_a_file_is_edited(repro, index):
    index.add_history("widget", "b")
    write_project(repro, WORK)
    search = ("bisect", "--command", "python work.py | cat", "--pkg", "widget")
    assert "set -eo pipefail" in repro(*search, status=3).stdout
    repro.script("", "__pycache__/work.pyc")
    assert repro(*search, "--json", status=3).result["probes"] == 0
    repro.script("", "work.py")
    assert repro(*search, "--json", status=3).result["probes"] == 1


def test_each_failing_test_has_its_own_answer_from_shared_runs(repro, index):
    serve_two_breaks(index)
    write_project(repro, SPLIT_TESTS)
    done = repro("bisect", "tests", "--pkg", "widget", "--json")
    answers = {found["test"]: found["transitions"][0]["at"] for found in done.json["results"]}
    assert answers == {"tests/test_a.py::test_early": "1.1", "tests/test_b.py": "1.2"}
    runs = [release["runs"] for release in done.json["results"][1]["releases"]]
    assert sum(found["probes"] for found in done.json["results"]) == sum(runs)

    matched = repro("bisect", "tests", "--pkg", "widget", "--match", "cannot import", "--json")
    assert (matched.transitions, matched.result["probes"]) == ([("broke", "1.2")], 0)

    # The other test fails on both releases, so it has nothing to explain.
    explained = repro("explain", "tests", "--pkg", "widget", "--from", "1.1", "--to", "1.2", "--trials", 0, "--json")
    assert "This is about tests/test_b.py." in explained.json["notes"]

    before = repro.script("widget==1.1\nacme @ file:///gone\n", "../before.txt")
    checked = repro("check", "--env", before, "--to", "widget==1.2", "--command", "pytest", "--json", status=1)
    assert checked.json["newly_hit"] == ["tests/test_b.py"]
    assert "Verified without" not in checked.stdout


def test_culprit_and_explain_see_through_a_launcher(repro, project):
    asked = ("--command", "launch src/acme/train.py --config 'a b'", "--json")
    for name, version in {"good": "1.0", "bad": "1.1"}.items():
        repro.script(f"widget=={version}\nlauncher==1.0\n", f"../{name}.txt")
    found = repro("culprit", "--good", "../good.txt", "--bad", "../bad.txt", *asked).json
    assert ([change["package"] for change in found["culprits"]], found["learned"]["raises"]) == (
        ["widget"],
        "ValueError",
    )
    explained = repro("explain", "--pkg", "widget", "--from", "1.0", "--to", "1.1", *asked).json
    assert [entry["function"] for entry in explained["candidates"] if entry["confirmed"]] == ["work"]


def test_each_failing_test_has_its_own_search_of_commits(repro, index, tmp_path):
    serve_pytest(index)
    clone = Repo(tmp_path / "clone")
    for name, code in {"a": "one = two = 1", "b": "# neither"}.items():
        clone.commit(name, "p", *list(clone.letters)[-1:], code=code)
    clone.written()
    write_project(repro, {"test_w.py": "import widget\ndef test_1(): widget.one\ndef test_2(): widget.two\n"})
    done = repro("bisect", "test_w.py", "--pkg", "widget", "--repo", clone.path, "--from", "a", "--to", "b", "--json")
    answers = {found["test"]: clone.name_of(found["transitions"][0]["at"]) for found in done.json["results"]}
    assert answers == {"test_w.py::test_1": "b", "test_w.py::test_2": "b"}


def test_a_release_of_the_project_itself_takes_the_place_of_its_code(repro, index):
    index.add_history("acme", "pb")
    write_project(repro, {"src/acme/__init__.py": "def work(): 1 / 0", "w.py": "import acme; acme.work()"}, built=True)
    assert (
        repro("run", "--command", "python w.py", "--pkg", "acme", "--at", "1.1", "--json", status=1).result["detail"]
        == BENT
    )
    assert repro("run", "--command", "python w.py", "--with", "acme==1.0", "--json").result["outcome"] == "pass"


@pytest.mark.parametrize(("chosen", "alone"), [("widget==1.0", False), ("Acme", True), ("acme<2", True), (".", True)])
def test_a_test_file_runs_alone_only_to_try_another_copy_of_its_project(repro, chosen, alone):
    write_project(repro, {"test_w.py": "def test_a(): pass"})
    assert isinstance(asked_for("test_w.py", Catalog({}, {}), [chosen]), BareScript) is alone


def test_a_mistaken_command_stops_a_search_at_its_first_probe(repro, index):
    serve_pytest(index)
    index.add_history("widget", "ppp")
    write_project(repro, {"test_w.py": "def test_a(): pass", "skipped.py": "import pytest\npytest.importorskip('no')"})
    for command, said in {
        "pytst": "no program named pytst",
        "pip install widget && python w.py": "has no pip",
        "false": "runs nothing from the environment under test",
        "pytest -k nothing": "pytest finds no test",
        "pytest test_x.py": "file or directory not found: test_x.py",
    }.items():
        result = repro("bisect", "--command", command, "--pkg", "widget", "--json", status=3).result
        assert (said in result["inconclusive"], result["probes"]) == (True, 1), result["inconclusive"]
    assert "was skipped" in repro("run", "--command", "pytest skipped.py", "--json", status=3).result["detail"]


def test_the_working_tree_is_run_from_the_folder_where_the_user_is(repro, monkeypatch):
    checkout = Checkout(repro.folder)
    checkout.commit({".gitignore": "*.txt", "tools/a.py": "raise SystemExit(1)", "gone.py": "", "skip/me.py": ""})
    check = """
import os
assert sorted(os.listdir("..")) == [".gitignore", ".venv", "new.py", "tools"], os.listdir("..")
assert open("ignored.txt").read() == "here"
import new
"""
    checkout.write({"tools/a.py": check, "gone.py": None, "new.py": "", "tools/ignored.txt": "here"})
    monkeypatch.chdir("tools")
    assert repro("run", "--command", "python a.py", "--omit", "skip/", "--json").result["outcome"] == "pass"


def test_large_data_is_linked_and_a_probe_that_writes_to_it_spoils_nothing(repro):
    code = """
        import os
        assert os.path.islink("data/big.bin") and os.path.getsize("data/big.bin") == 5_000_000
        open("data/big.bin", "w").write("spoilt")
        open("data/small.txt", "w").write("spoilt")
        """
    write_project(repro, {"w.py": code, "data/small.txt": "small"}, dependencies=())
    (repro.folder / "data/big.bin").write_bytes(bytes(5_000_000))
    before = contents_of(repro.folder)
    for _ in range(2):
        assert repro("run", "--command", "python w.py", "--json").result["outcome"] == "pass"
    assert contents_of(repro.folder) == before


def test_a_project_without_metadata_gets_the_packages_of_its_venv_which_is_never_written_to(repro, index):
    index.add_history("widget", "pb")
    repro.script(WORK["work.py"], "src/acme/work.py")
    venv_with(repro.folder / ".venv", "widget==1.0")
    before = contents_of(repro.folder)
    run = ("run", "--command", "source .venv/bin/activate && touch .venv/new && python -m acme.work", "--json")
    assert repro(*run).result["packages"] == {"widget": "1.0"}
    assert repro(*run, "--env", ".venv").result["packages"] == {"widget": "1.0"}
    assert contents_of(repro.folder) == before


def test_the_commands_of_an_interpreter_that_is_no_venv_see_the_project(repro, monkeypatch, tmp_path):
    """As with conda, or `pip install --user`."""
    monkeypatch.setitem(sysconfig.get_config_vars(), "userbase", str(tmp_path / "user"))
    python = Path(sys.executable).resolve()
    tool = repro.folder / repro.script(f"#!{python}\nimport acme\n", "../user/bin/tool")
    tool.chmod(0o755)
    write_project(repro, {"src/acme/__init__.py": ""}, dependencies=())
    assert repro("run", "--command", "tool", "--env", python, "--json").result["outcome"] == "pass"


def test_extras_and_groups_are_installed_unless_others_are_named(repro, index):
    for name in ("widget", "gadget", "gizmo"):
        index.add(name, "1.0")
    more = 'optional-dependencies = { fast = ["gadget"] }\n[dependency-groups]\ndev = ["gizmo"]'
    write_project(repro, {"src/acme/__init__.py": ""}, more=more, built=True)
    run = ("run", "--command", "python -c 'import acme'", "--json")
    assert set(repro(*run).result["packages"]) == {"widget", "gadget", "gizmo"}
    assert set(repro(*run, "--extra", "fast").result["packages"]) == {"widget", "gadget"}
    assert "Did you mean fast" in repro(*run, "--extra", "fats", status=2).stderr


def test_a_requirements_file_may_name_a_folder(repro, index, tmp_path):
    Repo(tmp_path / "clone").graph("a=b").git("checkout", "--force", "main")
    repro.script("-e .\n-e ../clone\n-r absent.txt\n", "requirements.txt")
    done = repro("run", "--command", f"python {repro.script()}", "--json", status=1)
    assert done.result["detail"] == BENT
    assert "requirements.txt:3 (-r absent.txt)" in done.stderr


def test_a_build_outside_git_sees_every_folder_and_a_project_knows_its_version(repro):
    check = "python -c \"import acme, importlib.metadata as m; assert m.version('acme') == '0.1'\""
    write_project(repro, {"src/acme/__init__.py": ""}, dependencies=())
    assert repro("run", "--command", check, "--json").result["outcome"] == "pass"
    write_project(repro, {"notes/about.txt": ""}, dependencies=(), built=True)
    with (repro.folder / "backend.py").open("a") as backend:
        backend.write("open('notes/about.txt')")
    assert "does not build" not in repro("run", "--command", check).stderr
