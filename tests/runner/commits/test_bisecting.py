"""Whole searches of commits, with real git and uv."""

import shutil

import pytest

from tests.repositories import BACKEND, PROJECT, Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


def bisect(repro, target, *more, status=0):
    return repro("bisect", target, "--pkg", "widget", "--commits", *more, status=status)


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_a_bare_script_between_two_revisions_with_the_other_packages_held(repro, index, repo):
    index.add("gear", "1.0", "def turn(): pass")
    index.add("gear", "2.0", "def turn(): raise KeyError", date="2022-01-01")
    fine, bent = "from gear import turn as work", "def work(): raise ValueError('bent')"
    repo.commit("old", "p", code=fine, requires="gear")
    repo.commit("broken", "x", "old")
    repo.commit("newer-gear", "p", "broken", code=fine, requires="gear>=2")
    repo.commit("culprit", "b", "newer-gear", code=bent, subject="Bend it")
    repo.commit("new", "b", "old", "culprit", code=bent, subject="Merge pull request #12 from a/bend")
    repo.written().git("checkout", "--quiet", "main")
    (repo.path / "backend.py").write_text("uncommitted")
    untouched = contents(repo.path)

    arguments = (repro.script(), "--repo", repo.path, "--from", "old")
    (found,) = bisect(repro, *arguments, "--json").result["transitions"]
    assert (found["kind"], found["before"], found["at"]) == ("broke", repo["newer-gear"], repo["culprit"])
    assert (found["subject"], found["pull_request"], found["merged_by"]) == ("Bend it", 12, repo["new"])
    again = bisect(repro, *arguments).stdout
    assert f"broke in commit {repo['culprit'][:10]} (#12)" in again
    assert "0 probes run now" in again
    assert not any("widget" in path for path in index.requests)
    assert contents(repo.path) == untouched


def test_commits_that_need_the_oldest_tools_are_built_with_them(repro, index, repo, monkeypatch):
    index.add("setuptools", "57.5.0", date="2021-09-01")
    index.add("setuptools", "68.0.0", date="2023-06-01")
    monkeypatch.setattr("tests.repositories.PROJECT", PROJECT.replace("[]", '["setuptools"]'))
    monkeypatch.setattr(
        "tests.repositories.BACKEND", f"import setuptools\nassert setuptools.__version__ < '58'{BACKEND}"
    )
    repo.graph("old=p new=b")
    done = bisect(repro, repro.script(), "--repo", repo.path, "--from", "old", "--json")
    assert [found["at"] for found in done.result["transitions"]] == [repo["new"]]


def test_it_goes_on_from_a_release_boundary_in_a_clone_without_blobs(repro, index, repo):
    index.add_history("widget", "bp")
    repo.graph("base=b v1.0=b gap=x<base fix=p v1.1=p")
    done = bisect(repro, repro.case(), "--repo", repo.path.as_uri(), "--json")
    (found,) = done.result["transitions"]
    assert (found["kind"], found["before"], found["at"]) == ("fixed", repo["base"], repo["fix"])
    assert found["untestable"] == [repo["gap"]]
    (clone,) = (repro.folder.parent / "home/cache/repositories").glob("*/config")
    assert "blob:none" in clone.read_text()

    shutil.rmtree(repo.path)
    revisions = ("--from", "1.0", "--to", "fix", "--format", "markdown")
    offline = bisect(repro, repro.case(), "--repo", repo.path.as_uri(), *revisions, status=None)
    assert "Using the earlier clone" in offline.stderr


REPOSITORY = """
[tool.repro.repository]
url = "http://127.0.0.1:{port}/widget"
import_path = "src"
reported = "old"
first = "old"
"""


def test_a_case_that_imports_from_a_checkout_in_every_command(repro, index, repo):
    repo.graph("old=b a=b fix=p new=p")
    port = index.url.split(":")[2].split("/")[0]
    case = repro.case(REPOSITORY.format(port=port), name="cases/bent.py", dependencies=())
    cases, local = ("--cases", "cases"), ("--repo", repo.path)

    unreachable = repro("run", case, status=4).stderr
    assert "cannot be reached" in unreachable
    assert "--repo" in unreachable
    index.requests.clear()
    ran = repro("run", case, *local, "--json").result
    assert (ran["outcome"], ran["commit"], ran["packages"]) == ("bug", repo["old"], {})
    assert repro("run", case, *local, "--at", "fix", "--json").result["outcome"] == "pass"
    assert "not measured yet" in repro("list", *cases).stdout
    assert "no published results" in repro("lint", *cases, "--require-results", status=1).stdout

    done = repro("bisect", "--pkg", "widget", *cases, *local, "--publish", "--json")
    assert done.transitions == [("fixed", repo["fix"])]
    shutil.rmtree(repro.folder.parent / "home")
    headline = f"in commit {repo['fix'][:10]}"
    assert headline in repro("list", *cases).stdout
    assert headline in repro("show", "bent", *cases).stdout
    repro("lint", *cases, "--require-results")
    repro("site", *cases, "--out", "site")
    (page,) = (repro.folder / "site").glob("**/bent/index.html")
    assert headline in page.read_text()
    assert all("ValueError: " in path.read_text() for path in (page, page.with_name("cpu.html")))
    assert "Traceback" in page.with_name("cpu.html").read_text()
    assert "about commits" in repro("matrix", *cases, "--json").json["skipped"]["bent"]
    pins = repro.script("widget==1.0\n", "requirements.txt")
    assert repro("check", *cases, "--env", pins, "--to", "widget==2.0", "--json").json["unknown"] == []
    assert not any("widget" in path for path in index.requests)

    repro.case(REPOSITORY.format(port=port), code="import widget\nassert widget.work()\n", name=case, dependencies=())
    assert "not measured yet" in repro("list", *cases).stdout


def test_bad_input_is_named(repro, repo):
    repo.graph("old=p new=p")
    script, local = repro.script(), ("--repo", repo.path)
    for arguments, cause in [
        (("--from", "old"), "needs the repository"),
        (("--repo", "nowhere", "--from", "old"), "not a git repository"),
        ((*local, "--from", "typo"), "no branch, tag or commit named typo"),
        ((*local, "--from=--all"), "no branch, tag or commit named --all"),
        ((*local, "--from", "new", "--to", "old"), "comes after"),
        ((*local, "--from", "new"), "the same commit"),
        ((*local, "--to", "new"), "where to start"),
    ]:
        assert cause in bisect(repro, script, *arguments, status=2).stderr


def test_ends_that_agree_give_no_answer(repro, repo):
    repo.graph("old=b a=p new=b")
    done = bisect(repro, repro.case(), "--repo", repo.path, "--from", "old", "--json", status=3)
    assert done.result["transitions"] == []
    assert "One end must show the bug and the other pass" in done.result["inconclusive"]


def test_every_boundary_of_an_exhaustive_search_is_kept(repro, tmp_path):
    repo = Repo(tmp_path / "repo").graph("old=p a=b c=p d=p e=b new=b")
    table = (
        '[tool.repro.repository]\nurl = "https://example.org/w"\nimport_path = "src"\nreported = "new"\nfirst = "old"'
    )
    repro.case(table, name="cases/bent.py", dependencies=())
    repro("bisect", "--pkg", "widget", "--cases", "cases", "--repo", repo.path, "--exhaustive", "--publish")
    assert len((repro.folder / "cases/results/commits/bent.jsonl").read_text().splitlines()) == 3
    (shown,) = repro("show", "bent", "--cases", "cases", "--json").json["results"]
    assert sorted(found["kind"] for found in shown["commits"]) == ["broke", "broke", "fixed"]
