"""A look-up gives the same answer with any cache as with none."""

import shutil
from datetime import timedelta

import pytest

from repro.registry.cache import LookupCache
from repro.registry.catalog import load_catalog
from repro.registry.commit_boundary import CommitBoundary
from repro.registry.conclusions import publish_conclusion
from repro.registry.errors import InputError
from repro.registry.exchange import to_text
from repro.registry.lookup import abstracts, load_profiles, look_up
from repro.registry.published import publish
from repro.registry.records import Records
from repro.registry.store import Store
from repro.registry.util import patterns
from tests.histories import MOMENT, results, write_case

ERRORS = ("ValueError: widget is bent", 'File "lib/widget.py", line 7, in bend\nImportError: no module named glue')


class Registry:
    def __init__(self, folder, store):
        self.cases, self.cache, self.store = folder / "cases", folder / "cache", store
        self.case = write_case(self.cases)
        publish(self.case, results(self.case, "epB."))

    def answers(self, cached):
        cache = LookupCache(self.cache) if cached else None
        cases = load_catalog([self.cases], cache).cases.values()
        found = [look_up(error, cases, self.store, cache=cache) for error in ERRORS]
        return load_profiles(cases, self.store, cache), found

    def longer_list(self):
        (listed,) = results(self.case, "......").release_lists
        return listed.model_copy(update={"fetched": MOMENT + timedelta(days=1)})

    def boundary(self):
        question = self.case.question().conclusion_key(self.case.table.symptoms)
        commits = {"first": "a" * 40, "before": "a" * 40, "at": "b" * 40, "last": "b" * 40, "committed": MOMENT}
        where = {"question": question, "package": "lib", "device": "cpu", "measured": MOMENT}
        return CommitBoundary(kind="fixed", subject="Unbend it", **commits, **where)


@pytest.fixture
def registry(tmp_path, monkeypatch):
    monkeypatch.setattr(patterns, "_seconds_spent", type(patterns._seconds_spent)(float))
    with Store(tmp_path / "results.sqlite") as store:
        yield Registry(tmp_path, store)


def publish_another_case(registry):
    other = write_case(registry.cases, "other")
    publish(other, results(other, "pBBBBB"))
    other.path.unlink()


def store_an_attempt(registry):
    passed = results(registry.case, "..p.").attempts[0]
    registry.store.add_attempt(passed)


def store_a_release_list(registry):
    registry.store.place(results(registry.case, "..B.").placements[0])
    registry.answers(cached=True)
    registry.store.save_release_list(registry.longer_list(), "index")


def write_an_old_shared_file(registry):
    (registry.cases / "results/_shared.jsonl").write_text(to_text(Records(release_lists=[registry.longer_list()])))


def move_the_folder(registry):
    registry.cases = registry.cases.rename(registry.cases.with_name("moved"))


CHANGES = {
    "symptoms": lambda registry: write_case(registry.cases, symptoms=[{"raises": "ImportError"}]),
    "published results": lambda registry: publish(registry.case, results(registry.case, "...p")),
    "deleted results": lambda registry: shutil.rmtree(registry.cases / "results"),
    "published releases": publish_another_case,
    "old shared file": write_an_old_shared_file,
    "stored attempt": store_an_attempt,
    "stored placement": lambda registry: registry.store.place(results(registry.case, "...u").placements[0]),
    "stored releases": store_a_release_list,
    "folder": move_the_folder,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(registry, change):
    before = registry.answers(cached=True)
    CHANGES[change](registry)
    assert before != registry.answers(cached=False) == registry.answers(cached=True)


@pytest.mark.parametrize("published", [False, True])
def test_a_new_commit_is_seen(registry, published):
    repository = {"url": "https://example.org/lib", "reported": "old", "first": "old"}
    registry.case = write_case(registry.cases, repository=repository)
    before, boundary = registry.answers(cached=True), registry.boundary()
    publish_conclusion(registry.case, boundary) if published else registry.store.save_conclusion(boundary)
    assert before != registry.answers(cached=False) == registry.answers(cached=True)


def test_nothing_is_read_twice_until_our_own_code_changes(registry, monkeypatch):
    profiles, (known, measured) = first = registry.answers(cached=True)
    assert (len(profiles), len(known.cases), len(measured.incompatibilities)) == (1, 1, 1)
    monkeypatch.setattr(abstracts, "records_for", None)
    monkeypatch.setattr("repro.registry.catalog.load_case", None)
    assert registry.answers(cached=True) == first
    monkeypatch.setattr("repro.registry.cache._own_code", lambda: b"edited")
    assert load_catalog([registry.cases], LookupCache(registry.cache)).malformed


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"Title", b"Tilde"),
    ],
    ids=["empty", "half written", "edited"],
)
def test_a_damaged_entry_is_replaced(registry, damage):
    expected = registry.answers(cached=True)
    for path in registry.cache.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert registry.answers(cached=True) == expected
    assert [b"Title" in path.read_bytes() for path in registry.cache.iterdir()] == [True, True]


def test_a_cache_that_cannot_be_written_is_done_without(registry):
    registry.cache.write_text("A file stands in the way, which stops root too.")
    assert registry.answers(cached=True) == registry.answers(cached=False)


def test_damaged_results_are_not_hidden(registry):
    registry.answers(cached=True)
    (registry.cases / "results/bent-widget.jsonl").write_text("")
    with pytest.raises(InputError, match="not a file of repro results"):
        registry.answers(cached=True)


def test_what_was_published_during_a_look_up_is_not_kept_under_the_old_inputs(registry, monkeypatch):
    expected, read = registry.answers(cached=False), abstracts.records_for

    def racing(case, store):
        publish_another_case(registry)
        return read(case, store)

    listings = registry.cases / "results/releases/lib"
    before = set(listings.iterdir())
    with monkeypatch.context() as patched:
        patched.setattr(abstracts, "records_for", racing)
        assert load_profiles([registry.case], registry.store, LookupCache(registry.cache)) != expected[0]
    for added in set(listings.iterdir()) - before:
        added.unlink()
    assert registry.answers(cached=True) == expected


def test_a_verdict_that_ran_out_of_time_is_not_kept(registry):
    expected = registry.answers(cached=False)
    patterns._seconds_spent["widget is bent"] = 1000
    assert registry.answers(cached=True) != expected
    patterns._seconds_spent.clear()
    assert registry.answers(cached=True) == expected
