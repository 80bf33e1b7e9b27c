"""Conflicts, forced moves and the furthest versions."""

import pytest

THING = "def thing(): ..."


def conflicts(check):
    return [(item.name, item.at_import, item.breaks) for pair in check.pairs for item in pair.conflicts]


@pytest.mark.parametrize(
    ("user", "code", "expected"),
    [
        ({"__init__.py": "from . import core", "core.py": "from lib import thing"}, "", [("lib.thing", True, True)]),
        ({"extra.py": "from lib import thing"}, "import user", [("lib.thing", False, False)]),
        ({"extra.py": "from lib import thing"}, "import user.extra", [("lib.thing", False, True)]),
        ({"extra.py": "from lib import thing\nx = 1"}, "from user.extra import x", [("lib.thing", False, True)]),
        ("try:\n from lib import thing\nexcept ImportError: pass", "", []),
        ("def later():\n from lib import thing", "", []),
    ],
)
def test_a_conflict_says_where_it_fails(made_up, user, code, expected):
    made_up.read("lib", THING, "")
    made_up.read("user", user)
    assert conflicts(made_up.check(code, {"lib": "1.0", "user": "1.0"}, ["lib"])) == expected


def test_a_conflict_names_the_nearest_releases_that_fit(made_up):
    made_up.read("lib", THING, THING, "", "")
    made_up.read("user", "", "from lib import thing", "from lib import thing", "", "")
    [pair] = made_up.check("", {"lib": "1.0", "user": "1.1"}, ["lib"]).pairs
    assert pair.nearest == {"user": "1.3", "lib": "1.1"}


def test_an_old_conflict_is_listed_and_breaks_nothing_new(made_up):
    made_up.read("lib", "", "")
    made_up.read("user", "from lib import thing")
    assert conflicts(made_up.check("", {"lib": "1.0", "user": "1.0"}, ["lib"])) == [("lib.thing", True, False)]


@pytest.fixture
def stack(made_up):
    """Each release of top needs the same release of hub, or a later one. old allows hub 1.0 alone, until its 1.1."""
    made_up.read("hub", THING, THING, "", "")
    for number, code in enumerate(["def kept(): ..."] * 3 + [""]):
        made_up.publish("top", code, first=number, requires=[f"hub>=1.{number}"])
    made_up.publish("old", "", requires=["hub<1.1"])
    made_up.read("old", "", first=1, requires=["hub"])
    made_up.read("top")
    return {"top": "1.0", "hub": "1.0", "old": "1.0"}


def test_forced_moves_go_both_ways_and_are_checked(made_up, stack):
    check = made_up.check("from hub import thing", stack, ["top==1.1"])
    assert [(move.package, move.after, move.because) for move in check.forced] == [
        ("hub", "1.3", "top 1.1 requires hub>=1.1"),
        ("old", "1.1", "old 1.0 requires hub<1.1"),
    ]
    assert [finding.name for finding in check.code.findings] == ["hub.thing"]


def test_requirements_that_no_move_can_meet_are_named(made_up, stack):
    check = made_up.check("", stack, ["top==1.2", "hub==1.1"])
    assert list(map(str, check.unmet)) == ["top 1.2 requires hub>=1.2"]


def test_an_imported_package_that_is_not_listed_is_checked_where_it_must_move(made_up):
    made_up.read("hub", THING, "")
    made_up.publish("top", "", requires=["hub<1.1"])
    made_up.read("top", "", first=1, requires=["hub>=1.1"])
    code = made_up.check("from hub import thing", {"top": "1.0"}, {"top": "1.1"}).code
    assert ([found.name for found in code.findings], code.furthest) == (["hub.thing"], {"top": "1.0", "hub": "1.0"})


@pytest.mark.parametrize(
    ("code", "furthest"),
    [
        ("import top", {"top": "1.3", "hub": "1.3", "old": "1.1"}),
        ("from top import kept", {"top": "1.2", "hub": "1.3", "old": "1.1"}),
        ("from hub import thing", {"top": "1.1", "hub": "1.1", "old": "1.1"}),
        ("from hub import thing  # repro: ignore it is never run", {"top": "1.3", "hub": "1.3", "old": "1.1"}),
    ],
)
def test_the_furthest_versions_meet_each_others_requirements(made_up, stack, code, furthest):
    assert made_up.check(code, stack, ["top"]).code.furthest == furthest


def test_the_furthest_versions_skip_a_yanked_release_and_a_conflict(made_up):
    made_up.publish("lib", THING, THING)
    made_up.publish("lib", THING, first=2, yanked=True)
    made_up.read("lib", "", first=3)
    made_up.read("user", "from lib import thing")
    assert made_up.check("", {"lib": "1.0", "user": "1.0"}, ["lib"]).code.furthest == {"lib": "1.1"}
