"""`matrix --sample new --publish` runs unattended, each time on a machine that has only what was published."""

import itertools
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from repro.registry.errors import TransientFault
from repro.runner.host import machine
from repro.runner.uv.failure import read_failure
from tests.index import BEHAVIOURS
from tests.runner.matrix.test_measuring import WITH_WORKAROUND, cells
from tests.workbench import wait_until

JOBS = yaml.safe_load((Path(__file__).parents[3] / ".github/workflows/refresh.yml").read_text())["jobs"]


@pytest.fixture
def refresh(repro, monkeypatch):
    homes = itertools.count()

    def run(sample="new", status=0):
        monkeypatch.setenv("REPRO_HOME", str(repro.folder / f"home{next(homes)}"))
        return repro("matrix", "--cases", "cases", "--sample", sample, "--publish", "--json", status=status)

    repro.case(name="cases/bent.py")
    return run


def release(index, version, letter, date, **more):
    index.add("widget", version, f"def work():\n    {BEHAVIOURS[letter]}", date=date, **more)


def published(repro, case="bent"):
    return (repro.folder / f"cases/results/{case}.jsonl").read_bytes()


def test_a_back_port_is_measured_and_not_inferred(refresh, index):
    index.add_history("widget", "bpp")
    refresh("all")
    release(index, "1.1.1", "b", "2021-06-01")
    assert cells(refresh()) == [(None, "1.1.1", "bug")]
    assert cells(refresh()) == []


def test_a_release_waits_until_its_day_is_over(refresh, index):
    index.add_history("widget", "pb")
    refresh("all")
    release(index, "1.2", "p", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    assert cells(refresh()) == []


def test_each_change_is_reported_and_new_bugs_get_their_workaround(refresh, repro, index):
    repro.case('[tool.repro.workarounds]\nskip = "Skip it."', WITH_WORKAROUND, "cases/bent.py")
    index.add_history("widget", "p")
    refresh("all")
    index.add_history("widget", "pbp")
    done = refresh()
    assert cells(done) == [(None, "1.1", "bug"), (None, "1.2", "pass"), ("skip", "1.1", "pass")]
    assert [cell["previous"] for cell in done.json["results"] if cell["changed"]] == ["pass", "bug"]


def test_a_fault_holds_back_only_its_own_case(refresh, repro, index):
    repro.case(name="cases/glued.py", dependencies=("widget", "glue"))
    index.add("glue", "1.0")
    index.add_history("widget", "b")
    refresh("all")
    before = {case: published(repro, case) for case in ("bent", "glued")}
    index.add_history("widget", "bb")
    index.status_for["glue"] = 403
    assert list(refresh(status=4).json["withheld"]) == ["glued"]
    assert {case: published(repro, case) == before[case] for case in before} == {"bent": False, "glued": True}


def test_a_refusal_is_asked_again_and_an_older_store_does_not_bring_it_back(refresh, repro, index, monkeypatch):
    index.add_history("widget", "b")
    release(index, "1.1", "p", "2021-06-01", requires=["glue"])
    assert cells(refresh("all"))[-1] == (None, "1.1", "unavailable")
    assert cells(refresh()) == []
    index.add("glue", "1.0")
    assert cells(refresh()) == [(None, "1.1", "pass")]
    corrected = published(repro)
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "home0"))
    repro("matrix", "--cases", "cases", "--publish")
    assert published(repro) == corrected


def test_an_edited_case_keeps_its_stale_results_for_lint_to_report(refresh, repro, index):
    index.add_history("widget", "bp")
    refresh("all")
    before = published(repro)
    repro.case(code="import widget  # edited\nwidget.work()\n", name="cases/bent.py")
    assert "the code has changed" in refresh(status=2).stderr
    assert published(repro) == before


@pytest.mark.parametrize("host_matters", [False, True])
def test_a_boundary_is_published_only_if_one_host_saw_both_sides(refresh, repro, index, monkeypatch, host_matters):
    immune = repro.folder / "immune"
    repro.case(code=f"import os, widget\nos.path.exists({str(immune)!r}) or widget.work()\n", name="cases/bent.py")
    index.add_history("widget", "b")
    refresh("all")
    before = published(repro)
    monkeypatch.setattr(machine, "processor_name", lambda: "another processor")
    if host_matters:
        immune.touch()
    index.add_history("widget", "bb" if host_matters else "bp")
    done = refresh(status=3 if host_matters else 0)
    assert done.json["probes"] == 2
    assert (published(repro) == before, "the host may be the cause" in done.stderr) == (host_matters, host_matters)


def test_a_failed_build_publishes_no_local_folder(refresh, repro, index):
    index.add_history("widget", "b")
    index.add_sdist("widget", "1.1", date="2021-06-01", builds=False)
    refresh("all")
    assert b"no compiler for this" in published(repro)
    assert str(repro.folder).encode() not in published(repro)


def test_a_build_that_met_an_outage_is_a_fault():
    with pytest.raises(TransientFault):
        read_failure("error: Failed to build `widget==1.1`\nURLError: Temporary failure in name resolution")


def test_the_workflow_keeps_the_finished_cases_when_time_runs_out(refresh, repro, index):
    job = JOBS["measure"]
    whole, rescue = (step for step in job["steps"] if "repro matrix" in step.get("run", ""))
    assert whole["timeout-minutes"] + rescue["timeout-minutes"] < job["timeout-minutes"]

    index.add_history("widget", "b")
    refresh("all")
    index.add_history("widget", "bp")
    repro.case(name="cases/endless.py", code="import time\ntime.sleep(600)")
    before = published(repro)
    variables = os.environ | {"CASES": "cases", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    variables["REPRO_HOME"] = str(repro.folder / "next-day")
    with subprocess.Popen(["bash", "-ec", rescue["run"]], env=variables, start_new_session=True) as step:
        try:
            wait_until(lambda: published(repro) != before)
        finally:
            os.killpg(step.pid, signal.SIGTERM)
    assert b'"1.1"' in published(repro)


def test_the_workflow_keeps_one_pull_request_that_says_what_changed(tmp_path):
    def shell(script):
        variables = {"CASES": "cases", "API_HISTORY": "api", "RUNNER_TEMP": str(tmp_path)}
        variables |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
        return subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=variables, text=True)

    def propose(*files):
        made = "".join(f"mkdir -p $(dirname {file}); echo new > {file}\n" for file in files)
        shell(f"rm -rf clone; git clone -q remote clone; cd clone\n{made}{JOBS['propose']['steps'][-1]['run']}")

    gh = tmp_path / "gh"
    gh.write_text("#!/bin/sh\nif [ $2 = list ]; then [ ! -e ../calls ] || echo 7; else echo $2 $3 >> ../calls; fi\n")
    gh.chmod(0o755)
    shell("git init -q -b main remote; git -C remote -c user.name=a -c user.email=a@b commit -q --allow-empty -m one")
    (tmp_path / "summaries").mkdir()
    (tmp_path / "summaries/cases.md").write_text("1 outcome changed.\n<details><summary>a timeline</summary>\n")
    (tmp_path / "summaries/grids.md").write_text("2 grids changed.\n")

    propose()
    assert not (tmp_path / "calls").exists()
    propose("cases/results/bent.jsonl")
    propose("cases/results/bent.jsonl", "cases/grids/results/a-b.json", "api/lib/1.zip", "cases/results/stray.py")
    assert (tmp_path / "calls").read_text() == "create --head\nedit 7\n"
    proposed = shell("git -C remote diff --name-only main refresh").split()
    assert proposed == ["api/lib/1.zip", "cases/grids/results/a-b.json", "cases/results/bent.jsonl"]
    assert list(filter(None, (tmp_path / "body.md").read_text().splitlines())) == [
        *("## Cases", "1 outcome changed.", "## Grids", "2 grids changed."),
        *("## API history", "This part did not finish."),
    ]
