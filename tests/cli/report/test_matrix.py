from repro.registry.case import load_case
from repro.registry.published import publish
from tests.histories import raising, results


def test_a_live_sample_in_markdown_tables_the_release_that_changed(repro, index):
    index.add_history("widget", "pbpb")
    case = load_case(repro.folder / repro.case(name="cases/bent.py"))
    publish(case, results(case, "pBp", letters={"B": [raising("ValueError", "is bent")]}))
    report = repro("matrix", "--cases", "cases", "--sample", "live", "--format", "markdown", status=None).stdout
    assert "1 outcome changed." in report
    assert "| Case | Release | Was | Now | Detail |" in report
    assert "| bent | widget 1.3 | pass | bug | ValueError: the widget is bent |" in report
    assert "<details>" in report
