"""Scripts, tests and environments as users have them."""

import html
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from repro.registry.case import load_case, load_target
from repro.registry.errors import Inconclusive
from repro.runner.experiment import require_releases
from repro.runner.probe.variables import settings_digest


def test_siblings_includes_and_arguments_reach_the_probe_and_key_it(repro, index):
    index.add_history("widget", "pb")
    repro.script("from tools import check\n", "app/helper.py")
    repro.script("from .inner import check\n", "app/tools/__init__.py")
    repro.script("import widget\ncheck = widget.work\n", "app/tools/inner.py")
    repro.script("", "app/unrelated.py")
    repro.script("1", "data/rows.txt")
    script = repro.script("import sys, helper\nopen(sys.argv[1]).read()\nhelper.check()\n", "app/main.py")
    assert set(load_target(Path(script)).script.files) == {"helper.py", "tools/__init__.py", "tools/inner.py"}
    command = ("bisect", script, "--pkg", "widget", "--json")
    assert "--include data" in repro(*command, "--", "data/rows.txt", status=3).result["inconclusive"]
    command += ("--include", "data", "--", "data/rows.txt")
    assert repro(*command).transitions == [("broke", "1.1")]
    assert repro(*command).result["probes"] == 0
    before = load_target(Path(script)).script.digest
    repro.script("2", "data/rows.txt")
    assert repro(*command).result["probes"] == 8
    repro.script("check = print\n", "app/tools/inner.py")
    assert load_target(Path(script)).script.digest != before


def test_a_script_runs_one_probe_at_a_time_with_trackers_off(repro, index, tmp_path):
    index.add_history("widget", "pb")
    lock = str(tmp_path / "running")
    code = f"import os, time, widget\nos.mkdir({lock!r})\ntime.sleep(0.05)\nos.rmdir({lock!r})\n"
    script = repro.script(code + "assert os.environ['WANDB_MODE'] == 'disabled'\nwidget.work()")
    done = repro("bisect", script, "--pkg", "widget", "--json")
    assert (done.transitions, done.result["flaky"]) == ([("broke", "1.1")], {})


def test_variables_are_passed_by_name_and_secrets_are_not_stored(repro, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    monkeypatch.setenv("MODE", "quick")
    script = repro.script("import os\nprint(os.environ['SHOP_TOKEN'], os.environ['MODE'])")
    done = repro("run", script, "--pass-env", "SHOP_TOKEN", "--pass-env", "MODE", "--json")
    assert done.result["evidence"]["output"] == "<secret> quick\n"
    assert not any(b"hunter2" in file.read_bytes() for file in (tmp_path / "home").glob("results.*"))
    assert "hunter2" not in repro("run", script, "--pass-env", "A=hunter2", status=2).stderr


def test_hub_shares_the_model_cache_and_an_outage_is_a_fault(repro, monkeypatch, tmp_path):
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "7")
    monkeypatch.setattr("repro.runner.host.process._RETRY_PAUSES", ())
    seen = "[os.environ.get('HF_HUB_' + name) for name in ('CACHE', 'OFFLINE', 'ETAG_TIMEOUT')]"
    repro("run", repro.script(f"import os\nassert {seen} == [{str(tmp_path / 'hf/hub')!r}, None, '7']"), "--hub")
    repro("run", repro.script(f"import os\nassert {seen} == [None, '1', None]"))
    down = repro.script("raise OSError('503 Server Error: Service Unavailable')")
    assert "could not reach the network" in repro("run", down, "--hub", status=4).stderr
    repro("run", down, "--hub", "--match", "Error", status=4)


def test_env_holds_its_versions_for_run_bisect_and_new(repro, index):
    index.add_history("widget", "pbbp")
    index.add_history("gear", "pp")
    env, script = repro.script("gear==1.0\nwidget==1.1\nmine==3.dev0\n", "env.txt"), repro.script()
    done = repro("run", script, "--env", env, "--json", status=1)
    assert done.result["packages"] == {"gear": "1.0", "widget": "1.1"}
    assert "left out mine==3.dev0 (the index has no such package)" in done.stderr
    repro("run", script, "--env", env, "--with", "widget==1.3")
    searched = repro("bisect", script, "--env", env, "--pkg", "widget", "--json")
    assert searched.transitions == [("broke", "1.1"), ("fixed", "1.3")]
    assert "Learned at widget 1.1" in searched.stderr
    case = repro("new", script, "--env", env, "--pkg", "widget", "--json").json
    assert (case["reported"], case["hold"]) == ({"widget": "1.1"}, {"gear": "1.0"})


def test_versions_that_conflict_are_installed_as_stated(repro, index):
    index.add_history("widget", "p", requires=["gear<1.1"])
    index.add_history("gear", "pp")
    done = repro("run", repro.script(), "--env", repro.script("widget==1.0\ngear==1.1", "env.txt"), "--json")
    assert done.result["packages"] == {"widget": "1.0", "gear": "1.1"}


def test_an_existing_environment_is_used_and_not_changed(repro, index, monkeypatch):
    index.add_history("widget", "pb")
    env = repro.folder / "env"
    for command in (["venv", "-p", sys.executable, env], ["pip", "install", "-p", env, "widget"]):
        subprocess.run([find_uv_bin(), "--no-cache", "-q", *command], check=True)

    def files():
        return {path: path.lstat().st_mtime_ns for path in env.rglob("*")}

    before, index.status = files(), 503
    there = repro.script(f"import sys, widget\nassert sys.prefix == {str(env)!r}")
    assert repro("run", there, "--env", env, "--json").result["packages"] == {"widget": "1.1"}
    index.status = None
    monkeypatch.setenv("VIRTUAL_ENV", str(env))
    assert repro("culprit", repro.script(), "--good", "2021-01-01", "--json").json["culprits"][0]["at"] == "1.1"
    assert files() == before


TESTS = """
import pytest
from helpers import two

def test_passes(one): assert one + 1 == two
@pytest.mark.parametrize("n", [1, 2])
def test_each(n): assert n == 1
@pytest.mark.skip(reason="no GPU")
def test_skipped(): pass
@pytest.mark.xfail
def test_known(): raise ValueError("is bent")
def test_exits(): raise SystemExit(0)
"""


@pytest.mark.parametrize(
    ("node", "outcome", "detail"),
    [
        ("test_a.py::test_passes", "pass", ""),
        ("test_a.py::test_each[2]", "other-error", "AssertionError: assert 2 == 1"),
        ("test_a.py::test_skipped", "unavailable", "no GPU"),
        ("test_a.py::test_absent", "unavailable", "collected no test"),
        ("test_a.py::test_known", "other-error", "ValueError: is bent"),
        ("test_a.py::test_exits", "other-error", "SystemExit"),
        ("test_a.py", "other-error", "assert 2 == 1"),
        ("test_b.py::test_b", "other-error", "ModuleNotFoundError"),
        ("test_c.py", "unavailable", "skipped"),
        ("deep/test_d.py", "other-error", "ModuleNotFoundError"),
    ],
)
def test_a_pytest_node_passes_only_if_it_ran_and_passed(repro, monkeypatch, node, outcome, detail):
    repro.script("[pytest]\naddopts = --cov\n", "pytest.ini")
    repro.script("import pytest\n@pytest.fixture\ndef one(): return 1", "conftest.py")
    repro.script("two = 2", "tests/helpers.py")
    repro.script(TESTS, "tests/test_a.py")
    repro.script("import gone\ndef test_b(): pass", "tests/test_b.py")
    repro.script("import pytest\npytest.importorskip('gone')\ndef test_c(): pass", "tests/test_c.py")
    repro.script("import gone", "tests/deep/conftest.py")
    repro.script("def test_d(): pass", "tests/deep/test_d.py")
    # This interpreter has pytest, which the loopback index does not.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    options = ("--env", sys.executable, "--pass-env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "--json")
    result = repro("run", f"tests/{node}", *options, status=None).result
    assert result["outcome"] == outcome
    assert detail in result["detail"]


@pytest.mark.parametrize(
    ("name", "code", "by_pytest"),
    [
        ("a.py", "def test_x(): pass", True),
        ("a.py", "import pytest\ndef test_x(): pass\nif __name__ == '__main__': pytest.main()", True),
        ("a.py", "import unittest\nclass A(unittest.TestCase):\n    def test_x(self): pass", True),
        ("a.py", "import os\nos.getcwd()\ndef test_x(): pass", True),
        ("test_a.py", "print(1)\ndef test_x(): pass", True),
        ("test_a.py", "def test_x(): pass\ntest_x()", False),
        ("a.py", "def test(): pass\ndef train(): pass\ntrain()", False),
    ],
)
def test_a_file_of_tests_is_never_merely_imported(repro, name, code, by_pytest):
    assert (load_target(Path(repro.script(code, name))).selector is not None) == by_pytest


def test_a_setting_named_like_a_token_keys_the_result(repro, index, monkeypatch):
    index.add("widget", "1.0", "LIMIT = 100_000", date="2021-01-01")
    index.add("widget", "1.1", "LIMIT = 1000", date="2021-01-02")
    index.add("widget", "1.2", "LIMIT = 100", date="2021-01-03")
    code = "import os, widget\nif int(os.environ['MAX_NEW_TOKENS']) > widget.LIMIT: raise ValueError('too long')"
    command = ("bisect", repro.script(code), "--pkg", "widget", "--pass-env", "MAX_NEW_TOKENS", "--json")
    for value, broke in (("512", "1.2"), ("2048", "1.1")):
        monkeypatch.setenv("MAX_NEW_TOKENS", value)
        assert repro(*command).transitions == [("broke", broke)]


@pytest.mark.parametrize(
    ("name", "one", "other", "same"),
    [
        ("EOS_TOKEN", "</s>", "<|end|>", False),
        ("SORT_KEY", "name", "created_at_timestamp", False),
        ("USE_API_KEY", "0", "1", False),
        ("EOS_TOKEN", "50256", "50257", False),
        ("DB", "postgres://u:pw@h/one", "postgres://u:pw@h/two", False),
        ("DB", "postgres://u:old@h/one", "postgres://u:new@h/one", True),
        ("HF_TOKEN", "hf_" + "A" * 34, "hf_" + "B" * 34, True),
        ("DB_PASSWORD", "1234", "5678", True),
    ],
)
def test_only_a_credential_stays_out_of_the_key(repro, name, one, other, same):
    assert (settings_digest({name: one}) == settings_digest({name: other})) is same


def test_a_weak_secret_cannot_be_guessed_from_its_key_elsewhere(repro, monkeypatch):
    here = settings_digest({"SHOP_TOKEN": "hunter2"})
    assert settings_digest({"SHOP_TOKEN": "hunter2"}) == here
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "stranger"))
    assert settings_digest({"SHOP_TOKEN": "hunter2"}) != here


def test_a_cases_id_is_quoted_in_commands_to_paste(repro):
    table = '[tool.repro.repository]\nurl = "https://example.org/w"\nreported = "old"\nfirst = "old"'
    case = repro.case(table, name="cases/a b;c.py")
    with pytest.raises(Inconclusive) as refusal:
        require_releases(load_case(repro.folder / case))
    assert "`repro run 'a b;c'` or `repro bisect 'a b;c' " in refusal.value.remedy
    assert "repro run 'a b;c'" in repro("show", case).stdout
    assert "repro show 'a b;c'" in repro("find", "--text", "ValueError: is bent", "--cases", "cases").stdout
    repro("site", "--cases", "cases")
    pages = "".join(html.unescape(page.read_text()) for page in repro.folder.glob("repro-site/**/*.html"))
    assert "repro run 'a b;c'" in pages
