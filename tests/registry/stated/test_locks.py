"""Locks that cover many platforms and extras, and conda's names. uv writes its own locks here."""

import json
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


NO_BUILDS = """
_libgcc_mutex=0.1 _openmp_mutex=5.1 blas=1.0 bzip2=1.0.8 ca-certificates=2024.7.2 cuda-cudart=12.1.105 freetype=2.12.1
intel-openmp=2023.1.0 ld_impl_linux-64=2.38 libcublas=12.1.0.26 libgcc-ng=11.2.0 mkl=2023.1.0 ncurses=6.4
openssl=3.0.14 python_abi=3.11 readline=8.2 sqlite=3.45.3 tk=8.6.14 tzdata=2024a xz=5.4.6 xorg-libxau=1.0.11
yaml=0.2.5 zlib=1.2.13 zstd=1.5.5 jpeg=9e aws-c-io=0.14.18 pytorch-mutex=1.0 pytorch=2.1.0 librosa=0.10.2
"""
LISTED = "dependencies:\n" + "".join(f"  - {spec}\n" for spec in NO_BUILDS.split())
EXPORT = "# $ conda create --name <env> --file <this file>\n"
CONDA = {
    "no-builds": LISTED,
    "quoted-no-builds": f"It fails with: this: file\n{LISTED}",
    "two-equals": "dependencies:\n  - pytorch==2.1.0\n  - conda-forge::librosa=0.10.2\n",
    "spec-file": f"{EXPORT}pytorch==2.1.0\nconda-forge::librosa=0.10.2\nzlib==1.2.13\n",
    "channels": "pytorch/linux-64::pytorch==2.1.0=py3.11_cpu_0\nconda-forge/noarch::librosa==0.10.2=pyhd8ed1ab_0\n",
    "json": json.dumps(
        [
            {"name": "pytorch", "version": "2.1.0", "build_string": "cpu_mkl_py311h1_0"},
            {"name": "librosa", "version": "0.10.2", "build_string": "pyhd8ed1ab_0"},
            {"name": "zlib", "version": "1.2.13", "build_string": "h5eee18b_1"},
        ]
    ),
}


@pytest.mark.parametrize("form", CONDA)
def test_conda_gives_the_indexs_names_and_no_system_library(form):
    stated = parse_environment(CONDA[form])
    assert (stated.requirements, stated.uncertain) == (["librosa==0.10.2", "torch==2.1.0"], [])
