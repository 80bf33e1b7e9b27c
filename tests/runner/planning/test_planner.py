"""Environments of their time, as `repro run` and `repro bisect` build them."""

import json
import sys

import pytest

from repro.registry.model.recipe import Recipe
from repro.registry.model.release import Release
from repro.runner.planning.python_choice import python_candidates
from tests.index import Index

LINUX = "linux-x86_64-glibc2.36"
BENT = "def work(): raise ValueError('the widget is bent')"


def packages(repro, *requirements, code="", status=0):
    withs = [word for requirement in requirements for word in ("--with", requirement)]
    return repro("run", repro.script(code), "--json", *withs, status=status).result["packages"]


def add_torch(index):
    for version, date in (
        ("2.3.1", "2024-06-05"),
        ("2.4.0", "2024-07-24"),
        ("2.5.1", "2024-10-29"),
        ("2.13.0", "2026-07-08"),
    ):
        index.add("nvidia-stuff", version, date=date)
        index.add("torch", version, date=date, requires=[f"nvidia-stuff=={version}"])
        index.add("torchvision", f"0.{version}", date=date, requires=[f"torch=={version}"])


def test_the_cutoff_is_the_end_of_the_utc_day_of_the_first_upload(repro, index, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    index.add("widget", "1.0", date="2021-05-01T00:10:00Z", requires=["helper"], tag="py2-none-any")
    index.add("widget", "1.0", date="2021-09-01", requires=["helper"])
    index.add("helper", "1.0", date="2021-05-01T23:59:59Z")
    index.add("helper", "2.0", date="2021-05-02T00:00:00Z")
    assert packages(repro, "widget==1.0") == {"widget": "1.0", "helper": "1.0"}


def test_a_hold_lifts_only_what_cannot_otherwise_resolve(repro, index):
    index.add("widget", "1.0", BENT, date="2021-01-01", requires=["shared"])
    index.add("held", "5.0", date="2023-01-01", requires=["shared", "needed>=2"])
    for name in ("shared", "needed", "deeper"):
        for version, date in (("1.0", "2020-01-01"), ("2.0", "2022-01-01"), ("3.0", "2024-01-01")):
            index.add(name, version, date=date, requires=[f"deeper>={version}"] if name == "needed" else [])
    case = repro.case('reported = { widget = "1.0" }\nhold = { held = "5.0" }')
    expected = {"widget": "1.0", "held": "5.0", "shared": "1.0", "needed": "2.0", "deeper": "2.0"}
    assert repro("run", case, "--json").result["packages"] == expected


def test_a_hold_lifts_nothing_for_the_release_itself(repro, index):
    index.add("widget", "1.0", BENT, date="2021-01-01", requires=["late"])
    index.add("late", "1.0", date="2021-01-05")
    index.add("held", "5.0", date="2023-01-01")
    done = repro("bisect", repro.case('hold = { held = "5.0" }'), "--pkg", "widget", "--json", status=3)
    assert done.result["releases"][0]["outcome"] == "unavailable"


def test_with_replaces_its_pin_keeps_the_others_and_takes_the_newest_date(repro, index):
    for version, date in (("1.0", "2021-01-01"), ("2.0", "2022-01-01"), ("3.0", "2023-01-01")):
        index.add("widget", version, BENT if version == "1.0" else "def work(): pass", date=date, requires=["floating"])
        for name in ("helper", "floating", "added"):
            index.add(name, version, date=date)
    case = repro.case('reported = { widget = "1.0", helper = "1.0" }')
    done = repro("run", case, "--json", "--with", "Widget==2.0", "--with", "helper", "--with", "added").result
    assert (done["outcome"], done["packages"]) == (
        "pass",
        {"widget": "2.0", "helper": "1.0", "floating": "2.0", "added": "2.0"},
    )
    assert repro("run", case, "--json", "--with", "widget>=2").result["packages"]["widget"] == "3.0"


@pytest.mark.parametrize(
    ("date", "requirement", "rung"),
    [
        ("2023-01-01", "torch", "2.3.1"),
        ("2024-08-01", "torch", "2.3.1"),
        ("2026-01-01", "torch", "2.5.1"),
        ("2024-08-01", "torch>=2.6", "2.13.0"),
    ],
)
def test_unpinned_torch_is_a_rung_and_companions_follow(repro, index, date, requirement, rung):
    add_torch(index)
    index.add("widget", "1.0", date=date, requires=[requirement, "torchvision"])
    got = packages(repro, "widget==1.0", code="import torch, nvidia_stuff, torchvision")
    assert got == {"widget": "1.0", "torch": rung, "nvidia-stuff": rung, "torchvision": f"0.{rung}"}


def test_another_error_climbs_one_rung_but_a_pin_never_moves(repro, index):
    add_torch(index)
    index.add(
        "widget",
        "1.0",
        f"import torch\nassert torch.__version__ >= '2.5'\n{BENT}",
        date="2024-08-01",
        requires=["torch"],
    )
    case = repro.case('reported = { widget = "1.0" }')
    assert repro("run", case, "--json").result["packages"]["torch"] == "2.5.1"
    pinned = repro("run", case, "--json", "--with", "torch==2.4.0", status=3).result
    assert (pinned["outcome"], pinned["packages"]["torch"]) == ("other-error", "2.4.0")
    assert not any("2.13.0" in name for name in index.downloads())


def test_torch_builds_can_come_from_their_own_index(repro, index):
    add_torch(index)
    index.add("widget", "1.0", date="2025-01-01", requires=["torch"])
    builds = Index()
    try:
        builds.dated = False
        for version in ("2.5.1+cpu", "2.13.0+cpu"):
            builds.add("torch", version)
        done = repro(
            "run", repro.script("import torch"), "--with", "widget==1.0", "--torch-backend", builds.url, "--json"
        )
    finally:
        builds.close()
    assert done.result["packages"] == {"widget": "1.0", "torch": "2.5.1+cpu"}
    assert not any("nvidia" in name for name in index.downloads())


@pytest.mark.parametrize(
    ("release", "first"),
    [
        ({"wheel_tags": ("py3-none-any",)}, "3.11"),
        ({"requires_python": ">=3.12.2"}, "3.12"),
        ({"requires_python": "<3.10"}, "3.9"),
        ({"wheel_tags": ("cp37-cp37m-manylinux1_x86_64", "cp311-cp311-win_amd64"), "has_sdist": True}, "3.7"),
        ({"wheel_tags": ("cp38-abi3-manylinux2014_x86_64",)}, "3.11"),
        ({"wheel_tags": ("cp311-cp311-musllinux_1_1_x86_64", "cp313-cp313-manylinux_2_28_x86_64")}, "3.13"),
        ({"has_sdist": True}, "3.11"),
    ],
)
def test_python_is_the_nearest_to_311_that_fits(release, first):
    assert python_candidates(Recipe(), [Release(version="1", **release)], LINUX)[0] == first


def test_a_missing_python_is_a_fault_of_the_host(repro, index):
    index.add("widget", "1.0", python=">=3.15")
    assert sys.version_info < (3, 15)
    assert "Python 3.15 is needed" in repro("run", repro.script(), "--with", "widget==1.0", status=4).stderr


def test_a_dependency_with_wheels_only_for_another_python_moves_python(repro, index):
    index.add("widget", "1.0", requires=["helper"])
    index.add("helper", "1.0", tag="cp315-none-any")
    index.add_sdist("helper", "1.0")
    assert "Python 3.15 is needed" in repro("run", repro.script(), "--with", "widget==1.0", status=4).stderr


def test_an_sdist_is_built_where_no_wheel_exists(repro, index):
    index.add_sdist("widget", "1.0")
    index.add_sdist("widget", "2.0", builds=False)
    assert packages(repro, "widget==1.0", code="import widget") == {"widget": "1.0"}
    assert repro("run", repro.script(), "--with", "widget==2.0", "--json", status=3).result["outcome"] == "unavailable"


@pytest.mark.parametrize("date", ["2018-01-01", "2024-01-01"])
def test_an_sdist_that_needs_the_oldest_tools_is_built_with_them(repro, index, date):
    index.add("setuptools", "57.5.0", date="2021-09-01")
    index.add("setuptools", "68.0.0", date="2023-06-01")
    index.add_sdist(
        "helper", "1.0", date="2012-01-01", tools=["setuptools"], builds="__import__('setuptools').__version__ < '58'"
    )
    index.add("widget", "1.0", requires=["helper"], date=date)
    assert packages(repro, "widget==1.0", code="import helper") == {"widget": "1.0", "helper": "1.0"}


def test_a_layer_leaks_nothing_and_its_commands_run_in_the_environment(repro, index):
    entry = {"{info}/entry_points.txt": "[console_scripts]\ntorchrun = torch:main\n"}
    index.add("torch", "2.3.1", "def main(): import widget", files=entry)
    index.add("widget", "1.0", requires=["torch"])
    packages(repro, "widget==1.0", code="import subprocess\nsubprocess.run(['torchrun'], check=True)")
    listing = "import importlib.metadata as m, importlib.util as u\n"
    listing += "assert [d.name for d in m.distributions()] == ['torch'] and not u.find_spec('widget')"
    assert packages(repro, "torch==2.3.1", code=listing) == {"torch": "2.3.1"}


def test_bytecode_is_compiled_once_for_all_environments(repro, index):
    index.add("helper", "1.0")
    index.add_history("widget", "pp", requires=["helper"])
    compiled_already = (
        "import importlib.util as u, os\nassert os.path.exists(u.find_spec('helper').cached) is {}\nimport helper"
    )
    assert packages(repro, "widget==1.0", code=compiled_already.format(False))["helper"] == "1.0"
    assert packages(repro, "widget==1.1", code=compiled_already.format(True))["helper"] == "1.0"


def test_corrected_dates_are_planned_again(repro, index):
    index.dated = False
    index.add("gear", "1.0")
    index.add("gear", "2.0")
    index.add("widget", "1.0", requires=["gear"])

    def gear_given(second_upload):
        dates = {"widget": {"1.0": "2021-06-01"}, "gear": {"1.0": "2020-01-01", "2.0": second_upload}}
        options = ("--with", "widget==1.0", "--dates-from", repro.script(json.dumps(dates), "dates.json"))
        return repro("run", repro.script("pass"), *options, "--json").result["packages"]["gear"]

    assert [gear_given("2021-01-01"), gear_given("2024-01-01")] == ["2.0", "1.0"]


def test_releases_may_all_be_local_builds(repro, index):
    index.add("widget", "1.0+acme", "def work(): pass", date="2021-01-01")
    index.add("widget", "1.1+acme", "def work(): raise ValueError('is bent')", date="2021-01-02")
    assert repro("bisect", repro.case(), "--pkg", "widget", "--json").transitions == [("broke", "1.1+acme")]


def test_a_bug_of_a_local_build_is_not_blamed_on_the_plain_release(repro, index):
    index.add("widget", "1.1", "def work(): pass", date="2021-01-02")
    index.add("widget", "1.1+cpu", "def work(): raise ValueError('is bent')", date="2021-01-02")
    assert repro("bisect", repro.case(), "--pkg", "widget", "--json").transitions == [("broke", "1.1+cpu")]
