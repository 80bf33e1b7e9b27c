"""A wheel that is made to hurt is refused by name, and the other releases are still read."""

import io
import tarfile
import zipfile

import pytest

from repro.registry.util import MIB
from tests.index import wheel

THING = "def thing(): ...\n"


def packed(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO(wheel("lib", "1.1", {"lib/__init__.py": THING})[1])
    with zipfile.ZipFile(buffer, "a", method, compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def understated(content):
    """Its table claims that the last file is small."""
    place = content.rindex(b"PK\x01\x02") + 24
    return content[:place] + (10).to_bytes(4, "little") + content[place + 4 :]


def read_with(repro, index, content, filename="lib-1.1-py3-none-any.whl"):
    for version in ("1.0", "1.2"):
        index.add("lib", version, THING, files={"lib/bad.py": THING})
    index.add_file("lib", filename, content, "2020-01-01")
    return repro("api", "lib.bad.thing", "--json")


BAD_FILES = {
    "100 MB": (lambda: b"#" * 100 * MIB, "is larger than 5"),
    "nested brackets": (lambda: "x = " + "(" * 50_000 + ")" * 50_000, "is not valid Python"),
    "nested operators": (lambda: "x = " + "-" * 200_000 + "1", "is nested too deeply"),
    "long chain": (lambda: "x = a" + ".b" * 100_000, "is nested too deeply"),
    "bad syntax": (lambda: "\n\ndef (:", "at line 3"),
    "null bytes": (lambda: b"x = 1\0", "is not valid Python"),
    "unknown encoding": (lambda: b"# coding: rot13\nx", "is not valid Python"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_and_its_names_are_unknown(repro, index, kind):
    content, why = BAD_FILES[kind]
    done = read_with(repro, index, packed({"lib/bad.py": content()}))
    assert "In lib-1.1-py3-none-any.whl, lib/bad.py" in done.stderr
    assert why in done.stderr
    assert [stretch["state"] for stretch in done.json["stretches"]] == ["present", "unknown", "present"]
    assert done.json["changes"] == []


BAD_WHEELS = {
    "zip bomb": (lambda: packed({f"lib/m{n}.py": b"#" * 5 * MIB for n in range(12)}), "lib/m0.py and its other"),
    "understated size": (lambda: understated(packed({"lib/bad.py": b"#" * 20 * MIB})), "lib/bad.py"),
    "bzip2": (lambda: packed({"lib/bad.py": "x = 1"}, zipfile.ZIP_BZIP2), "lib/bad.py is packed in a way"),
    "no zip": (lambda: b"not a zip file", "it is damaged"),
    "cut short": (lambda: packed({})[:-30], "it is damaged"),
}


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("kind", BAD_WHEELS)
def test_a_bad_wheel_is_refused_once_and_is_no_removal(repro, index, kind, ranges):
    content, why = BAD_WHEELS[kind]
    index.ranges = ranges
    done = read_with(repro, index, content())
    assert "lib-1.1-py3-none-any.whl was not read" in done.stderr
    assert why in done.json["refused"]["1.1"]
    assert done.json["changes"] == []
    assert repro("read", "lib").stdout.startswith("No new release")


def test_a_source_archive_that_unpacks_to_too_much_is_refused_at_its_header(repro, index):
    member = tarfile.TarInfo("lib-1.1/lib/huge.py")
    member.size = 2**32
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.fileobj.write(member.tobuf())
    assert "lib/huge.py" in read_with(repro, index, buffer.getvalue(), "lib-1.1.tar.gz").json["refused"]["1.1"]


def test_circles_of_imports_and_bases_end(made_up):
    circle = {
        "a.py": "from .b import *\nfrom .b import x\nclass C(C): ...",
        "b.py": "from .a import *\nfrom .a import x",
    }
    made_up.read("lib", {"a.py": "x = 1\nclass C: y = 1"}, circle)
    assert (made_up.states("lib.a.x"), made_up.states("lib.a.C.y")) == ("yy", "y?")


def test_paths_in_a_wheel_are_never_written_to(repro, index, tmp_path):
    read_with(repro, index, packed({"../../escaped.py": THING, f"{tmp_path}/absolute.py": THING}))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["1.2-1.0.zip"]
