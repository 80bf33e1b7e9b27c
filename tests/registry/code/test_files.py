"""Which files are read, and that they give the same however they were saved."""

import pytest

from repro.registry.code import read_code
from repro.registry.code.files import code_files, patterns_in
from repro.registry.errors import InputError
from tests.documents import notebook


def places(code):
    return [(use.claim.name, use.place.cell, use.place.line) for claim in code.claims for use in code.uses_of(claim)]


def test_ignored_files_and_environments_are_left_out(tmp_path):
    names = "a.py build/b.py src/c.py src/c_pb2.py src/keep_pb2.py env/pyvenv.cfg env/d.py old/e.py n.ipynb x.txt"
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitignore").write_text("build/\n*_pb2.py\n")
    (tmp_path / "src/.gitignore").write_text("!keep_pb2.py\n")

    def found(path, *excluded):
        return sorted(file.name for file in code_files([tmp_path / path], patterns_in(tmp_path, excluded)))

    assert found(".", "old/") == ["a.py", "c.py", "keep_pb2.py", "n.ipynb"]
    assert found("src") == ["c.py", "keep_pb2.py"]
    assert found("build") == ["b.py"]
    with pytest.raises(InputError, match="no Python file or notebook"):
        found("old", "*.py")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_script_may_be_saved_in_any_usual_way(tmp_path, encoding, newline):
    (tmp_path / "a.py").write_bytes(f"# café{newline}import lib{newline}".encode(encoding))
    assert places(read_code([tmp_path])) == [("lib", None, 2)]


def test_a_notebook_is_read_by_cell_without_its_magics(tmp_path):
    cells = ["# Title", "%pip install lib\n!ls \\\n  -l\nimport lib", "%%bash\nlib.no", "%%time\nx = !ls\nlib.yes"]
    (tmp_path / "a.ipynb").write_text(notebook(*cells))
    code = read_code([tmp_path])
    assert (places(code), code.unparsed) == ([("lib", 2, 4), ("lib.yes", 4, 3)], {})


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.py", "x = 1\nprint 'old'", "line 2 is not valid Python"),
        ("a.py", "x = " + "+".join("1" * 20_000), "nested too deeply"),
        ("a.py", "#" * (6 * 2**20), "the limit is 5 MiB"),
        ("a.ipynb", "{", "not a valid notebook"),
        ("a.ipynb", notebook("x = 1", "def ("), "cell 2, line 1 is not valid Python"),
    ],
    ids=["syntax", "deep", "large", "json", "cell"],
)
def test_a_file_that_cannot_be_parsed_is_named_and_the_rest_are_read(tmp_path, name, content, reason):
    (tmp_path / name).write_text(content)
    (tmp_path / "b.py").write_text("import lib")
    code = read_code([tmp_path])
    assert reason in code.unparsed[tmp_path / name]
    assert places(code) == [("lib", None, 1)]
