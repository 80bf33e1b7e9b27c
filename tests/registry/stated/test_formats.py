"""Projects of several files, ranges, and lines that are not understood."""

import pytest

from repro.registry.errors import InputError
from repro.registry.stated import parse_environment, read_environment
from tests.environments import ENVIRONMENTS

BOTH = {"torch": "2.3.1", "peft": "0.11.1"}
PROJECT = '[project]\nname = "app"\n'
FILES = {
    "docker-chain": {
        "Dockerfile": "FROM python\nRUN apt-get update && \\\n  pip install --requirement r.txt \\\n  -r s.txt\n",
        "r.txt": "torch==2.3.1\n",
        "s.txt": "peft==0.11.1\n",
    },
    "constraints": {"r.txt": "-c sub/c.txt\npeft>=0.10\n", "sub/c.txt": "torch==2.3.1\npeft==0.11.1\n"},
    "dynamic": {
        "pyproject.toml": PROJECT
        + 'dynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies = { file = ["r.txt"] }\n',
        "r.txt": "torch==2.3.1\npeft==0.11.1\n",
    },
    "workspace": {
        "pyproject.toml": '[tool.uv]\ndev-dependencies = ["peft==0.11.1"]\nworkspace = { members = ["libs/*"] }\n',
        "libs/a/pyproject.toml": PROJECT + 'dependencies = ["torch==2.3.1"]\n',
    },
    "conda-with-pip": {
        "e.yml": "dependencies:\n- pytorch::pytorch=2.3.1=*cuda*\n- pytorch-cuda=12.1\n- pip:\n  - -r r.txt\n",
        "r.txt": "peft==0.11.1\n",
    },
    "dockerfile": {
        "Dockerfile": "FROM base\nWORKDIR /app\nRUN pip install -r r.txt \\\n    peft==0.11.1\n",
        "r.txt": "torch==2.3.1\n",
    },
}


@pytest.mark.parametrize("form", FILES)
def test_a_projects_files_state_their_pins(tmp_path, form):
    for name, text in FILES[form].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    stated = read_environment(tmp_path / next(iter(FILES[form])))
    assert (stated.packages, stated.uncertain) == (BOTH, [])


@pytest.mark.parametrize(
    ("text", "requirement"),
    [
        ('[tool.poetry.dependencies]\npeft = "^0.11.1"', "peft<0.12,>=0.11.1"),
        ('[tool.poetry.dependencies]\ntorch = "^2.3"', "torch<3,>=2.3"),
        ('[tool.poetry.dependencies]\ntorch = "~2.3.1"', "torch<2.4,>=2.3.1"),
        ('[packages]\ntorch = "*"', "torch"),
        ("dependencies:\n- pytorch>=2.3,<3", "torch<3,>=2.3"),
        ("dependencies:\n- pytorch=2.3", "torch==2.3.*"),
        ("dependencies:\n- pytorch 2.3.*", "torch==2.3.*"),
        ("I ran\npip install -U 'torch>=2.3'\nand it broke, sadly.", "torch>=2.3"),
    ],
)
def test_a_range_stays_a_range(text, requirement):
    stated = parse_environment(text)
    assert (stated.packages, stated.requirements) == ({}, [requirement])


def test_a_quoted_project_file_loses_no_package_in_silence():
    fenced = f"```toml\n{ENVIRONMENTS['poetry']['text']}```\n"
    assert parse_environment(fenced).packages == BOTH
    in_a_report = parse_environment(f"It broke.\nThis is mine:\n{fenced}Please have a look.\n")
    assert {*in_a_report.packages, *(line.package for line in in_a_report.uncertain)} >= BOTH.keys()


def test_pips_own_notices_put_nothing_in_doubt():
    stated = parse_environment("six==1.16.0\nidna==3.7\n[notice] A new release of pip is available: 23.0.1 -> 24.0\n")
    assert (len(stated.left_out), stated.uncertain) == (1, [])


def test_a_package_from_a_repository_is_no_release():
    text = PROJECT + 'dependencies = ["peft==0.11.1"]\n[tool.uv.sources]\npeft = { git = "https://example.org/p" }\n'
    stated = parse_environment(text)
    assert (stated.packages, [line.package for line in stated.uncertain]) == ({}, ["peft"])


@pytest.mark.parametrize("text", [PROJECT + "dependencies = [", PROJECT + 'dependencies = "six==1"', '{"_meta": {'])
def test_a_damaged_project_file_is_refused(text):
    with pytest.raises(InputError, match=r"damaged|malformed"):
        parse_environment(text)


@pytest.mark.parametrize("around", ["", "It broke today.\nNobody knows why.\nPlease have a look.\n"])
@pytest.mark.parametrize("line", ["gear: 1.2.3", "we use gear==1.2 here", "gear-1.2.3", "gear => 1.2.3", "1.2.3"])
def test_a_line_that_names_a_version_and_is_not_understood_is_reported(around, line):
    stated = parse_environment(f"{line}\n{around}six==1.16.0\nidna==3.7\n")
    assert stated.packages == {"six": "1.16.0", "idna": "3.7"}
    assert [(left.text, left.unread) for left in stated.left_out] == [(line, "line")]


def test_a_file_of_mostly_blank_lines_is_read():
    assert parse_environment("\n" * 200_000 + "six==1.16.0" + " \n" * 200_000).packages == {"six": "1.16.0"}
