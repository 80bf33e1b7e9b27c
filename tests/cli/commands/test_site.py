from repro.registry.filesystem import Home
from repro.registry.store import Store
from tests.histories import results, write_case


def test_the_cases_that_ship_make_a_site(repro):
    assert repro("site", "--json").json["cases"] >= 4
    assert (repro.folder / "repro-site/cases/gemma2-static-cache/index.html").is_file()


def test_own_results_can_be_left_out(repro):
    with Store(Home.locate().database) as store:
        store.merge(results(write_case(repro.folder / "cases"), "Bp"))
    for flags, verdict in (([], "fixed in 1.1"), (["--published-only"], "Not measured yet")):
        repro("site", "--cases", "cases", *flags)
        assert verdict in (repro.folder / "repro-site/cases.html").read_text(encoding="utf-8")


def test_the_working_folder_is_not_overwritten(repro):
    repro.script()
    assert "is not a site that repro wrote" in repro("site", "--out", ".", status=2).stderr
