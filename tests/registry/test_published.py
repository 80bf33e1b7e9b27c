import re
from datetime import timedelta
from unittest.mock import ANY

from repro.registry.history import history_of
from repro.registry.published import publish, published_records, stale_published
from repro.registry.records import Records
from tests.histories import LETTERS, MOMENT, PASSING, raising, results, write_case
from tests.repositories import Repo


def verdicts(case, records, variant=None):
    return {
        version: (each.verdict, each.flaky) for version, each in history_of(case, records, variant).measured.items()
    }


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "results").rglob("*.jsonl")}


def test_nothing_is_published_at_first(tmp_path):
    case = write_case(tmp_path)
    assert published_records(case) == Records()
    assert stale_published(case) == []


def test_publishing_in_parts_or_twice_gives_the_same_bytes(tmp_path):
    whole, parts = write_case(tmp_path / "whole"), write_case(tmp_path / "parts")
    publish(whole, results(whole, "puBFe"))
    for strip in ("..BFe", "pu...", "puBFe"):
        publish(parts, results(parts, strip))
    publish(parts, Records())
    assert files(tmp_path / "whole") == files(tmp_path / "parts")
    assert verdicts(parts, published_records(parts)) == verdicts(whole, results(whole, "puBFe"))


def test_few_attempts_are_kept_but_a_disagreement_is(tmp_path):
    case = write_case(tmp_path)
    publish(case, results(case, "X", letters={"X": LETTERS["B"] + [PASSING] * 9}))
    assert sorted(each.evidence.exit_code for each in published_records(case).attempts) == [0, 0, 1]


def test_trimming_changes_no_verdict_and_makes_no_duplicate(tmp_path):
    case = write_case(tmp_path)
    padding = "x" * 5000
    letters = {
        "M": [raising("ValueError", f"{padding} widget is bent {padding}")],
        "E": [raising("ValueError", f"widget is bent {padding}")],
    }
    records = results(case, "ME", letters=letters)
    publish(case, records)
    published = published_records(case)
    assert verdicts(case, published) == verdicts(case, records)
    assert min(len(each.evidence.output) for each in published.attempts) < 1500
    assert {each.digest for each in (published + records).attempts} == {each.digest for each in records.attempts}


def listed(case, strip, days_later, **more):
    records = results(case, strip, **more)
    (releases,) = records.release_lists
    dated = tuple(release.model_copy(update={"uploaded": MOMENT}) for release in releases.releases)
    records.release_lists = [releases.model_copy(update={"fetched": MOMENT + timedelta(days_later), "releases": dated})]
    return records


def test_publishing_a_case_reads_and_changes_no_other_cases_file(tmp_path):
    one, other = write_case(tmp_path, "one"), write_case(tmp_path, "other")
    publish(other, listed(other, "pB.", 0))
    (tmp_path / "results/other.jsonl").write_text("unreadable")
    before = files(tmp_path)
    publish(one, listed(one, "pBB", 1))
    assert files(tmp_path) == before | {"one.jsonl": ANY}
    publish(write_case(tmp_path, "one", code="changed = True"), Records())
    assert files(tmp_path) == before


def test_branches_that_publish_different_cases_merge(tmp_path):
    repo = Repo(tmp_path / "registry")
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.org")
    one, other, new, untouched = (write_case(repo.path, name) for name in ("one", "other", "new", "untouched"))

    def commit():
        repo.git("add", "*.jsonl")
        repo.git("commit", "--no-gpg-sign", "--message", "Publish")

    for case in (one, other, untouched):
        publish(case, listed(case, "pBB", 0))
    commit()
    repo.git("switch", "--create", "theirs")
    publish(one, listed(one, "pBBp", 1))
    commit()
    repo.git("switch", "main")
    publish(other, listed(other, "pBBBp", 2, yanked=["1.3"]))
    publish(new, listed(new, "Bp", 3, companions={}))
    commit()
    repo.git("merge", "--no-gpg-sign", "--no-edit", "theirs")

    for case, strip in ((one, "pBBp"), (other, "pBBBp"), (new, "Bp"), (untouched, "pBB")):
        records = published_records(case)
        assert verdicts(case, records) == verdicts(case, results(case, strip))
        yanked = {release.version: release.yanked for release in records.release_list("lib").releases}
        assert yanked == {"1.0": False, "1.1": False, "1.2": False, "1.3": True, "1.4": False}


def test_stale_results_are_explained(tmp_path):
    workarounds = {"unbend": "Unbend it."}
    case = write_case(tmp_path, workarounds=workarounds)
    publish(case, results(case, "B") + results(case, "p", "unbend"))

    def reasons(**changes):
        return " | ".join(stale_published(write_case(tmp_path, **{"workarounds": workarounds} | changes)))

    assert reasons(title="Reworded") == ""
    assert "the code has changed" in reasons(code="changed = True")
    assert "held versions of the case have changed" in reasons(hold={"glue": "1.0"})
    assert "unbend, which no longer exists" in reasons(workarounds={})
    path = tmp_path / "results/bent-widget.jsonl"
    path.write_text(re.sub(r'{"type":"environment".*\n', "", path.read_text()))
    assert "bent-widget.jsonl, line 2: refers to the environment" in reasons()
