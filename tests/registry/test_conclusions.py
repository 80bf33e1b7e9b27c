from datetime import timedelta

from repro.registry.commit_boundary import CommitBoundary
from repro.registry.conclusions import conclusions_for, publish_conclusion
from tests.histories import MOMENT, write_case


def test_a_later_search_replaces_every_boundary_of_an_earlier_one(tmp_path):
    case = write_case(tmp_path)
    asked = {"question": case.question().conclusion_key(case.table.symptoms), "package": "lib", "device": "cpu"}
    search = {"first": "0" * 40, "last": "f" * 40, "before": "1" * 40, "kind": "broke", "subject": "", **asked}
    for day, commits in enumerate(["abc", "de"]):
        for ordinal, letter in enumerate(commits, 1):
            measured = MOMENT + timedelta(days=day, seconds=ordinal)
            found = CommitBoundary(**search, at=letter * 40, ordinal=ordinal, measured=measured, committed=MOMENT)
            publish_conclusion(case, found)
    assert [found.at[0] for found in conclusions_for(case, CommitBoundary)] == ["e", "d"]
