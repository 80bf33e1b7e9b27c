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
