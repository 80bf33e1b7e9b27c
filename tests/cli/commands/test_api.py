import pytest

CLASS = "class Loader:\n def __init__(self, {}): ...\n def reset(self): ..."


@pytest.fixture
def lib(made_up):
    core = [CLASS.format(keywords) for keywords in ("size", "size, width=1", "width=1")]
    made_up.publish(
        "lib", *({"__init__.py": "from .core import Loader", "core.py": code} for code in core), {"core.py": core[-1]}
    )


def test_a_package_is_read_on_demand_once_and_then_answers_offline(repro, index, lib):
    first = repro("api", "lib.Loader")
    assert "Reading 4 releases of lib, 1.0 to 1.3." in first.stderr
    assert first.stdout.startswith("lib removed lib.Loader in 1.3 (read from its releases).\n")
    for part in (
        "1.1      gained width",
        "1.2      no longer takes size",
        "removed; see lib.core.Loader",
        "1.0 to 1.3",
    ):
        assert part in first.stdout
    index.status = 503
    again = repro("api", "lib.Loader")
    assert (again.stdout, again.stderr) == (first.stdout, "")


@pytest.mark.parametrize("spelling", ["lib.core.Loader(size)", "lib.core.Loader.size", "`lib.core:loader(size=)`"])
def test_json_for_a_keyword(repro, lib, spelling):
    found = repro("api", spelling, "--json").json
    assert found["name"] == "lib.core.Loader(size)"
    assert [(item["package"], item["kind"], item["at"]) for item in found["changes"]] == [("lib", "removed", "1.2")]


@pytest.mark.parametrize(
    ("typo", "suggestion"),
    [
        ("lib.Laoder", "lib.Loader"),
        ("lib.core.Loader.rest", "lib.core.Loader.reset"),
        ("lib.core.Loader(widht)", "width"),
        ("libb.Loader", "lib"),
    ],
)
def test_a_typo_gets_a_suggestion(repro, lib, typo, suggestion):
    repro("read", "lib")
    assert f"Did you mean {suggestion}?" in repro("api", typo, status=2).stderr


def test_offline_it_says_what_is_not_covered(repro, lib, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert "does not cover lib" in repro("api", "lib.Loader", status=4).stderr
    monkeypatch.delenv("UV_OFFLINE")
    repro("read", "lib", "--from", "1.2")
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert "covers only lib 1.2 to 1.3" in repro("api", "lib.Loader", "--from", "1.0", status=4).stderr


def test_older_releases_are_read_when_asked_for(repro, lib):
    repro("read", "lib", "--from", "1.2")
    assert len(repro("api", "lib.Loader", "--json").json["changes"]) == 1
    assert len(repro("api", "lib.Loader", "--from", "1.0", "--json").json["changes"]) == 3


def test_a_package_that_is_not_named_like_its_module(repro, index):
    index.add("python-gadget", "1.0", files={"gadget/__init__.py": "size = 1"})
    assert "--pkg" in repro("api", "gadget.size", status=2).stderr
    assert "has the name gadget.size" in repro("api", "gadget.size", "--pkg", "Python_Gadget").stdout
    assert "has the name gadget.size" in repro("api", "gadget.size").stdout


@pytest.mark.parametrize("name", ["", "a b", "../lib", "lib..x", "x" * 600, "os.path"])
def test_what_cannot_be_a_name_is_refused_without_asking_the_index(repro, index, name):
    repro("api", name, status=2)
    assert index.requests == []


def test_a_damaged_cache_is_named_with_its_remedy(repro, lib, tmp_path):
    repro("read", "lib")
    [segment] = (tmp_path / "home").rglob("*.zip")
    segment.write_bytes(segment.read_bytes()[:50])
    assert "is damaged" in repro("api", "lib.Loader", status=2).stderr


def test_read_brings_a_folder_up_to_date_and_touches_no_cache(repro, made_up, lib, tmp_path):
    assert "Name the packages" in repro("read", "--into", "data", status=2).stderr
    repro("read", "lib", "--into", "data")
    made_up.publish("lib", "", first=4)
    [added] = repro("read", "--into", "data", "--json").json["packages"]
    assert (added["package"], added["read"], len(added["versions"])) == ("lib", ["1.4"], 5)
    assert not (tmp_path / "home").exists()
