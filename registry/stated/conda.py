"""Rows of `conda list`, `conda list --export` and `conda list --explicit`, and the specs of an environment.yml."""

import re

from repro.registry.stated.environment import Statements
from repro.registry.stated.labels import WELL_KNOWN, known_as
from repro.registry.stated.requirement_lines import NOT_FROM_AN_INDEX, parsed, take_requirement

_TABLE_ROW = re.compile(
    r"(?i)([\w.-]+)\s+(\d[\w.+!]*)\s+(\w*_\w+|h?[0-9a-f]{7,}|\d+|main|\w*py\w*|mkl|openblas|cuda)(?:\s+(\S+))?"
)
_EXPORT_ROW = re.compile(r"([\w.-]+)=(\d[\w.+!]*)(?:=([\w.]+))?")
_DOTTED_BUILD_ROW = re.compile(r"(?i)([\w.-]+)\s+(\d[\w.+!]*)\s+((?:py|cuda)[\w.]+)(?:\s+(\S+))?")
_ADDRESS = re.compile(r"\w+://\S+/([\w.-]+)-(\d[\w.+!]*)-([\w.]+?)\.(?:conda|tar\.bz2)(?:#\S+)?")
_SPEC = re.compile(
    r"(?:\S+::)?(?P<name>[\w.-]++)\s*(?:\*|(?P<operator>[<>!~=]=|[<>=])?\s*"
    r"(?P<version>\d[\w.+!*]*+(?:\s*[,|]\s*[<>!~=]*\s*\d[\w.+!*]*+)*))?(?:[=\s]+(?P<build>[\w.*]+))?"
)
_OF_PYTHON = re.compile(r"py(\d|h|pi|_)")
_NO_PYTHON_PACKAGE = "a conda package that is no Python package"
_SYSTEM_PACKAGES = frozenset(
    "cpuonly cuda cuda-toolkit cuda-version cudatoolkit cudnn ffmpeg gcc git gxx nccl nodejs pytorch-cuda".split()  # noqa: SIM905
)
_INDEX_NAMES = {
    "pytorch": "torch",
    "pytorch-cpu": "torch",
    "pytorch-gpu": "torch",
    "tensorflow-base": "tensorflow",
    "torchtriton": "triton",
    "matplotlib-base": "matplotlib",
    "numpy-base": "numpy",
    "pytables": "tables",
    "msgpack-python": "msgpack",
    "python-xxhash": "xxhash",
    "python-tzdata": "tzdata",
    "brotli-python": "brotli",
    "dask-core": "dask",
    "seaborn-base": "seaborn",
}


def take_conda_row(found: Statements, text: str, line: int | None, *, is_conda: bool) -> bool:
    """Unless the text `is_conda` for sure, only a row whose build names Python is taken for one."""
    if row := _ADDRESS.fullmatch(text):
        is_conda = True
    row = row or _TABLE_ROW.fullmatch(text) or _DOTTED_BUILD_ROW.fullmatch(text) or _EXPORT_ROW.fullmatch(text)
    if not row:
        return False
    build = (row[3] or "").lower()
    if not (is_conda or _OF_PYTHON.search(build) or "cpython" in build):
        return False
    if not build and row[2].count(".") < 2:
        take_conda_spec(found, text, line)
    else:
        take_conda_package(found, row[1], row[2], build, text, line)
    return True


def take_conda_package(found: Statements, name: str, version: str, build: str, text: str, line: int | None) -> None:
    name = name.lower()
    if name == "python":
        found.state_python(version)
    elif build.startswith("dev_"):
        found.leave_out(text, NOT_FROM_AN_INDEX, line, name)
    elif build.startswith("pypi"):
        found.pin(name, version, text, line)
    elif _is_python_package(name, build):
        found.pin(_INDEX_NAMES.get(name, name), version, text, line)
    else:
        found.leave_out(text, _NO_PYTHON_PACKAGE, line, doubtful=False)


def take_conda_spec(found: Statements, text: str, line: int | None) -> None:
    """What is asked of conda, such as `pytorch::pytorch=2.5.1=*cuda*`, `numpy 1.26.*` or `scipy>=1.11`."""
    spec = _SPEC.fullmatch(text.strip())
    if not spec:
        named = re.match(r"[\w.-]+", text.rpartition("::")[2])
        found.cannot_read(text, line=line, name=_INDEX_NAMES.get(named[0].lower(), named[0]) if named else None)
        return
    name, operator, version, build = spec["name"].lower(), spec["operator"], spec["version"], spec["build"] or ""
    is_equality = version and operator in (None, "=", "==") and not re.search("[,|]", version)
    if is_equality and "*" not in version and (operator == "==" or build or version.count(".") > 1):
        take_conda_package(found, name, version, build, text, line)
    elif name == "python":
        found.state_python(version if is_equality else "")
    elif not _is_python_package(name, build):
        found.leave_out(text, _NO_PYTHON_PACKAGE, line, doubtful=False)
    else:
        name = _INDEX_NAMES.get(name, name)
        if is_equality:
            series = f"{name}=={version.rstrip('.*')}.*"
            found.leave_out(text, "to conda this is any such version", line, name, requirement=series)
        elif requirement := parsed(f"{name}{operator or ''}{version or ''}"):
            take_requirement(found, requirement, text, line)
        else:
            found.cannot_read(text, line=line, name=name)


def _is_python_package(name: str, build: str) -> bool:
    if name in _INDEX_NAMES or known_as(name) in WELL_KNOWN or _OF_PYTHON.search(build):
        return True
    return name not in _SYSTEM_PACKAGES and (not build or "*" in build)
