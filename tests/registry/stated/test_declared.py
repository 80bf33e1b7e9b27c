"""What a project asks for, in each of the ways in which projects say it."""

import pytest

from repro.registry.errors import InputError
from repro.registry.stated.declared import project_root, read_declaration


def declared(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_declaration(folder)


POETRY = """
[tool.poetry.dependencies]
python = "^3.10"
widget = "^1.2"
[tool.poetry.group.dev.dependencies]
gadget = "*"
"""
GROUPS = """
[project]
name = "acme"
dependencies = ["widget>=1.2,<2"]
[dependency-groups]
lint = ["gadget"]
dev = [{ include-group = "lint" }]
"""
LIST = "widget>=1.2,<2  # why\n--extra-index-url https://example.org/simple\n-e .[dev]"


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": POETRY},
        {"pyproject.toml": GROUPS},
        {"pyproject.toml": GROUPS.replace("\n", "\r\n").encode("utf-8-sig")},
        {"requirements.txt": LIST.replace("\n", "\r\n").encode("utf-16"), "requirements-dev.txt": "gadget"},
        {"requirements.txt": "widget==1.5", "requirements.in": LIST, "tests/requirements.txt": "gadget"},
        {"requirements/base.txt": LIST, "requirements/test.txt": "gadget", "requirements/cuda.txt": "gizmo"},
    ],
)
def test_each_form_gives_the_same_requirements(tmp_path, files):
    found = declared(tmp_path, files)
    (widget,) = found.required
    assert widget.replace(".0", "") == "widget<2,>=1.2"
    assert (found.chosen([]), found.chosen(["none"]), found.unnamed, found.unread) == (["gadget"], [], (), ())


def test_of_extras_that_conflict_the_first_is_the_default(tmp_path):
    extras = '[project.optional-dependencies]\ncpu = ["widget"]\ngpu = ["gadget"]\n'
    found = declared(tmp_path, {"pyproject.toml": extras + '[tool.uv]\nconflicts = [[{extra="cpu"}, {extra="gpu"}]]'})
    assert (found.chosen([]), found.chosen(["gpu"])) == (["widget"], ["gadget"])


def test_no_line_of_a_list_is_dropped_in_silence(tmp_path):
    lines = "git+https://example.org/a.git@v1#egg=a\n-e libs/b\nc @ git+https://example.org/c.git\nnumpy=1.26=py311"
    found = declared(tmp_path, {"requirements.txt": lines})
    assert found.unnamed == ("git+https://example.org/a.git@v1#egg=a", str(tmp_path / "libs/b"))
    assert [text.replace(" ", "") for text in found.required] == ["c@git+https://example.org/c.git"]
    assert found.unread == ("requirements.txt:4 (numpy=1.26=py311)",)


@pytest.mark.parametrize("table", ['dependencies = "widget"', 'optional-dependencies = { dev = "widget" }'])
def test_a_string_in_place_of_a_list_is_bad_input(tmp_path, table):
    with pytest.raises(InputError, match="malformed"):
        declared(tmp_path, {"pyproject.toml": f"[project]\n{table}"})


def test_a_list_among_the_tests_makes_no_project_of_them(tmp_path):
    declared(tmp_path, {"setup.py": "", "tests/requirements.txt": "", "examples/one/requirements.txt": ""})
    assert project_root(tmp_path / "tests") == tmp_path
    assert project_root(tmp_path / "examples/one") == tmp_path / "examples/one"
