"""A small project with tests, and what the loopback index needs in order to run them."""

import json
import subprocess
import sys
from functools import cache
from importlib import metadata

from packaging.requirements import Requirement
from uv import find_uv_bin

from tests.index import wheel

# It builds the package in src/, and needs nothing from the index.
BACKEND = """
import pathlib, tomllib, zipfile

def build_wheel(folder, *more, **settings):
    project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
    stem = f"{project['name'].replace('-', '_')}-{project['version']}"
    lines = ["Metadata-Version: 2.1", f"Name: {project['name']}", f"Version: {project['version']}"]
    lines += [f"Requires-Dist: {text}" for text in project["dependencies"]]
    for extra, texts in project.get("optional-dependencies", {}).items():
        lines += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {text}; extra == "{extra}"' for text in texts)]
    scripts = [f"{name} = {point}" for name, point in project.get("scripts", {}).items()]
    info = {
        "METADATA": lines,
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", *scripts],
        "RECORD": [],
    }
    with zipfile.ZipFile(f"{folder}/{stem}-py3-none-any.whl", "w") as archive:
        for path in pathlib.Path("src").rglob("*.py"):
            archive.write(path, path.relative_to("src"))
        for name, text in info.items():
            archive.writestr(f"{stem}.dist-info/{name}", "\\n".join(text) + "\\n")
    return f"{stem}-py3-none-any.whl"
"""
_BUILT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
# As `accelerate launch` does.
LAUNCHER = "import subprocess, sys\ndef main():\n    subprocess.run([sys.executable, *sys.argv[1:]], check=True)\n"
SPLIT_TESTS = {
    "tests/test_a.py": "import widget\n\ndef test_early():\n    widget.one\n\ndef test_sound():\n    pass\n",
    "tests/test_b.py": "from widget import two\n\ndef test_late():\n    pass\n",
}


def serve_two_breaks(index):
    """Of `SPLIT_TESTS`, widget 1.1 breaks a test, and 1.2 the import of the other file."""
    serve_pytest(index)
    for number, code in enumerate(["one = two = 1", "two = 1", ""]):
        index.add("widget", f"1.{number}", code, date=f"2021-01-0{number + 1}")


def contents_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def venv_with(folder, requirement):
    for command in (["venv", "-p", sys.executable, folder], ["pip", "install", "-p", folder, requirement]):
        subprocess.run([find_uv_bin(), "--no-cache", *command], check=True, capture_output=True)


def serve_pytest(index):
    """The pytest that runs these tests, with its dependencies in one old wheel."""
    index.add_file("pytest", *_pytest_wheel(), "2019-01-01")


@cache
def _pytest_wheel():
    needed = [wanted.name for wanted in map(Requirement, metadata.requires("pytest")) if not wanted.marker]
    files = {
        str(file): file.read_binary()
        for name in ("pytest", *needed)
        for file in metadata.files(name)
        if file.suffix == ".py"
    }
    # pluggy asks for its own version, which only its own wheel would give.
    files["pluggy/__init__.py"] += b"\n__version__ = '1'\n"
    files["{info}/entry_points.txt"] = "[console_scripts]\npytest = pytest:console_main\n"
    return wheel("pytest", metadata.version("pytest"), files)


def write_project(repro, files, dependencies=("widget",), more="", built=False):
    """`more` continues its [project] table. If `built`, it is a package with its code in src/."""
    table = f'[project]\nname = "acme"\nversion = "0.1"\ndependencies = {json.dumps(list(dependencies))}\n{more}\n'
    own = {"pyproject.toml": table + _BUILT, "backend.py": BACKEND} if built else {"pyproject.toml": table}
    for name, text in (own | files).items():
        repro.script(text, name)
