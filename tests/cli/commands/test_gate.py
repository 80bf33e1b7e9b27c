"""`repro gate`, and the GitHub Action and the pre-commit hook that run it."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from repro.registry.stated import LOCK_FILES
from tests.repositories import Checkout
from tests.vectors import publish_vectors

ROOT = Path(__file__).parents[3]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
(HOOK,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    publish_vectors(folder)
    return folder


@pytest.fixture
def project(repro, cases, monkeypatch):
    """Its last commit has lib 1.0, and its work tree 1.4, which newly hits a case."""
    monkeypatch.setenv("REPRO_CASES", str(cases))
    monkeypatch.delenv("PRE_COMMIT_FROM_REF", raising=False)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    checkout = Checkout(repro.folder)
    checkout.commit({"requirements.txt": "lib==1.0\nglue==3.0\n", "src/app.py": "import lib\n"})
    checkout.write({"requirements.txt": "lib==1.4\nglue==3.0\n"})
    return checkout


def run_action(folder, temporary, **inputs):
    """Its last step, as a runner would run it, with the repro under test as the one that was installed."""
    step = ACTION["runs"]["steps"][-1]
    values = {name: declared["default"] for name, declared in ACTION["inputs"].items()} | inputs

    def filled(expression):
        return values[re.fullmatch(r"\$\{\{ inputs\.([\w-]+) \}\}", expression)[1]]

    (temporary / "repro-gate").mkdir()
    (temporary / "repro-gate/bin").symlink_to(Path(sys.executable).parent)
    variables = {"RUNNER_TEMP": str(temporary), "GITHUB_STEP_SUMMARY": str(temporary / "summary.md")}
    variables |= {name: filled(expression) for name, expression in step["env"].items()}
    command, cwd = ["bash", "-eo", "pipefail", "-c", step["run"]], folder / filled(step["working-directory"])
    return subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False)


def test_the_answer_is_that_of_check(repro, project):
    gated = repro("gate", "--json", status=1).json
    old = repro.script("lib==1.0\nglue==3.0\n", "old.txt")
    assert gated == repro("check", "--env", old, "--to-env", "requirements.txt", "--code", ".", "--json", status=1).json
    (hit,) = gated["newly_hit"]
    assert repro("gate", "--ignore", f"{hit}=not used here", "--json").json["ignored"] == {hit: "not used here"}


def test_a_broken_line_fails_the_gate_only_in_the_code_that_is_named(repro, project):
    project.commit({"requirements.txt": "huggingface-hub==0.25.2\n"})
    old_import = "from huggingface_hub import cached_download\n"
    project.write({"requirements.txt": "huggingface-hub==0.26.0\n", "tools/fetch.py": old_import})
    assert "::error file=tools/fetch.py,line=1," in repro("gate", "--format", "github", status=1).stdout
    assert repro("gate", "--code", "src", "--json").json["code"] == []


def test_without_an_upgrade_it_passes_in_every_format(repro, project):
    project.commit({})
    assert repro("gate").stdout.startswith("No version has changed since")
    assert list(repro("gate", "--json").json) == ["no_upgrade"]
    assert repro("gate", "--format", "sarif").json["runs"][0]["results"] == []
    assert "::error" not in repro("gate", "--format", "github").stdout


def test_wrong_options_are_refused_even_without_an_upgrade(repro, project, monkeypatch):
    project.commit({})
    assert "--strickt" in repro("gate", "--strickt", status=2).stderr
    assert "--to-env=x is not for gate" in repro("gate", "--to-env=x", status=2).stderr
    monkeypatch.setenv("REPRO_GATE_OPTIONS", "--code 'src")
    assert "REPRO_GATE_OPTIONS: No closing quotation" in repro("gate", status=2).stderr


def test_the_action_fails_a_pull_request_and_expands_no_input(project, tmp_path):
    name = "my $(echo pins).txt"
    base = project.commit({name: "lib==1.0\nglue==3.0\n", "`echo src`/app.py": "import lib\n"})
    project.commit({name: "lib==1.4\nglue==3.0\n"})
    done = run_action(project.path, tmp_path, base=base, file=name, options="--code '`echo src`'\n--strict")
    assert (done.returncode, done.stderr) == (1, "")
    assert f"Checking {name} against {base[:12]}." in done.stdout
    assert re.search("(?m)^::error ", done.stdout)
    assert (tmp_path / "summary.md").read_text().startswith("### ")


def test_the_action_does_not_pass_an_event_that_has_no_base(project, tmp_path):
    done = run_action(project.path, tmp_path, base="")
    assert done.returncode == 2
    assert "::error title=repro::Error: No base commit is named." in done.stdout


def test_no_expression_is_written_into_the_actions_scripts():
    assert [step["name"] for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []


def test_the_manual_lists_the_actions_inputs():
    assert [name for name in ACTION["inputs"] if f"| `{name}` |" not in (ROOT / "docs/gating.md").read_text()] == []


def test_the_hook_compares_with_head_or_with_the_start_of_a_range(repro, project, monkeypatch):
    _, *arguments = shlex.split(HOOK["entry"])
    assert "Checking requirements.txt" in repro(*arguments, status=1).stderr
    project.commit({})
    repro(*arguments, status=0)
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~1")
    repro(*arguments, status=1)


def test_the_hook_runs_for_dependency_files_only():
    watched = [*LOCK_FILES, "app/uv.lock", "dev-requirements.txt", "requirements/gpu.txt", "pyproject.toml", "Pipfile"]
    others = ["src/requirements.py", "notes.txt", "Cargo.lock"]
    assert [name for name in (*watched, *others) if re.search(HOOK["files"], name)] == watched
