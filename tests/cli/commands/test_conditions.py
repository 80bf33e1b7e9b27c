from repro.registry.published import publish
from tests.histories import results, write_case


def test_a_package_that_avoids_a_case_is_named_and_heeded(repro):
    case = write_case(repro.folder / "cases", unless=["codec"])
    publish(case, results(case, "pB"))
    for name, freeze in {"old": "lib==1.0", "new": "lib==1.1", "spared": "lib==1.1\ncodec==3.0"}.items():
        (repro.folder / f"{name}.txt").write_text(freeze)

    def check(before, after, status=0):
        return repro("check", "--env", f"{before}.txt", "--to-env", f"{after}.txt", "--cases", "cases", status=status)

    assert "or install codec" in check("old", "new", status=1).stdout
    assert check("old", "spared").stdout.startswith("This upgrade newly hits no known case.")
    assert "does not apply with codec; lib 1.1 is affected" in check("spared", "new", status=1).stdout
    assert "Not with: codec" in repro("show", case.id, "--cases", "cases").stdout
    assert "Not with: codec" in repro("find", "-t", "ValueError: widget is bent", "--cases", "cases").stdout


def test_a_release_from_before_a_cases_api_is_not_untested(repro):
    case = write_case(repro.folder / "cases", applies=["lib>=1.2"])
    publish(case, results(case, "..B"))
    (repro.folder / "old.txt").write_text("lib==1.0")

    def check(to, status=0):
        return repro("check", "--env", "old.txt", "--to", to, "--strict", "--cases", "cases", status=status).stdout

    assert check("lib==1.1").startswith("This upgrade newly hits no known case.")
    said = check("lib==1.2", status=1)
    assert said.startswith(f"This upgrade starts breaking {case.id}.")
    assert "move off" not in said
