"""Notebooks, sessions and reports as targets, with real uv against the loopback index."""

import pytest

from repro.registry.case import load_case
from tests.documents import fenced, notebook
from tests.projects import write_project
from tests.runner.probe.test_containment import stored_attempts

CODE = fenced("import widget\nwidget.work()")
REPORT = f"It is bent.\n\n- widget version: 1.1\n\n{CODE}"
NOTEBOOK = notebook("%pip install -q widget==1.1\n%matplotlib inline", "import widget\nwidget.work()")


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.md", REPORT, "line 7"),
        ("a.ipynb", NOTEBOOK, "cell 2, line 2"),
        ("a.py", ">>> import widget\n>>> widget.__version__\n'1.1'\n>>> widget.work()\n1\n", "line 4"),
    ],
)
def test_a_document_is_shown_and_runs_with_its_versions_unless_others_are_given(repro, index, name, text, place):
    index.add_history("widget", "pbp")
    done = repro("run", repro.script(text, name), status=1)
    assert f"It fails at {place}: widget.work()" in done.stdout
    assert done.stderr.index("  widget.work()\n") < done.stderr.index("is bent")
    repro("run", name, "--with", "widget==1.0")
    repro("run", name, "--env", repro.script("widget==1.2", "pins.txt"))


def test_a_stated_version_gives_way_to_a_search_and_to_with(repro, index):
    index.add("part", "1.0", date="2020-01-01")
    index.add("part", "2.0", date="2021-01-02")
    index.add("widget", "1.0", "def work(): pass", date="2021-01-01", requires=["part<2"])
    index.add("widget", "1.1", "def work(): raise ValueError('bent')", date="2021-01-03", requires=["part"])
    report = repro.script(f"widget==1.1\npart==2.0\n{CODE}", "a.md")
    assert repro("bisect", report, "--pkg", "widget", "--json").transitions == [("broke", "1.1")]
    assert repro("bisect", report, "--pkg", "widget", "--json").result["probes"] == 0
    assert repro("run", report, "--with", "widget==1.0", "--json").result["packages"]["part"] == "1.0"
    held = repro("run", report, "--pkg", "widget", "--at", "1.0", "--with", "part==2.0", "--json", status=3)
    assert held.result["outcome"] == "unavailable"


def test_a_stated_python_gives_way_where_a_release_needs_another(repro, index):
    index.add_history("widget", "pb", python=">=3.8")
    assert repro("bisect", repro.script(REPORT, "a.md"), "--pkg", "widget", "--json").transitions == [("broke", "1.1")]
    old = repro.script(f"Python version: 3.7.1\n{REPORT}", "a.md")
    done = repro("bisect", old, "--pkg", "widget", "--json")
    assert done.transitions == [("broke", "1.1")] and "where that conflicts: Python" in done.stderr


def test_culprit_and_explain_take_a_document(repro, index):
    index.add_history("widget", "pb")
    name, good = repro.script(NOTEBOOK, "a.ipynb"), repro.script("widget==1.0", "good.txt")
    assert "widget 1.0 → 1.1" in repro("culprit", name, "--good", good).stdout
    explained = repro("explain", name, "--pkg", "widget", "--from", "1.0", "--to", "1.1").stdout
    assert "confirmed" in explained.lower() and "+    raise ValueError" in explained, explained


@pytest.mark.parametrize(("name", "text"), [("a.md", REPORT), ("a.ipynb", NOTEBOOK)])
def test_new_writes_a_case_that_stands_alone(repro, index, name, text):
    index.add_history("widget", "pbp")
    repro("new", repro.script(text, name), "--pkg", "widget")
    case = load_case(repro.folder / "cases/a.py")
    assert (case.table.reported, case.table.symptoms[0].raises) == ({"widget": "1.1"}, "ValueError")
    assert repro("run", "cases/a.py", "--json").result["outcome"] == "bug"


@pytest.mark.parametrize(
    ("code", "words"), [("import absent", "imports absent"), ("import widget\nwidget.work(rows)", "uses rows")]
)
def test_new_takes_no_gap_in_a_report_for_the_bug(repro, index, code, words):
    index.add_history("widget", "pb")
    assert words in repro("new", repro.script(fenced(code), "a.md"), "--pkg", "widget", status=3).stderr
    assert len(stored_attempts()) == 1 and not (repro.folder / "cases").exists()


def test_a_notebook_finds_its_projects_data_and_package(repro, index):
    index.add_history("widget", "pb")
    cells = notebook("open('../data/rows.csv').read()\nimport beside", "from acme import work\nwork()")
    files = {"src/acme/__init__.py": "from widget import work", "data/rows.csv": "1", "books/beside.py": ""}
    write_project(repro, files | {"books/a.ipynb": cells}, built=True)
    done = repro("bisect", "books/a.ipynb", "--pkg", "widget")
    assert "a broke in widget 1.1" in done.stdout and "repro run books/a.ipynb --pkg widget" in done.stdout
    assert "It fails at cell 2, line 2" in done.stderr


def test_a_notebook_that_installs_all_it_imports_does_without_its_projects_packages(repro, index):
    index.add_history("widget", "pb")
    cells = notebook("%pip install widget==1.0", "import widget\nopen('../rows.csv')")
    write_project(repro, {"rows.csv": "1", "books/a.ipynb": cells}, dependencies=["too-large"])
    assert repro("run", "books/a.ipynb", "--json").result["packages"] == {"widget": "1.0"}
