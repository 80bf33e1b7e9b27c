from pathlib import Path

import pytest

from repro.registry.errors import HostFault, InputError
from repro.runner.gating import NoUpgrade, dependency_change
from tests.repositories import Checkout

OLD, NEW = "lib==1.0\n", "lib==2.0\n"
UPGRADE = ({"lib": "1.0"}, {"lib": "2.0"})


def lock(version):
    return f'[[package]]\nname = "lib"\nversion = "{version}"\n'


def pyproject(requirement):
    return f'[project]\nname = "app"\ndependencies = ["{requirement}"]\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    checkout = Checkout(tmp_path / "project")
    monkeypatch.chdir(checkout.path)
    return checkout


def compared(base="HEAD", file=None):
    """The file with its versions before and after, or why there is nothing to check."""
    with dependency_change(base, file and Path(file)) as change:
        if isinstance(change, NoUpgrade):
            return change.reason
        return change.after.origin, change.before.packages, change.after.packages


@pytest.mark.parametrize(
    ("before", "after", "chosen"),
    [
        pytest.param({"uv.lock": lock("1.0")}, {"uv.lock": lock("2.0")}, "uv.lock", id="a lock file"),
        pytest.param(
            {"uv.lock": lock("1.0"), "requirements.txt": OLD, "pyproject.toml": pyproject("lib>=1")},
            {"uv.lock": lock("2.0"), "requirements.txt": NEW, "pyproject.toml": pyproject("lib>=2")},
            "uv.lock",
            id="a lock file with its export",
        ),
        pytest.param(
            {"uv.lock": lock("1.0"), "requirements/gpu.txt": OLD},
            {"requirements/gpu.txt": NEW},
            "requirements/gpu.txt",
            id="a list beside a lock file that stays",
        ),
        pytest.param(
            {"requirements.txt": "-r pins/all.in\n", "pins/all.in": OLD},
            {"pins/all.in": NEW},
            "requirements.txt",
            id="an included file",
        ),
        pytest.param(
            {"requirements.txt": OLD.encode("utf-16"), ".gitattributes": "* export-ignore\n"},
            {"requirements.txt": NEW.encode("utf-16")},
            "requirements.txt",
            id="UTF-16, and left out of archives",
        ),
        pytest.param(
            {"pyproject.toml": pyproject("lib==1.0"), "setup.cfg": "[flake8]\n", "requirements.txt": "-e .\n"},
            {"pyproject.toml": pyproject("lib==2.0")},
            "pyproject.toml",
            id="files that state nothing",
        ),
        pytest.param(
            {"poetry.lock": lock("1.0")}, {"poetry.lock": None, "uv.lock": lock("2.0")}, "uv.lock", id="another tool"
        ),
        pytest.param({"requirements.txt": OLD}, {"uv.lock": lock("2.0")}, "uv.lock", id="a first lock file"),
        pytest.param(
            {"requirements.txt": OLD},
            {"requirements.txt": None, "requirements/main.txt": NEW},
            "requirements/main.txt",
            id="a list that moves",
        ),
        pytest.param(
            {"requirements.txt": OLD, ".gitignore": "uv.lock\n"},
            {"requirements.txt": NEW, "uv.lock": lock("3.0")},
            "requirements.txt",
            id="an ignored lock file",
        ),
    ],
)
def test_the_file_that_tells_the_upgrade_is_found(project, before, after, chosen):
    project.commit(before)
    project.write(after)
    assert compared() == (chosen, *UPGRADE)


def test_a_link_is_followed_within_the_base_commit(project):
    (project.path / "requirements.txt").symlink_to("pins")
    project.commit({"pins": OLD})
    project.write({"pins": NEW})
    assert compared() == ("requirements.txt", *UPGRADE)


def test_a_project_in_a_subfolder(project, monkeypatch):
    project.commit({"my app/uv.lock": lock("1.0"), "uv.lock": lock("0.5")})
    project.write({"my app/uv.lock": lock("2.0")})
    assert compared(file="my app/uv.lock") == ("my app/uv.lock", *UPGRADE)
    monkeypatch.chdir("my app")
    assert compared() == ("uv.lock", *UPGRADE)


def test_nothing_is_upgraded_by_a_first_commit_a_comment_or_a_new_list(project):
    assert compared() == "There is no commit yet, so nothing is upgraded."
    commit = project.commit({"requirements.txt": f"{OLD}other>=1\n"})
    project.write({"requirements.txt": f"# Why.\n{OLD}other>=1\n", "requirements-docs.txt": "book==1\n"})
    assert compared() == f"No version has changed since {commit[:12]} in requirements.txt, requirements-docs.txt (new)."


@pytest.mark.parametrize(("before", "after"), [("lib>=1\n", "lib>=2\n"), (f"{OLD}-r gone.txt\n",) * 2])
def test_a_changed_range_and_an_unread_file_go_on_to_the_check(project, before, after):
    project.commit({"requirements.txt": before})
    project.write({"requirements.txt": after})
    assert compared()[0] == "requirements.txt"


def test_of_several_changed_files_one_must_hold_every_new_version(project):
    project.commit({"requirements.txt": OLD, "requirements-dev.txt": "-r requirements.txt\ntool==1\n"})
    project.write({"requirements.txt": NEW, "requirements-dev.txt": "-r requirements.txt\ntool==2\n"})
    assert compared()[0] == "requirements-dev.txt"
    project.write({"requirements-dev.txt": "tool==2\n"})
    with pytest.raises(InputError, match=r"different versions: requirements\.txt, requirements-dev\.txt"):
        compared()
    assert compared(file="requirements.txt") == ("requirements.txt", *UPGRADE)


def test_an_upgrade_on_the_base_branch_is_not_blamed_on_this_one(project):
    project.commit({"requirements.txt": OLD})
    project.git("branch", "upgrade")
    project.commit({"requirements.txt": "lib==1.5\n"})
    project.git("switch", "upgrade")
    project.commit({"requirements.txt": NEW})
    assert compared("main") == ("requirements.txt", *UPGRADE)


def test_only_a_shallow_clone_fetches_its_base(project, tmp_path, monkeypatch):
    base = project.commit({"requirements.txt": OLD})
    project.commit({"requirements.txt": NEW})
    project.git("clone", "--depth=1", project.path.as_uri(), tmp_path / "shallow")
    project.git("clone", project.path.as_uri(), tmp_path / "full")
    monkeypatch.chdir(tmp_path / "shallow")
    assert compared(base) == ("requirements.txt", *UPGRADE)
    with pytest.raises(HostFault, match="Cannot fetch the base commit"):
        compared("1" * 40)
    monkeypatch.chdir(tmp_path / "full")
    with pytest.raises(InputError, match="has no branch, tag or commit named"):
        compared(project.commit({}))


def test_it_works_while_git_holds_the_index_and_leaves_nothing_behind(project, monkeypatch):
    project.commit({"requirements.txt": "-r pins\n", "pins": OLD})
    project.write({"pins": NEW})
    project.git("add", "pins")
    index = project.path / ".git/index"
    staged = index.read_bytes()
    index.with_suffix(".lock").write_bytes(staged)  # As in a hook of `git commit --all`.
    monkeypatch.setenv("GIT_INDEX_FILE", str(index.with_suffix(".lock")))
    with dependency_change() as change:
        assert (change.before.packages, change.after.packages) == UPGRADE
    assert (index.read_bytes(), index.with_suffix(".lock").read_bytes()) == (staged, staged)
    assert not Path(change.before.origin).exists()


@pytest.mark.parametrize(
    ("files", "given", "said"),
    [
        ({}, {"base": ""}, "No base commit"),
        ({}, {"base": "--all"}, "No base commit"),
        ({}, {"base": "mian"}, "no branch, tag or commit named mian"),
        ({}, {"file": "gone.txt"}, "Cannot read gone.txt"),
        ({"../outside.txt": NEW}, {"file": "../outside.txt"}, "outside the repository"),
        ({"requirements.txt": None}, {}, "has no dependency file"),
        ({"requirements.txt": "-r gone.txt\n", "constraints.txt": OLD}, {}, "states no package versions"),
        ({"uv.lock": "[[package]]\n<<<<<<< HEAD\n"}, {}, "damaged"),
    ],
)
def test_what_cannot_be_compared_does_not_pass(project, files, given, said):
    project.commit({"requirements.txt": OLD})
    project.write(files)
    with pytest.raises(InputError, match=said):
        compared(**given)


def test_it_needs_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not in a git repository"):
        compared()
