"""Locks that cover many platforms and extras. uv writes its own locks here."""

import subprocess

import pytest
from uv import find_uv_bin

from repro.registry.stated import parse_environment, read_environment


def uv_lock(repro, files):
    for name, text in files.items():
        repro.script(text, name)
    subprocess.run([find_uv_bin(), "lock", "--no-cache", "--quiet"], check=True)
    return read_environment("uv.lock")


def project(name, more=""):
    return f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = ">=3.10"\n{more}\n'


def test_a_workspace_member_counts_though_the_root_does_not_depend_on_it(repro, index, monkeypatch):
    monkeypatch.delenv("UV_NO_CONFIG")
    index.add("gear", "1.0")
    root = project("app", '[tool.uv.workspace]\nmembers = ["part"]')
    stated = uv_lock(repro, {"pyproject.toml": root, "part/pyproject.toml": project("part", 'dependencies = ["gear"]')})
    assert (stated.packages, stated.uncertain) == ({"gear": "1.0"}, [])


def test_conflicting_extras_bring_in_nothing_of_another_platform_or_python(repro, index, monkeypatch):
    monkeypatch.delenv("UV_NO_CONFIG")
    for name, version in (("gear", "1.0"), ("gear", "2.0"), ("widget", "1.0"), ("widget", "2.0"), ("windows", "1.0")):
        index.add(name, version)
    needs = ["windows; sys_platform == 'win32'", "gear<2; python_version < '3.11'", "gear>=2; python_version >= '3.11'"]
    index.add("frame", "1.0", requires=["widget", *needs])
    settings = """dependencies = ["frame"]
    optional-dependencies = { old = ["widget<2"], new = ["widget>=2"] }
    [tool.uv]
    conflicts = [[{ extra = "old" }, { extra = "new" }]]"""
    stated = uv_lock(repro, {"pyproject.toml": project("app", settings)})
    assert "extra-3-app-old" in (repro.folder / "uv.lock").read_text()
    assert stated.packages == {"frame": "1.0", "gear": "2.0"}
    assert {line.package for line in stated.disputed} == {"widget"}


@pytest.mark.parametrize(
    ("table", "key", "chosen"),
    [
        ("package", "markers", 'extra == "tune"'),
        ("package", "markers", 'extra == "cpu" and extra != "cuda"'),
        ("packages", "marker", '"tune" in extras'),
        ("packages", "marker", '"dev" in dependency_groups and "gpu" not in extras'),
    ],
)
def test_the_rest_of_a_marker_that_names_an_extra_or_a_group_still_counts(table, key, chosen):
    rows = [
        ("numpy", "1.26.4", 'python_version < "3.11"'),
        ("numpy", "2.1.0", 'python_version >= "3.11"'),
        ("pywin32", "306", 'sys_platform == "win32"'),
    ]
    lock = "".join(
        f"[[{table}]]\nname = '{name}'\nversion = '{version}'\n{key} = '{marker} and ({chosen})'\n"
        for name, version, marker in rows
    )
    stated = parse_environment(lock)
    assert (stated.packages, stated.uncertain) == ({"numpy": "2.1.0"}, [])


@pytest.mark.parametrize(
    ("constraint", "python"),
    [
        *(("3.10.*", "3.10"), ("^3.9,<3.11", "3.10"), (">=3.9 <3.11", "3.10"), ("~3.9 || ~3.10", "3.10")),
        *(("3.10", "3.10"), ("3.10.14", "3.10"), ("~3.11", "3.11"), ("^3.12", "3.12"), ("^3.12.1", "3.12")),
        *(("^3.9", None), ("*", None), (">= 3.9, < 4", None), ("^3", None), ("whatever", None)),
    ],
)
def test_poetrys_ways_to_say_which_python(constraint, python):
    lock = f'[[package]]\nname = "peft"\nversion = "0.11.1"\n[metadata]\npython-versions = "{constraint}"\n'
    declared = f'[tool.poetry.dependencies]\npython = "{constraint}"\npeft = "0.11.1"\n'
    assert parse_environment(lock).python == parse_environment(declared).python == python


def test_a_poetry_dependency_for_an_extra_or_for_several_pythons():
    declared = """[tool.poetry.dependencies]
    peft = { version = "0.11.1", markers = "extra == 'tune'" }
    numpy = [{ version = "1.24.4", python = "~3.8 || ~3.9" }, { version = "2.1.0", python = "^3.10,<3.13" }]
    trl = "^0.9,!=0.9.1"
    """
    stated = parse_environment(declared)
    assert stated.requirements == ["trl!=0.9.1,<0.10,>=0.9", "numpy==2.1.0", "peft==0.11.1"]
