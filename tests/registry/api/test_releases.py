"""What the page of a release lists."""

from repro.registry.api import releases
from repro.registry.api.releases import importers_in, release_changes

BEFORE = {
    "__init__.py": "from .core import Loader, aardvark, fetch_thing\nfrom ._impl import login",
    "core.py": """
        import os
        def aardvark(): ...
        def fetch_thing(): ...
        def inner_helper(): ...
        def _private(): ...
        class Loader:
            def __init__(self, size): ...
            def reset(self): ...
            def go(self): ...
        """,
    "_impl.py": "def login(token): ...\ndef hidden(): ...",
    "layers.py": "class Layer:\n def run(self): ...",
}
AFTER = {
    "__init__.py": "from .moved import Loader\nfrom ._impl import login",
    "core.py": "",
    "moved.py": "class Loader:\n def __init__(self): ...\n def go(self, fast=False): ...",
    "_impl.py": "def login(token, user): ...",
}


def changes_of(made_up):
    history = made_up.history
    return release_changes(history, history.package("lib"), importers_in(history))


def test_public_and_used_names_come_first_and_agree_with_their_own_history(made_up):
    made_up.read("lib", BEFORE, AFTER, AFTER)
    made_up.read("user", "from lib import fetch_thing")
    oldest, changing, same = changes_of(made_up)
    removed = ["lib.fetch_thing", "lib.aardvark", "lib.layers", "lib.Loader.reset", "lib.core.inner_helper"]
    assert [change.name for change in changing.removed] == removed
    assert changing.removed[0].importers == ("user",)
    assert {change.name: change.detail for change in changing.changed} == {
        "lib.Loader": "no longer takes size",
        "lib.login": "now requires user",
    }
    assert [change.name for change in changing.widened] == ["lib.Loader.go"]
    for change in (*changing.removed, *changing.changed, *changing.widened):
        assert [(at, detail) for at, _, detail in made_up.changes(change.name)] == [("1.1", change.detail)]
    assert (oldest.before, same.removed, same.changed, changing.is_cut) == (None, (), (), False)


def test_a_release_that_was_read_later_lists_the_same(made_up):
    made_up.read("lib", BEFORE)
    made_up.read("lib", AFTER, first=1)
    assert made_up.history.package("lib").releases["1.1"].base == "1.0"
    later = changes_of(made_up)[1]
    assert (len(later.removed), len(later.changed), len(later.widened)) == (5, 2, 1)


def test_a_name_that_a_hook_may_serve_is_not_called_removed(made_up):
    made_up.read("lib", "def fetch_thing(): ...", "def __getattr__(name):\n return getattr(backend, name)")
    assert changes_of(made_up)[1].removed == ()


def test_a_list_that_is_cut_says_so(made_up, monkeypatch):
    monkeypatch.setattr(releases, "_MOST_GONE", 2)
    made_up.read("lib", "def a(): ...\ndef b(): ...\ndef c(): ...", "")
    cut = changes_of(made_up)[1]
    assert ([change.name for change in cut.removed], cut.is_cut) == (["lib.a", "lib.b"], True)
