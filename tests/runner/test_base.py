import pytest

from tests.bases import VENDORS_TORCH, install, make_base, stamps
from tests.torches import add_torch

SCRIPT = "import numpy, torch, widget\nprint('beside', torch.__version__, numpy.__version__)\nwidget.work()\n"


@pytest.fixture
def base(repro, index):
    add_torch(index)
    return make_base(repro.folder / "base")


def case(repro, more=""):
    return repro.case(more, SCRIPT, dependencies=["widget", "torch", "numpy<1.2"])


def test_its_packages_are_held_over_the_cases_and_nothing_in_it_changes(repro, index, base):
    index.add_history("widget", "pb", requires=["torch>=2"])
    install(base, "widget", "9.0", "def work(): pass")
    before = stamps(repro.folder / "base")
    name = case(repro, 'hold = { torch = "2.5.1" }\nreported = { widget = "1.1" }')
    done = repro("run", name, "--base", "base/bin/python")
    assert "bug reproduced" in done.stdout and "widget 1.1" in done.stdout
    assert f"Its torch {VENDORS_TORCH} stands in for torch==2.5.1." in done.stdout and "for numpy<1.2." in done.stdout
    found = repro("bisect", name, "--pkg", "widget", "--base", "base", "--json")
    assert found.transitions == [("broke", "1.1")]
    held = {"numpy": "1.5", "torch": VENDORS_TORCH}
    assert (found.result["base"]["held"], found.result["base"]["replaced"]) == (held, ["widget"])
    assert {name.partition("-")[0] for name in index.downloads()} == {"widget"}
    assert stamps(repro.folder / "base") == before


def test_results_are_kept_apart_by_base(repro, index, base):
    index.add_history("widget", "bbbb")
    measure = ("matrix", case(repro), "--base", "base", "--json")
    cells = repro(*measure).json["results"]
    assert [cell["outcome"] for cell in cells] == ["bug"] * 4 and any(cell["forked"] for cell in cells)
    assert repro(*measure).json["probes"] == 0
    assert repro("matrix", "bent.py", "--to", "1.0", "--json").json["probes"] == 1
    with (base / "torch/__init__.py").open("a") as source:
        source.write("# patched")
    assert repro(*measure, "--to", "1.0").json["probes"] == 1
    assert "plain question" in repro(*measure, "--publish", status=2).stderr


def test_only_what_conflicts_is_replaced_and_never_torch(repro, index, base):
    install(base, "tokens", "2.0")
    install(base, "hub", "2.0")
    install(base, "trainer", "2.0", requires=["widget>=9"])
    install(base, "widget", "9.0")
    for name in ("tokens", "hub", "trainer"):
        index.add(name, "1.0")
    index.add("widget", "1.0", "def work(): pass", requires=["tokens<2", "hub"])
    index.add("widget", "1.1", "def work(): pass", requires=["torch>=3"])
    run = ("run", case(repro), "--base", "base", "--json")
    fitted = repro(*run, "--with", "widget==1.0", "--with", "trainer").result
    assert [fitted["packages"][name] for name in ("tokens", "hub", "trainer")] == ["1.0", "2.0", "1.0"]
    assert fitted["base"]["replaced"] == ["tokens", "trainer", "widget"]
    assert "torch>=3" in repro(*run, "--with", "widget==1.1", status=3).result["detail"]
    chosen = repro(*run, "--with", "widget==1.0", "--with", "numpy==1.0").result
    assert f"beside {VENDORS_TORCH} 1.0" in chosen["evidence"]["output"]


def test_an_editable_copy_in_the_base_lends_nothing_to_the_release(repro, index, base):
    index.add_history("widget", "p")
    checkout = repro.folder / "checkout/widget"
    repro.script("", "checkout/widget/new.py")
    finder = f"""import sys
from importlib.machinery import PathFinder
class Finder:
    find_spec = lambda name, *_: PathFinder.find_spec(name, [{str(checkout)!r}]) if name == "widget.new" else None
sys.meta_path.append(Finder)
"""
    install(base, "widget", "9.0", files={"finder.py": finder, "__editable__.widget.pth": "import finder"})
    run = ("run", repro.script("import widget.new"), "--base", "base")
    repro(*run)
    assert "No module named 'widget.new'" in repro(*run, "--with", "widget==1.0", status=1).stdout


def test_a_workaround_that_the_base_overrules_is_not_judged_by_it(repro, index, base):
    index.add_history("widget", "b")
    workaround = 'workarounds = { old = { description = "Use an old numpy.", hold = { numpy = "1.0" } } }'
    assert "for numpy==1.0." in repro("run", case(repro, workaround), "--variant", "old", "--base", "base").stdout
    assert [cell["variant"] for cell in repro("matrix", "bent.py", "--base", "base", "--json").json["results"]] == [
        None
    ]


def test_a_command_finds_the_bases_programs_and_its_paths_are_not_stored(repro, base):
    repro.script("[project]\nname = 'mine'\nversion = '1'\ndependencies = ['torch']\n", "project/pyproject.toml")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(repro.folder / "project")
        done = repro("run", "--command", "torchrun", "--base", "../base", "--json", status=1)
    assert done.result["detail"] == "RuntimeError: inside <site-packages>/numpy/__init__.py"


def test_a_module_that_uses_pythonpath_is_a_base(repro, monkeypatch):
    install(repro.folder / "module", "torch", "2.1")
    make_base(repro.folder / "base")
    monkeypatch.setenv("PYTHONPATH", str(repro.folder / "module"))
    done = repro("run", repro.script("import torch\nprint(torch.__version__)"), "--base", "base", "--json")
    assert done.result["evidence"]["output"] == "2.1\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--base", "nowhere"], "no such Python"),
        (["run", "--base", "/bin/true"], "does not run as a Python"),
        (["run", "--base", "base", "--python", "3.8"], "3.8 cannot be used"),
        (["run", "--base", "base", "--with", "torch==2.5.1"], "keeps its own torch"),
        (["bisect", "--base", "base", "--pkg", "torch"], "keeps its own torch"),
        (["run", "--base", "base", "--env", "base"], "only one of them"),
    ],
)
def test_what_cannot_go_with_a_base_is_refused(repro, index, base, words, message):
    index.add_history("widget", "p")
    assert message in repro(*words, case(repro), status=2).stderr


def test_torch_is_never_downloaded_for_a_base_that_lacks_it(repro, index, base):
    index.add_history("widget", "p")
    (info,) = base.glob("torch-*.dist-info")
    info.rename(base / "gone")
    assert "has no torch" in repro("run", case(repro), "--base", "base", status=2).stderr
