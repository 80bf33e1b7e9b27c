import shutil

import pytest

from tests.bases import VENDORS_TORCH, install, make_base
from tests.torches import add_torch

SCRIPT = "import torch, widget\nwidget.work()\n"
RANGE = ("--from", "1.1", "--to", "1.2")


@pytest.fixture
def elsewhere(repro, index, monkeypatch):
    """Moves to a machine that has the folder `moved`, and on which the index must not be asked."""

    def move():
        shutil.move(repro.folder / "made", repro.folder / "moved")
        monkeypatch.setenv("REPRO_HOME", str(repro.folder / "other-home"))
        index.requests.clear()
        moved.append(True)
        return repro.folder / "moved"

    moved = []
    yield move
    assert not (moved and index.requests)


@pytest.fixture
def case(repro, index):
    add_torch(index)
    index.add_history("widget", "bbpp", requires=["helper[fast]"])
    index.add("helper", "1.0", requires=["speed ; extra == 'fast'", "unwanted ; extra == 'all'"])
    index.add(
        "helper", "2.0", date="2021-01-03", requires=["speed>=9 ; extra == 'fast'"]
    )  # Looked at, and passed over.
    index.add("helper", "3.0", date="2021-01-04")
    index.add_sdist("speed", "1.0")
    return repro.case(code=SCRIPT, dependencies=["widget", "torch"])


def test_a_search_needs_no_network_and_its_results_come_back(repro, case, elsewhere, monkeypatch):
    online = repro("run", case, "--with", "widget==1.2", "--json").result["packages"]
    home = str(repro.folder.parent / "home")
    made = repro("bundle", case, *RANGE, "--out", "made", "--json")
    assert (made.json["wheels"], made.json["left_out"]) == (6, {})
    assert "The bundle needs 6 wheels" in made.stderr
    elsewhere()
    assert repro("run", case, "--with", "widget==1.2", "--bundle", "moved", "--json").result["packages"] == online
    found = repro("bisect", case, "--pkg", "widget", *RANGE, "--bundle", "moved", "--json")
    assert found.transitions == [("appeared", "1.1"), ("fixed", "1.2")]
    repro("export", "-o", "results.jsonl")
    monkeypatch.setenv("REPRO_HOME", home)
    repro("import", "results.jsonl")
    assert "fixed in 1.2" in repro("show", case).stdout


def test_a_missing_file_is_named_and_nothing_is_stored(repro, case, elsewhere):
    repro("bundle", case, *RANGE, "--out", "made")
    bundle = elsewhere()

    def lacking(*requirements):
        words = [word for requirement in requirements for word in ("--with", requirement)]
        return repro("run", case, *words, "--bundle", "moved", status=4).stderr

    assert "lacks widget-1.3-py3-none-any.whl" in lacking("widget==1.3")
    assert "lacks releases/other.json" in lacking("widget==1.1", "other")
    assert "lacks releases/unwanted.json" in lacking("widget==1.1", "helper[all]")
    wheel = bundle / "wheels/helper-1.0-py3-none-any.whl"
    wheel.write_bytes(wheel.read_bytes()[:-9])
    assert "has a damaged wheels/helper-1.0-py3-none-any.whl" in lacking("widget==1.1")
    wheel.unlink()
    assert "lacks wheels/helper-1.0-py3-none-any.whl" in lacking("widget==1.1")
    (bundle / "index/widget/index.html").write_text("")
    assert "has a damaged index/widget/index.html" in lacking("widget==1.1")
    shutil.rmtree(bundle / "index/speed")
    assert "lacks index/speed/index.html" in lacking("widget==1.1")
    assert '"type":"attempt"' not in repro("export").stdout


@pytest.mark.parametrize("given", [["base"], ["theirs.txt", "--python", "3.11"], []])
def test_over_a_base(repro, case, elsewhere, given):
    make_base(repro.folder / "base")
    (repro.folder / "theirs.txt").write_text(f"numpy==1.5\ntorch=={VENDORS_TORCH}\n")
    repro("bundle", case, *RANGE, "--out", "made", *(["--base", *given] if given else []))
    assert bool(list(elsewhere().glob("wheels/torch-*"))) is not bool(given)
    done = repro("run", case, "--pkg", "widget", "--at", "1.1", "--bundle", "moved", "--base", "base", "--json").result
    assert (done["outcome"], done["packages"]["torch"]) == ("bug", VENDORS_TORCH)


def test_an_extra_of_the_bases_package_is_bundled(repro, index, elsewhere):
    install(make_base(repro.folder / "base"), "files", "1.0", requires=["client ; extra == 'http'"])
    index.add("client", "1.0")
    index.add_history("widget", "p", requires=["loader"])
    index.add("loader", "1.0")
    index.add("loader", "2.0", requires=["files[http]"])
    repro("bundle", repro.case(), "--base", "base", "--out", "made")
    elsewhere()
    packages = repro("run", "bent.py", "--base", "base", "--bundle", "moved", "--json", status=None).result["packages"]
    assert (packages["loader"], packages["client"]) == ("2.0", "1.0")


def test_it_takes_the_wheels_of_the_stated_python_and_platform(repro, index, elsewhere):
    for tag in ("cp311-cp311-manylinux_2_17_aarch64", "cp312-cp312-manylinux_2_17_aarch64", "cp312-cp312-win_amd64"):
        index.add("widget", "1.0", tag=tag)
    stated = ("--python", "3.12", "--platform", "linux-aarch64-glibc2.31")
    repro("bundle", repro.case(), *stated, "--out", "made")
    assert (
        "a bundle for linux-aarch64"
        in repro("bundle", "bent.py", "--platform", "win32-amd64", "--out", "made", status=2).stderr
    )
    assert [path.name for path in elsewhere().glob("wheels/*")] == ["widget-1.0-cp312-cp312-manylinux_2_17_aarch64.whl"]


def test_a_bundle_grows_and_says_what_will_not_run(repro, index, elsewhere):
    index.add_history("widget", "bbu")
    index.add_sdist("widget", "1.3", date="2021-01-04", builds=False)
    repro("bundle", repro.case(), "--to", "1.0", "--out", "made")
    index.requests.clear()
    grown = repro("bundle", "bent.py", "--pkg", "widget", "--out", "made", "--json").json
    assert "widget-1.0-py3-none-any.whl" not in index.downloads()
    assert {label[-3:] for label in grown["left_out"]} == {"1.2", "1.3"}
    elsewhere()
    cells = repro("matrix", "bent.py", "--bundle", "moved", "--json").json["results"]
    assert [cell["outcome"] for cell in cells] == ["bug", "bug", "unavailable", "unavailable"]
    assert "widget-1.3.tar.gz" in cells[-1]["detail"] and '"release":"1.3"' not in repro("export").stdout


def test_bundling_again_mends_and_loses_nothing(repro, index, case, elsewhere):
    repro("bundle", case, *RANGE, "--python", "3.11", "--out", "made")
    (repro.folder / "made/index/helper/index.html").write_text("cut")
    index.add("other", "1.0", requires=["speed ; sys_platform == 'never'"])
    repro("bundle", repro.script("import other"), "--with", "other", "--out", "made")
    assert '"python": "3.11"' in (elsewhere() / "bundle.json").read_text()
    assert "fixed in 1.2" in repro("matrix", case, *RANGE, "--bundle", "moved").stdout


def test_the_hubs_files_travel(repro, elsewhere, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(repro.folder / "users-own"))
    script = repro.script("""
        import os, pathlib, sys
        model = pathlib.Path(os.environ["HF_HUB_CACHE"], sys.argv[1] if sys.argv[1:] else "tiny")
        if not model.exists():
            if os.environ.get("HF_HUB_OFFLINE"):
                raise type("LocalEntryNotFoundError", (OSError,), {})(f"Cannot find {model.name}")
            model.write_text("weights")
        print(model.read_text())
    """)
    assert repro("bundle", script, "--hub", "--out", "made", "--json").json["hub_bytes"]
    elsewhere()
    assert "weights" in repro("run", script, "--hub", "--bundle", "moved").stdout
    lacking = repro("run", script, "--hub", "--bundle", "moved", "--", "large", status=4).stderr
    assert "The bundle lacks a file" in lacking and "large" in lacking
    (repro.folder / "moved/hub/tiny").write_text("wei")
    assert "has a damaged hub/tiny" in repro("run", script, "--hub", "--bundle", "moved", status=4).stderr


def test_what_is_no_bundle_is_refused_and_left_alone(repro, index):
    index.add_history("widget", "p")
    repro.script("mine", "notes/kept.txt")
    assert "is not a bundle" in repro("bundle", repro.case(), "--out", "notes", status=2).stderr
    assert "is not a bundle" in repro("run", "bent.py", "--bundle", "notes", status=2).stderr
    assert "is not a platform" in repro("bundle", "bent.py", "--out", "new", "--platform", "linux", status=2).stderr
    assert [path.name for path in (repro.folder / "notes").iterdir()] == ["kept.txt"]
    repro("bundle", "bent.py", "--out", "new", "--platform", "darwin-arm64")
    assert "is for darwin-arm64" in repro("run", "bent.py", "--bundle", "new", status=2).stderr
