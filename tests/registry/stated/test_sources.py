import sys
import venv

import pytest

from repro.registry.errors import InputError
from repro.registry.stated import current_environment, parse_environment, read_environment


def test_a_report_gives_its_pins_and_not_its_code():
    stated = parse_environment("""It fails after training.
Intermediate
loss: 0.25
temperature=0.7
n == 2
since 4.42.3
  File "/usr/lib/python3.10/dist-packages/peft/model.py", line 14, in generate
My versions are these:
peft==0.11.1
transformers==4.43.0.dev0
the image has cuda 12.4.1 and torch 2.4
""")
    assert stated.packages == {"peft": "0.11.1", "transformers": "4.43.0.dev0"}
    assert stated.python == "3.10"
    assert [(each.line, each.package) for each in stated.left_out] == [(11, "torch")]


def test_what_is_left_out_has_a_reason_and_no_credential():
    stated = parse_environment("""--index-url https://me:hunter2@example.org/simple
torch==2.3.1+cu121
numpy>=1.20
peft @ git+https://me:hunter2@example.org/peft@abc
# Editable install with no version control (mine==1.0)
-e /src/mine
six==1.0
six==1.1
old==1; python_version < "3.8"
trl=>0.9.4
""")
    assert (stated.packages, stated.builds) == ({"torch": "2.3.1"}, {"torch": "cu121"})
    assert [each.package for each in stated.uncertain] == ["numpy", "peft", "mine", "six", "six", "trl"]
    assert [each.line for each in stated.left_out if not each.doubtful] == [1, 9]
    assert "hunter2" not in repr(stated)


def test_a_checkout_in_a_list_is_in_doubt():
    conda = "# Name Version Build Channel\npeft 0.12.0 dev_0 <develop>\n"
    pip = "Package Version Editable project location\npeft 0.12.0 /src/peft\n"
    for stated in map(parse_environment, (conda, pip)):
        assert (stated.packages, [each.package for each in stated.uncertain]) == ({}, ["peft"])


def test_included_files_are_read_once(tmp_path):
    (tmp_path / "a.txt").write_text("-r b.txt\n-r gone.txt\nsix\n")
    (tmp_path / "b.txt").write_text("-r a.txt\nsix==1.16.0\n")
    stated = read_environment(tmp_path / "a.txt")
    assert stated.packages == {"six": "1.16.0"}
    assert [each.text for each in stated.left_out] == ["-r gone.txt"]


@pytest.mark.parametrize("text", ["", "Nothing to see here, sadly.", "[[package]]\nname = ", "[[package]]\nx = 1"])
def test_text_without_versions_is_refused(text):
    with pytest.raises(InputError):
        parse_environment(text)


def environment_with(folder, name):
    venv.create(folder, symlinks=True)
    info = next(folder.glob("lib/*/site-packages")) / f"{name}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    return folder


def test_a_virtual_environment_is_read_even_after_its_python_is_gone(tmp_path):
    folder = environment_with(tmp_path / "env", "Some_Lib")
    for source in (folder, folder / "bin/python"):
        stated = read_environment(source)
        assert (stated.packages, stated.interpreter) == ({"some-lib": "1.0"}, folder / "bin/python")
    for link in folder.glob("bin/python*"):
        link.unlink()
    stated = read_environment(folder)
    assert (stated.packages, stated.python) == ({"some-lib": "1.0"}, f"3.{sys.version_info.minor}")


def test_the_current_environment_is_not_the_tools_own(tmp_path, monkeypatch):
    tool, work = environment_with(tmp_path / "tool", "tool"), environment_with(tmp_path / "work", "work")
    (tool / "uv-receipt.toml").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tool))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("PATH", f"{tool}/bin:{work}/bin")
    assert current_environment().packages == {"work": "1.0"}


def lock_with(**versions):
    return "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in versions.items())


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder, with no environment active."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, lock_with(locked="2.0")) for name in ("uv.lock", "poetry.lock", "pdm.lock")),
        ("pylock.toml", '[[packages]]\nname = "locked"\nversion = "2.0"\n'),
        ("Pipfile.lock", '{"_meta": {}, "default": {"locked": {"version": "==2.0"}}}'),
    ],
)
def test_without_an_environment_the_lock_file_is_the_current_one(project, name, text):
    (project / name).write_text(text)
    stated = read_environment()
    assert (stated.origin, stated.packages, stated.interpreter) == (name, {"locked": "2.0"}, None)


def test_an_installed_environment_comes_before_the_lock_file(project, monkeypatch):
    (project / "uv.lock").write_text(lock_with(locked="2.0"))
    environment_with(project / ".venv", "beside")
    assert current_environment().packages == {"beside": "1.0"}
    monkeypatch.setenv("VIRTUAL_ENV", str(environment_with(project / "other", "active")))
    assert current_environment().packages == {"active": "1.0"}


def test_of_lock_files_that_agree_the_fullest_is_taken(project):
    (project / "uv.lock").write_text(lock_with(locked="2.0"))
    (project / "pdm.lock").write_text(lock_with(locked="2.0", tester="1.0"))
    assert current_environment().origin == "pdm.lock"


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ({"locked": "1.0"}, "poetry.lock has locked 1.0, and uv.lock has 2.0"),
        ({"extra": "1.0"}, "poetry.lock has extra 1.0, and uv.lock has none"),
    ],
)
def test_lock_files_that_disagree_are_named(project, other, said):
    (project / "uv.lock").write_text(lock_with(locked="2.0"))
    (project / "poetry.lock").write_text(lock_with(**other))
    with pytest.raises(InputError, match=said):
        current_environment()


def test_a_damaged_lock_file_is_not_passed_over(project):
    (project / "uv.lock").write_text("[[package]]\n<<<<<<< HEAD\n")
    with pytest.raises(InputError, match=r"uv\.lock looks like a lock file"):
        current_environment()
