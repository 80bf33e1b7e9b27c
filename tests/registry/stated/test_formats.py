"""The files of ordinary projects, and the listings that libraries print for bug reports."""

import json

import pytest

from repro.registry.errors import InputError
from repro.registry.stated import parse_environment, read_environment

BOTH = {"torch": "2.3.1", "peft": "0.11.1"}
PROJECT = '[project]\nname = "app"\n'
CONDA_FILE = "https://example.org/linux-64/pytorch-2.3.1-cpu_mkl_py311_h1_0.conda"
FILES = {
    "docker-chain": {
        "Dockerfile": "FROM python\nRUN apt-get update && \\\n  pip install --requirement r.txt \\\n  -r s.txt\n",
        "r.txt": "torch==2.3.1\n",
        "s.txt": "peft==0.11.1\n",
    },
    "rye": {"pyproject.toml": PROJECT + '[tool.rye]\ndev-dependencies = ["torch==2.3.1", "peft==0.11.1"]\n'},
    "constraints": {"r.txt": "-c sub/c.txt\npeft>=0.10\n", "sub/c.txt": "torch==2.3.1\npeft==0.11.1\n"},
    "extras-and-groups": {
        "pyproject.toml": PROJECT
        + 'optional-dependencies = { gpu = ["torch==2.3.1"], all = ["app[gpu]"] }\n'
        + '[dependency-groups]\ntune = ["peft==0.11.1"]\ndev = [{ include-group = "tune" }]\n'
    },
    "dynamic": {
        "pyproject.toml": PROJECT
        + 'dynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies = { file = ["r.txt"] }\n',
        "r.txt": "torch==2.3.1\npeft==0.11.1\n",
    },
    "workspace": {
        "pyproject.toml": '[tool.uv]\ndev-dependencies = ["peft==0.11.1"]\nworkspace = { members = ["libs/*"] }\n',
        "libs/a/pyproject.toml": PROJECT + 'dependencies = ["torch==2.3.1"]\n',
    },
    "poetry": {
        "pyproject.toml": """[tool.poetry.dependencies]
python = "^3.10"
torch = [{ version = "2.3.1", python = "^3.10", source = "cpu" }, { version = "1.13.1", python = "<3.10" }]
[tool.poetry.group.tune.dependencies]
peft = "0.11.1"
"""
    },
    "pipfile": {"Pipfile": '[packages]\ntorch = "==2.3.1"\n[dev-packages]\npeft = { version = "==0.11.1" }\n'},
    "pipfile-lock": {
        "Pipfile.lock": json.dumps(
            {
                "_meta": {},
                "default": {"torch": {"version": "==2.3.1"}, "x": {"version": "==1", "markers": "os_name == 'no'"}},
                "develop": {"peft": {"version": "==0.11.1"}},
            }
        )
    },
    "setup-cfg": {
        "setup.cfg": "[options]\ninstall_requires =\n  torch==2.3.1\n[options.extras_require]\ntune = peft==0.11.1\n"
    },
    "script": {"train.py": '# /// script\n# dependencies = ["torch==2.3.1", "peft==0.11.1"]\n# ///\nimport peft\n'},
    "conda-with-pip": {
        "e.yml": "dependencies:\n- pytorch::pytorch=2.3.1=*cuda*\n- pytorch-cuda=12.1\n- pip:\n  - -r r.txt\n",
        "r.txt": "peft==0.11.1\n",
    },
    "conda-flow": {"e.yml": 'name: ml\ndependencies: [python=3.11, "pytorch ==2.3.1", peft 0.11.1]\n'},
    "conda-quoted": {"issue.md": "Mine is:\n```yaml\ndependencies:\n  - pytorch==2.3.1\n  - peft=0.11.1\n```\n"},
    "conda-explicit": {"e.txt": f"@EXPLICIT\n{CONDA_FILE}#ab\nhttps://example.org/peft-0.11.1-pyhd8_0.tar.bz2\n"},
    "conda-json": {
        "e.json": json.dumps(
            [
                {"name": "pytorch", "version": "2.3.1", "build_string": "py3.11_cpu_0"},
                {"name": "peft", "version": "0.11.1", "build_string": "pypi_0"},
                {"name": "zlib", "version": "1.2.13", "build_string": "h5eee18b_1"},
            ]
        )
    },
    "conda-lock": {
        "conda-lock.yml": f"version: 1\npackage:\n- name: pytorch\n  manager: conda\n  url: {CONDA_FILE}\n"
        "- name: peft\n  version: 0.11.1\n  manager: pip\n"
    },
    "pixi": {"pixi.toml": '[dependencies]\npytorch = "==2.3.1"\n[pypi-dependencies]\npeft = "==0.11.1"\n'},
    "pixi-lock": {
        "pixi.lock": f"version: 6\npackages:\n- conda: {CONDA_FILE}\n"
        "- pypi: https://example.org/peft.whl\n  name: peft\n  version: 0.11.1\n"
    },
    "pip-inspect": {
        "e.json": json.dumps(
            {"version": "1", "installed": [{"metadata": {"name": name, "version": v}} for name, v in BOTH.items()]}
        )
    },
    "dockerfile": {
        "Dockerfile": "FROM base\nWORKDIR /app\nRUN pip install -r r.txt \\\n    peft==0.11.1\n",
        "r.txt": "torch==2.3.1\n",
    },
    "uv-tree": {"tree.txt": "peft v0.11.1\n└── torch v2.3.1\n"},
    "pipdeptree": {"tree.txt": "peft==0.11.1\n└── torch [required: >=1.13.0, installed: 2.3.1]\n"},
    "uv-workspace-without-a-root": {
        "uv.lock": """[manifest]
members = ["a"]
dependency-groups = { dev = [{ name = "peft", specifier = ">=0.11" }] }
[[package]]
name = "a"
source = { editable = "libs/a" }
dependencies = [{ name = "torch" }]
[[package]]
name = "peft"
version = "0.11.1"
[[package]]
name = "torch"
version = "2.3.1"
"""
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
    fenced = f"```toml\n{FILES['poetry']['pyproject.toml']}```\n"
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


LISTINGS = {
    "labels": (
        "- huggingface_hub version: 0.30.1\n- Python version: 3.12.1\n- FastAI: N/A\n- Jinja2: 3.1.6\n"
        "- Pillow: 11.1.0\n- HF_HUB_ETAG_TIMEOUT: 10.5\n",
        {"huggingface-hub": "0.30.1", "jinja2": "3.1.6", "pillow": "11.1.0"},
    ),
    "columns": (
        "INSTALLED VERSIONS\n-----\npython     : 3.12.1.final.0\nOS-release : 6.8.0\npandas     : 2.1.4\n"
        "tzdata     : 2024.1\ndateutil   : 2.9.0\nxlrd       : None\n",
        {"pandas": "2.1.4", "tzdata": "2024.1", "python-dateutil": "2.9.0"},
    ),
    "form": (
        "### Platform\n\nLinux-6.8.0-x86_64\n\n### polars Version\n\n1.9.0\n\n### Python Version\n\n3.12.1\n",
        {"polars": "1.9.0"},
    ),
    "related": (
        "pydantic version: 2.9.2\n  python version: 3.12.1\nrelated packages: mypy-1.11.2 email_validator-2.2.0\n",
        {"pydantic": "2.9.2", "mypy": "1.11.2", "email-validator": "2.2.0"},
    ),
}


@pytest.mark.parametrize("form", LISTINGS)
def test_a_librarys_own_listing_loses_no_package(form):
    text, packages = LISTINGS[form]
    stated = parse_environment(text)
    assert (stated.packages, stated.python, stated.uncertain) == (packages, "3.12", [])


@pytest.mark.parametrize("around", ["", "It broke today.\nNobody knows why.\nPlease have a look.\n"])
@pytest.mark.parametrize("line", ["gear: 1.2.3", "we use gear==1.2 here", "gear-1.2.3", "gear => 1.2.3", "1.2.3"])
def test_a_line_that_names_a_version_and_is_not_understood_is_reported(around, line):
    stated = parse_environment(f"{line}\n{around}six==1.16.0\nidna==3.7\n")
    assert stated.packages == {"six": "1.16.0", "idna": "3.7"}
    assert [(left.text, left.unread) for left in stated.left_out] == [(line, "line")]


def test_a_file_of_mostly_blank_lines_is_read():
    assert parse_environment("\n" * 200_000 + "six==1.16.0" + " \n" * 200_000).packages == {"six": "1.16.0"}
