"""Made-up registries for the pages of cases, packages and releases."""

from datetime import UTC, datetime

from repro.registry.catalog import load_catalog
from repro.registry.commit_boundary import CommitBoundary
from repro.registry.conclusions import publish_conclusion
from repro.registry.explanation import Candidate, Explanation
from repro.registry.published import publish
from tests.histories import MOMENT, results, write_case

CROWD_CASES, CROWD_RELEASES = 35, 150
GENTLY = {"description": "Bend it gently.", "code": "if stiff:\n    bend(gently=True)", "instead_of": "bend()"}


def publish_kinds(folder):
    """A case for each kind of advice, one that lives in a repository, and a package with very many."""

    def measured(case_id, strip, tried=None, gpu=None, **table):
        case = write_case(folder, case_id, **table)
        records = results(case, strip)
        for name, letters in (tried or {}).items():
            records += results(case, letters, name)
        publish(case, records + results(case, gpu, device="cuda") if gpu else records)
        return case

    def conclude(case, model, **found):
        question = case.question().conclusion_key(case.table.symptoms)
        publish_conclusion(case, model(question=question, package=case.package, device="cpu", measured=MOMENT, **found))

    measured("misuse", "BB.B", {"gently": "pppp"}, kind="usage-error", workarounds={"gently": GENTLY})
    newer = {"new-glue": {"description": "Upgrade glue to 2.5.", "hold": {"glue": "2.5"}}}
    measured("too-old", "pBBB", {"new-glue": ".p.p"}, applies=["glue<2.5"], hold={"glue": "2.0"}, workarounds=newer)
    measured("unfixed", "ppBe", gpu="pBBB")
    measured("gpu-only", "....", gpu="pppB", needs={"gpu": True})
    bend = Candidate(file="lib/widget.py", function="bend", confirmed=True, diff="-    snap()\n+    flex()")
    explained = measured("explained", "Bppp")
    conclude(explained, Explanation, kind="fixed", old="1.0", new="1.1", candidates=[bend], grafted_onto="1.0")

    unreleased = write_case(
        folder,
        "unreleased",
        package="early",
        repository={"url": "https://github.com/acme/early.git", "reported": "a" * 40, "first": "a" * 40},
        symptoms=[{"raises": "RuntimeError", "match": r"(same dtype|scalar type).*\bChar\b"}],
    )
    commits = {"first": "a" * 40, "before": "b" * 40, "at": "c" * 40, "last": "d" * 40}
    committed = datetime(2023, 8, 15, tzinfo=UTC)
    conclude(unreleased, CommitBoundary, kind="fixed", subject="Fix", committed=committed, pull_request=414, **commits)

    for number in range(CROWD_CASES):
        strip = "." * (4 * number) + "pBBp"
        measured(f"crowd-{number}", strip.ljust(CROWD_RELEASES, "."), package="crowd")
    return load_catalog([folder])
