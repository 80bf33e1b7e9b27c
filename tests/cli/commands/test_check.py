import pytest
from markdown_it import MarkdownIt

from repro.registry.case import load_case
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


def test_what_the_upgrade_leaves_alone_is_brief_and_named(check):
    text = check("--to", "lib==1.1", freeze="lib==1.0\nglue==3.0\npaint-shop==1.1\n").stdout
    assert "wet-paint  in packages that do not move" in text
    assert "Assumed unchanged: paint-shop." in text


def test_a_newly_hit_case_says_how_to_avoid_it_and_whether_it_may_be_old(check):
    text = check("--to", "lib==1.3", freeze="lib==0.9\nglue==2.0\n", status=1).stdout
    assert "to avoid this case: pin lib>=1.5, or move off glue<2.5" in text
    assert "it is not known whether it affects you already" in text
