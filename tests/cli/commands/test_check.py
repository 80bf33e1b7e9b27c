import json
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from uv import find_uv_bin

from repro.registry.case import load_case
from repro.registry.exchange import to_text
from repro.registry.published import publish
from tests.histories import results
from tests.vectors import GROUPS, VECTORS, name_of, publish_hostile, publish_vectors


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    publish_vectors(folder)
    return folder


@pytest.fixture
def check(repro, cases):
    def run(*arguments, freeze="LIB==1.0\nglue==3.0\n", folder=cases, status=0):
        return repro("check", "--env", repro.script(freeze, "freeze.txt"), "--cases", folder, *arguments, status=status)

    return run


def frozen(versions):
    return "filler==1\n" + "".join(f"{name}=={v}\n" if v else f"{name}>=1\n" for name, v in versions.items())


@pytest.mark.parametrize("vector", VECTORS["upgrades"], ids=name_of)
def test_shared_vector(repro, check, vector):
    arguments = [
        "--to-env",
        repro.script(frozen(vector["after"]), "after.txt"),
        "--device",
        vector.get("device", "cpu"),
    ]
    given = {"freeze": frozen(vector["before"]), "status": 1 if "newly_hit" in vector else 0}
    answer = check(*arguments, "--json", **given).json
    assert {group: answer[group] for group in GROUPS} == {group: vector.get(group, []) for group in GROUPS}
    text = check(*arguments, **given).stdout
    assert all(case in text for group in GROUPS for case in vector.get(group, []))


def test_the_answer_says_what_it_rests_on(check):
    said = check("--to", "lib==1.4", status=1).stdout
    for part in (
        "lib 1.0 to 1.4: 1 newly hit, 0 fixed, 0 still hit, 0 untested.",
        "lib 1.0 passes; lib 1.4 is affected",
        "workaround, works on 1.4: Straighten the widget first.",
        "Nearest release that hits none of the known cases: lib==1.1",
        "Consulted 3 of 4 known cases, last measured 2026-03-01",
        "which may differ from yours",
    ):
        assert part in said
    assert "is affected (inferred)" in check("--to", "lib==1.3", status=1).stdout


def test_a_differing_companion_is_named(repro, check):
    case = load_case(repro.folder / repro.case(name="cases/bent.py", dependencies=["widget", "glue"]))
    publish(case, results(case, "pB"))
    said = check("--to", "widget==1.1", freeze="widget==1.0\nglue==3.0", folder="cases", status=1).stdout
    assert "measured beside glue 2.0 (you: 3.0)" in said


def test_strict_stops_at_the_untested(check):
    check("--to", "lib==9")
    check("--to", "lib==9", "--strict", status=3)
    check("--to", "lib==1.1", "--strict")


def test_a_changed_range_is_a_move_to_an_unknown_release(repro, check):
    answer = check("--to-env", repro.script("lib>=1.2", "after.txt"), "--json", freeze="lib>=1.0").json
    assert answer["unknown"] == ["bent-widget", "lost-sprocket"]


def test_several_targets_and_a_misspelt_one(check):
    said = check("--to", "lib==1.1", "libb==2").stdout
    assert "No case concerns libb" in said
    assert "Did you mean lib?" in said


def test_a_project_ignores_a_case_with_a_reason(repro, check):
    repro.script('[tool.repro.ignore]\nbent-widget = "No widgets here."\nbent-widgit = "Typo."', "pyproject.toml")
    said = check("--to", "lib==1.2").stdout
    assert "No widgets here." in said
    assert "no case bent-widgit to ignore. Did you mean bent-widget?" in said


@pytest.mark.parametrize("table", ['[tool.repro.ignore]\nbent-widget = " "', '[tool.repro]\nignore = ["a"]', "[tool"])
def test_a_bad_ignore_table_is_refused(repro, check, table):
    assert "mine.toml" in check("--to", "lib==1.2", "--config", repro.script(table, "mine.toml"), status=2).stderr


def test_ignoring_on_the_command_line_needs_a_reason_too(check):
    check("--to", "lib==1.2", "--ignore", "bent-widget", status=2)
    assert check("--to", "lib==1.2", "--ignore", "bent-widget=a=b", "--json").json["ignored"] == {"bent-widget": "a=b"}


@pytest.mark.parametrize("arguments", [[], ["lib==1.1"], ["--to", "lib", "--to-env", "freeze.txt"], ["--to", ""]])
def test_a_gate_without_one_target_does_not_pass(check, arguments):
    check(*arguments, status=2)


def test_markdown_keeps_strangers_text_as_text(repro, check):
    publish_hostile(repro.folder / "cases")
    said = check("--to", "lib==1.1", "--format", "markdown", folder="cases", status=1).stdout
    html = MarkdownIt().render(said)
    assert "<h4>Starts breaking</h4>" in html
    assert "&lt;img src=x" in html
    assert not any(part in html for part in ("<img", "<a ", "\x1b"))


class TestVerify:
    @pytest.fixture
    def verify(self, repro, index, check):
        """The results say that 1.1 passes and 1.2 does not. Beside the user's glue it is the other way round."""
        index.add("glue", "1.0")
        index.add("glue", "2.0", date="2020-06-01")
        bent = "def work():\n    raise ValueError('is bent')"
        index.add("widget", "1.0", "def work(): pass", date="2021-01-01", requires=["glue"])
        index.add("widget", "1.1", bent, date="2021-01-02", requires=["glue"])
        index.add("widget", "1.2", "def work(): pass", date="2021-01-03", requires=["glue>=2"])
        index.add("widget", "1.3", date="2021-01-04", requires=["absent"])
        case = load_case(repro.folder / repro.case(name="cases/bent.py"))
        publish(case, results(case, "ppB"))

        def run(*arguments, freeze="widget==1.0\nglue==1.0", status=0):
            return check("--verify", *arguments, freeze=freeze, folder="cases", status=status)

        return run

    def test_what_is_measured_replaces_what_was_looked_up(self, repro, verify):
        script = repro.script("import glue, widget\nassert glue.__version__ == '1.0'\nwidget.work()", "smoke.py")
        answer = verify("--to", "widget==1.1", "--script", script, "--json", status=1).json
        assert answer["newly_hit"] == ["bent", "smoke"]
        assert [each["before"]["outcome"] for each in answer["verified"]] == ["pass", "pass"]

    def test_scripts_and_cases_of_one_name_keep_their_own_answers(self, repro, verify):
        scripts = [repro.script(name="train/smoke.py"), repro.script("", "serve/smoke.py"), repro.script("", "bent.py")]
        answer = verify("--to", "widget==1.1", *(f"--script={path}" for path in scripts), "--json", status=1).json
        assert (answer["newly_hit"], answer["unknown_before"]) == (["bent", "train/smoke.py"], [])
        assert [ran["name"] for ran in answer["verified"]] == ["bent", *scripts]

    def test_a_case_that_passed_and_now_fails_another_way_is_reported(self, repro, index, check):
        index.add_history("widget", "pe")
        case = load_case(repro.folder / repro.case(name="cases/bent.py"))
        publish(case, results(case, "pp"))
        arguments, given = ("--verify", "--to", "widget==1.1"), {"freeze": "widget==1.0", "folder": "cases"}
        assert "before, passes; after, fails another way" in check(*arguments, **given).stdout
        assert check(*arguments, "--strict", "--json", **given, status=3).json["unknown"] == ["bent"]

    def test_versions_that_conflict_are_installed_as_stated(self, repro, index):
        index.add_history("widget", "pp", requires=["gear<1.1"])
        index.add_history("gear", "pp")
        env = repro.script("widget==1.0\ngear==1.1", "env.txt")
        said = repro("check", "--env", env, "--to", "widget==1.1", "--script", repro.script()).stdout
        assert "conflict, so they were installed as stated" in said

    def test_a_pin_in_the_way_moves_and_is_named(self, verify):
        said = verify("--to", "widget==1.2", freeze="widget==1.0\nglue==1.0\nour-own==0.1").stdout
        assert "0 newly hit" in said
        assert "also had to move glue 1.0 to 2.0" in said
        assert "Verified without our-own" in said

    def test_a_script_that_failed_before_too_cannot_tell(self, repro, verify):
        after = repro.script("widget==1.2\nglue==2.0", "after.txt")
        script = repro.script("raise SystemExit(1)", "smoke.py")
        assert verify("--to-env", after, "--script", script, "--json", status=3).json["unknown"] == ["smoke"]

    def test_an_upgrade_that_cannot_be_built_is_not_passed(self, verify):
        assert "Nothing was verified. The upgrade cannot be resolved" in verify("--to", "widget==1.3", status=3).stdout

    def test_another_version_never_stands_in_for_a_development_build(self, verify):
        said = verify("--to", "glue==2.0", "widget==1.0", freeze="widget==1.0.dev0\nglue==1.0", status=3).stdout
        assert "has a widget that is no release on the index" in said


def test_a_new_failure_of_another_kind_is_shown_unfolded(check):
    text = check("--to", "lib==1.6", "--format", "markdown").stdout.partition("<details>")[0]
    assert "lib 1.0 passes; lib 1.6 fails another way" in text
    assert "no module named glue" in text


def test_a_measured_crash_is_not_called_untested(check):
    text = check("--to", "lib==1.6").stdout
    assert "but the script of lost-sprocket crashes after it." in " ".join(text.split())
    assert "1 crashing, 0 untested" in text
    assert "Untested" not in text
    answer = check("--to", "lib==1.6", "--json", "--strict", status=3).json
    assert answer["crashes"] == {"lost-sprocket": "ImportError: no module named glue"}
    assert answer["unknown"] == ["lost-sprocket"]


def test_a_package_that_is_just_too_old_is_upgraded_first(check):
    text = check("--to", "lib==1.3", freeze="lib==1.0\nglue==2.0\n", status=1).stdout
    assert text.index("Upgrade glue too, which avoids old-glue: glue>=2.5") < text.index("Nearest release")
    assert "upgrade to glue>=2.5" in check("--to", "lib==1.4", freeze="lib==1.3\nglue==2.0\n").stdout


def test_what_the_upgrade_leaves_alone_is_brief_and_named(check):
    text = check("--to", "lib==1.1", freeze="lib==1.0\nglue==3.0\npaint-shop==1.1\n").stdout
    assert "wet-paint  in packages that you are not moving" in text
    assert "Assumed unchanged: paint-shop." in text


def test_a_newly_hit_case_says_how_to_avoid_it_and_whether_it_may_be_old(check):
    text = check("--to", "lib==1.3", freeze="lib==0.9\nglue==2.0\n", status=1).stdout
    assert "to avoid this case: upgrade to glue>=2.5 (not measured), or pin lib>=1.5" in text
    assert "it is not known whether it affects you already" in text


def test_a_hit_is_not_called_new_where_no_result_covers_the_old_version(check):
    text = check("--to", "lib==1.2", freeze="lib==0.9", status=1).stdout
    assert text.startswith("This upgrade hits bent-widget (unknown before).")
    assert "starts breaking" not in text.lower()
    for old, unknown in (("0.9", ["bent-widget"]), ("1.0", [])):
        answer = check("--to", "lib==1.2", "--json", freeze=f"lib=={old}", status=1).json
        assert (answer["newly_hit"], answer["unknown_before"]) == (["bent-widget"], unknown)
        assert answer["findings"][0]["unknown_before"] is bool(unknown)


def test_a_downgrade_is_called_one(check):
    assert "known cases: lib==1.1 (a downgrade)" in check("--to", "lib==1.7", freeze="lib==1.4", status=1).stdout
    assert "downgrade" not in check("--to", "lib==1.2", status=1).stdout


def test_a_release_that_is_only_listed_hides_no_hit(repro, check):
    case = load_case(repro.folder / repro.case(name="cases/bent.py"))
    publish(case, results(case, "pB"))
    (repro.folder / "theirs.jsonl").write_text(to_text(results(case, "p..", versions=["1.0", "1.1", "99.0"])))
    repro("import", "theirs.jsonl")
    said = check("--to", "widget", freeze="widget==1.0", folder="cases", status=1).stdout
    assert "No result covers widget 99.0, so this is the answer for 1.1." in said
    check("--to", "widget", "--strict", freeze="widget==1.1", folder="cases", status=3)


class TestGate:
    """On the cases that ship with repro."""

    def sides(self, repro, files, versions=("4.41.2", "4.42.3")):
        paths = [[repro.script(text.replace("@V", v), f"{v}/{name}") for name, text in files.items()] for v in versions]
        return "--env", paths[0][0], "--to-env", paths[1][0]

    @pytest.mark.parametrize(
        "files",
        [
            {"r.txt": "-c c.txt\npeft==0.11.1\n", "c.txt": "transformers==@V\n"},
            {"pyproject.toml": '[project]\nname = "app"\ndependencies = [\n    "transformers==@V",\n]\n'},
            {"Pipfile.lock": json.dumps({"_meta": {}, "default": {"transformers": {"version": "==@V"}}}, indent=4)},
        ],
    )
    def test_it_reads_ordinary_files(self, repro, files):
        repro("check", *self.sides(repro, files), status=1)

    def test_it_knows_condas_name_for_torch(self, repro):
        files = {"e.yml": "name: ml\ndependencies:\n  - python=3.11\n  - pytorch==@V\n"}
        repro("check", *self.sides(repro, files, ("2.5.1", "2.6.0")), status=1)

    def test_it_reads_a_uv_workspace(self, repro, index):
        project = '[project]\nname = "{}"\nversion = "0.1"\nrequires-python = ">=3.11"\n'
        files = {
            "pyproject.toml": project.format("root") + '[tool.uv.workspace]\nmembers = ["packages/*"]\n',
            "packages/trainer/pyproject.toml": project.format("trainer") + 'dependencies = ["transformers==@V"]\n',
        }
        self.sides(repro, files)
        for version in ("4.41.2", "4.42.3"):
            index.add("transformers", version)
            subprocess.run([find_uv_bin(), "lock", "-q", "--python", sys.executable], cwd=version, check=True)
        repro("check", "--env", "4.41.2/uv.lock", "--to-env", "4.42.3/uv.lock", status=1)

    @pytest.mark.parametrize(
        "text",
        [
            "six==1.16.0\n-r gone.txt\n",
            "six==1.16.0\n-c https://example.org/c.txt\n",
            "six==1.16.0\nidna==3.7\ntransformers=>@V\n",
            "six==1.16.0\nidna==3.7\ntransformers==${VERSION}\n",
            "six==1.16.0\ntransformers==4.40.0\ntransformers==@V\n",
            "transformers==4.40.0\ntransformers>=@V\n",
            "six==1.16.0\ngit+https://example.org/transformers.git@v@V\n",
            'from setuptools import setup\nsetup(install_requires=["transformers==@V"])\n',
            '[project]\ndynamic = ["dependencies"]\n[dependency-groups]\ndev = ["six==1.16.0"]\n',
            "dependencies:\n- six=1.16.0\n- transformers[version='@V']\n",
        ],
    )
    def test_it_does_not_pass_on_what_it_could_not_read(self, repro, text):
        assert "could not be read" in repro("check", *self.sides(repro, {"env": text}), status=3).stdout

    def test_an_unread_line_that_no_case_concerns_is_named_and_stops_nothing(self, repro):
        said = repro("check", *self.sides(repro, {"env": "six==1.16.0\nidna==3.7\nours=>@V\n"})).stdout
        assert "ours=>4.42.3 (not understood)" in said

    def test_a_bug_that_the_old_release_has_too_is_not_new(self, repro):
        answer = repro("check", *self.sides(repro, {"env": "datasets==@V"}, ("3.1.0", "3.6.0")), "--json", status=None)
        assert "datasets-json-floats" in answer.json["still_hit"]
