"""--with a folder, a wheel or a git reference."""

import subprocess

import pytest

from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.runner.collecting import collect_garbage
from repro.runner.host.process import Stop
from repro.runner.index.settings import discover_indexes
from repro.runner.sources.location import parse_location
from repro.runner.sources.wheels import Wheels
from tests.index import wheel

BACKEND = """
import pathlib, zipfile
def build_wheel(folder, *more, **settings):
    pathlib.Path("litter").write_text("left by the build")
    with zipfile.ZipFile(folder + "/widget-2.0.dev0-py3-none-any.whl", "w") as out:
        out.write("widget.py")
        info = "widget-2.0.dev0.dist-info/"
        metadata = "Metadata-Version: 2.1\\nName: widget\\nVersion: 2.0.dev0\\nRequires-Dist: gear\\n"
        out.writestr(info + "METADATA", metadata)
        out.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        out.writestr(info + "RECORD", "")
    return "widget-2.0.dev0-py3-none-any.whl"
"""
BENT, FIXED = "def work(): raise ValueError('is bent')\n", "def work(): import gear\n"


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def checkout(repro, index):
    index.add_history("widget", "b")
    index.add("gear", "1.0", date="2023-01-01")
    repro.script(BACKEND, "src/backend.py")
    repro.script(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n', "src/pyproject.toml"
    )
    folder = repro.folder / "src"
    git(folder, "init", "-b", "main")
    for code in (BENT, FIXED):
        (folder / "widget.py").write_text(code)
        git(folder, "add", "-A")
        git(folder, "commit", "-m", "change")
    return folder


def test_does_main_fix_it(repro, checkout):
    case = repro.case('reported = { widget = "1.0" }')
    (checkout / "widget.py").write_text(BENT)
    main = repro("run", case, "--with", f"git+{checkout.as_uri()}@main", "--json")
    assert (main.result["outcome"], main.result["packages"]) == ("pass", {"widget": "2.0.dev0", "gear": "1.0"})
    assert repro("run", case, "--with", f"widget @ git+{checkout.as_uri()}@main~1", "--json").result["outcome"] == "bug"
    assert "Building" in main.stderr
    assert "Building" not in repro("run", case, "--with", f"git+{checkout.as_uri()}").stderr
    assert "no branch, tag or commit" in repro("run", case, "--with", f"git+{checkout.as_uri()}@nope", status=2).stderr
    assert git(checkout, "status", "--porcelain", "--ignored") == " M widget.py\n"


def test_a_folder_is_taken_as_it_is_now(repro, checkout):
    case = repro.case('reported = { widget = "1.0" }')
    assert repro("run", case, "--with", "./src", "--json").result["outcome"] == "pass"
    (checkout / "widget.py").write_text(BENT)
    assert repro("run", case, "--with", "./src", "--json").result["outcome"] == "bug"
    assert not (checkout / "litter").exists()
    assert "itself" in repro("bisect", case, "--pkg", "widget", "--with", "./src", status=2).stderr
    (checkout / "backend.py").write_text("raise SystemExit('no compiler')")
    assert "does not build" in repro("run", case, "--with", "./src", status=2).stderr


def test_a_wheel_beside_a_search(repro, index):
    index.add_history("widget", "pb")
    name, content = wheel("mine", "1", {"mine.py": ""})
    (repro.folder / name).write_bytes(content)
    done = repro(
        "bisect", repro.script("import mine, widget\nwidget.work()"), "--pkg", "widget", "--with", name, "--json"
    )
    assert done.transitions == [("broke", "1.1")]


def test_locations():
    found = parse_location("Peft[x] @ git+ssh://git@example.org/a/peft.git@refs/pull/1/head#subdirectory=py")
    assert (found.repository, found.reference) == ("ssh://git@example.org/a/peft.git", "refs/pull/1/head")
    assert (found.name, found.extras, found.subdirectory) == ("Peft", "[x]", "py")
    assert parse_location("peft[x]>=0.1; os_name != 'a/b'") is None
    with pytest.raises(InputError, match="neither"):
        parse_location("https://example.org/peft")


def test_a_remote_is_asked_for_tags_pull_requests_and_short_hashes(checkout, tmp_path):
    git(checkout, "tag", "-a", "v1", "-m", "release", "main~1")
    proposed = git(checkout, "commit-tree", "main^{tree}", "-p", "main", "-m", "proposal").strip()
    git(checkout, "update-ref", "refs/pull/1/head", proposed)
    older = git(checkout, "rev-parse", "main~1").strip()
    wheels = Wheels(Home(tmp_path, tmp_path), discover_indexes(), Stop())
    references = ("v1", older[:8], "refs/pull/1/head")
    assert [wheels.of_commit(checkout.as_uri(), each).source for each in references] == [older, older, proposed]


def test_gc_gives_back_built_wheels(repro, checkout):
    home = Home.locate()
    built = Wheels(home, discover_indexes(), Stop()).of_folder(checkout).path
    collect_garbage(home=home)
    assert built.exists()
    collect_garbage(0, home=home)
    assert not built.exists()
