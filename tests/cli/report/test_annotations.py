import json
import re

import click
import pytest
from click.testing import CliRunner

from repro.cli.options import reporting_with_annotations
from repro.cli.report.model import Annotation, Item, Report
from repro.cli.status import Status, reporting_errors
from repro.cli.terminal import warn
from repro.registry.errors import HostFault, Inconclusive, InputError

GONE = Annotation("missing-name", "error", "lib.old is gone", "src/app.py", 3, 5)
LIKE_COMMANDS = "100%0A\n::error::one\r::notice::two ##[error]three"


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def written(output_format, answer, warning=None):
    """The result of a command that returns or raises `answer`."""

    @reporting_with_annotations
    def work():
        if warning:
            warn(warning)
        if isinstance(answer, Exception):
            raise answer
        return answer

    @click.command(params=work.__click_params__)
    def command(**given):
        with reporting_errors(debug=False):
            raise click.exceptions.Exit(work(**given))

    return CliRunner().invoke(command, ["--format", output_format], catch_exceptions=False)


def report_of(*annotations, status=Status.UNEXPECTED, **more):
    return Report("It breaks.", data={}, status=status, annotations=annotations, **more)


def obeyed(result):
    """The lines that a runner of GitHub Actions may take for commands."""
    assert result.stderr == ""
    return re.sub(r"(?ms)^::stop-commands::(\w+)\n.*?^::\1::\n", "", result.stdout).splitlines()


def sarif_run(answer):
    document = json.loads(written("sarif", answer).stdout)
    assert document["version"] == "2.1.0"
    (run,) = document["runs"]
    return run


def place_of(result):
    location = result["locations"][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location["region"]


def test_github_gets_a_command_for_each_annotation_that_is_not_silenced():
    report = report_of(
        GONE,
        Annotation("missing-name", "error", "quiet", "src/app.py", 4, silenced="dead code"),
        Annotation("deprecated", "warning", "going", "book.ipynb", 2, 1, cell=7),
        Annotation("case", "note", "known"),
    )
    result = written("github", report)
    assert obeyed(result) == [
        "::error file=src/app.py,line=3,col=5,title=missing-name::lib.old is gone",
        "::warning file=book.ipynb,title=deprecated::Cell 7, line 2: going",
        "::notice title=case::known",
    ]
    assert (result.exit_code, "\nIt breaks.\n" in result.stdout) == (1, True)


def test_github_is_told_why_a_step_fails_even_without_an_annotation():
    assert obeyed(written("github", report_of())) == ["::error title=repro::It breaks."]
    assert obeyed(written("github", report_of(status=Status.ANSWERED))) == []


def test_no_text_becomes_a_workflow_command():
    annotation = Annotation("rule", "error", LIKE_COMMANDS, "a,line=9::b\n%.py", 1)
    report = report_of(annotation, blocks=[Item(LIKE_COMMANDS)], error=HostFault(LIKE_COMMANDS))
    assert obeyed(written("github", report, warning=LIKE_COMMANDS)) == [
        "::error file=a%2Cline=9%3A%3Ab%0A%25.py,line=1,title=rule"
        "::100%250A%0A::error::one%0A::notice::two ##[error]three"
    ]


@pytest.mark.parametrize(("error", "status"), [(InputError, 2), (Inconclusive, 3), (HostFault, 4)])
def test_an_error_becomes_one_annotation_and_keeps_its_status(error, status):
    result = written("github", error("first\n::notice::second", "Try this."))
    (command,) = obeyed(result)
    assert re.fullmatch("::error title=repro::(Error|Cannot tell): first%0A::notice::second", command)
    assert (result.exit_code, "Try this." in result.stdout) == (status, True)


def test_the_jobs_summary_gets_the_markdown(tmp_path, monkeypatch):
    summary = tmp_path / "summary.md"
    summary.write_text("Earlier.\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    written("github", report_of(GONE, blocks=[Item("<b>")]))
    assert summary.read_text() == "Earlier.\n### It breaks.\n\n- \\<b\\>\n\n"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    result = written("github", report_of(status=Status.ANSWERED))
    assert (result.exit_code, "Cannot write the job's summary" in result.stdout) == (0, True)


def test_paths_count_from_the_top_of_the_repository(tmp_path, monkeypatch):
    (tmp_path / "service").mkdir()
    monkeypatch.chdir(tmp_path / "service")
    files = ["app.py", "../my lib/é#.py", str(tmp_path / "top.py"), str(tmp_path.parent / "outside.py")]
    results = sarif_run(report_of(*(Annotation("rule", "error", "gone", file, 1) for file in files)))["results"]
    uris = ["service/app.py", "my%20lib/%C3%A9%23.py", "top.py", (tmp_path.parent / "outside.py").as_uri()]
    assert [place_of(result)[0] for result in results] == uris


def test_sarif_gives_every_result_a_rule_and_a_place(tmp_path):
    (tmp_path / "requirements.txt").touch()
    in_cell = Annotation("missing-name", "warning", "going", "book.ipynb", 2, 4, cell=7)
    run = sarif_run(report_of(GONE, Annotation("case", "error", "known"), in_cell))
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert [(rules[result["ruleIndex"]], result["level"], *place_of(result)) for result in run["results"]] == [
        ("missing-name", "error", "src/app.py", {"startLine": 3, "startColumn": 5}),
        ("case", "error", "requirements.txt", {"startLine": 1}),
        ("missing-name", "warning", "book.ipynb", {"startLine": 1}),
    ]
    assert run["results"][2]["message"] == {"text": "Cell 7, line 2: going"}
    assert run["invocations"] == [{"executionSuccessful": True}]


def test_sarif_keeps_a_silenced_line_as_a_note_with_its_reason():
    (result,) = sarif_run(report_of(Annotation("rule", "error", "gone", "app.py", 1, silenced="dead code")))["results"]
    assert (result["level"], result["suppressions"]) == ("note", [{"kind": "inSource", "justification": "dead code"}])


def test_no_text_becomes_a_link_or_a_placeholder_in_sarif():
    (result,) = sarif_run(report_of(Annotation("rule", "error", "[a](b) [c\\](d) {0} {{1}} \x1b[31mx[0]")))["results"]
    assert result["message"] == {"text": "[a]\u2060(b) [c\\]\u2060(d) {{0}} {{{{1}}}} x[0]"}


@pytest.mark.parametrize("answer", [Inconclusive("It breaks."), report_of(status=Status.INCONCLUSIVE)])
def test_sarif_does_not_call_a_run_that_could_not_tell_successful(answer):
    (invocation,) = sarif_run(answer)["invocations"]
    assert invocation["executionSuccessful"] is False
    assert "It breaks." in invocation["toolExecutionNotifications"][0]["message"]["text"]
