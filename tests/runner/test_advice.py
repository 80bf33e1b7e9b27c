"""What a search blames, and what it advises, with real uv against the loopback index."""

from packaging.requirements import Requirement

FINE, BENT = "def work(): pass", "def work(): raise ValueError('bent')"


def bisect(repro, *more, status=0):
    return repro("bisect", repro.script(), "--pkg", "widget", "--json", *more, status=status)


def admitted(done, versions):
    return [version for version in versions if version in Requirement(done.result["pin"]).specifier]


def test_a_pin_does_not_reach_past_the_range_searched(repro, index):
    index.add_history("widget", "pbppbb")
    assert bisect(repro, "--bad", "1.1", "--to", "1.3").result["pin"] == "widget>=1.2,<=1.3"


def test_a_pin_knows_of_backports(repro, index):
    days = {"1.0.0": 1, "1.1.0": 2, "1.1.1": 9, "1.2.0": 3, "1.2.1": 9, "1.3.0": 4, "1.3.1": 8, "1.4.0": 10}
    for version, day in days.items():
        index.add("widget", version, BENT if day in (2, 3, 4) else FINE, date=f"2021-01-{day:02}")
    assert admitted(bisect(repro, "--bad", "1.1.0"), days) == ["1.3.1", "1.4.0"]


def test_a_bug_below_a_backported_fix_is_found(repro, index):
    days = {"1.3.0": 1, "1.4.0": 2, "1.5.0": 3, "1.5.1": 6, "1.5.2": 7, "1.6.0": 4}
    for version, day in days.items():
        index.add("widget", version, BENT if day in (3, 4) else FINE, date=f"2021-01-{day:02}")
    transitions = bisect(repro, "--bad", "1.6.0", "--from", "1.3.0").result["transitions"]
    assert [found["at"] for found in transitions] == ["1.5.0", "1.5.1", "1.6.0"]


def test_a_pin_does_not_fall_past_a_yanked_release(repro, index):
    for minor, code in enumerate([BENT, FINE, BENT]):
        index.add("widget", f"1.{minor}", code, date=f"2021-01-0{minor + 1}", yanked=code == FINE)
    assert bisect(repro, "--bad", "1.2").result["pin"] == "widget==1.1"


def test_a_dropped_dependency_is_the_release_s_doing_and_is_added(repro, index):
    index.add("gear", "1.0")
    index.add("gear", "2.0", date="2022-01-01")
    index.add("widget", "1.0", FINE, requires=["gear"], date="2021-01-01")
    index.add("widget", "1.1", FINE, date="2021-01-02")
    command = ("bisect", repro.script("import gear"), "--pkg", "widget", "--bad", "1.1")
    result = repro(*command, "--json").result
    assert [(found["cause"], found["dropped"]) for found in result["transitions"]] == [(["widget"], ["gear"])]
    assert (result["pin"], result["pin_remarks"][0][-9:]) == ("gear", "gear 2.0.")
    assert "widget 1.1 no longer installs gear" in repro(*command).stdout


def test_a_dependency_that_another_package_dropped_is_not_blamed_on_the_release(repro, index):
    index.add("gear", "1.0")
    index.add("helper", "1.0", requires=["gear"])
    index.add("helper", "2.0", date="2021-01-02")
    index.add_history("widget", "pp", requires=["helper"])
    result = repro("bisect", repro.script("import gear"), "--pkg", "widget", "--bad", "1.1", "--json").result
    assert ([found["cause"] for found in result["transitions"]], result["pin"]) == ([["gear"]], "gear")


def test_an_added_dependency_is_named_as_the_fix(repro, index):
    index.add("gear", "1.0")
    index.add("widget", "1.0", date="2021-01-01")
    index.add("widget", "1.1", requires=["gear"], date="2021-01-02")
    said = repro("bisect", repro.script("import gear"), "--pkg", "widget", "--bad", "1.0").stdout
    assert "widget 1.1 now installs gear" in said
    assert "Pin: widget>=1.1" in said


def needs_a_newer_helper(index):
    for minor in range(5):
        index.add("helper", f"1.{minor}", f"NEW = {minor >= 2}", date=f"2020-01-0{minor + 1}")
    index.add("widget", "1.0", FINE, date="2021-01-01", requires=["helper"])
    code = "import helper\ndef work():\n    if not helper.NEW: raise ValueError('bent')"
    index.add("widget", "1.1", code, date="2021-01-02", requires=["helper"])


def test_upgrading_a_held_package_that_is_too_old_comes_before_the_downgrade(repro, index):
    needs_a_newer_helper(index)
    said = repro("bisect", repro.script(), "--pkg", "widget", "--bad", "1.1", "--with", "helper==1.0").stdout
    assert said.index("Upgrade first: helper>=1.2") < said.index("Pin: widget<1.1") < said.index("a downgrade")


def test_culprit_advises_the_same_upgrade(repro, index):
    needs_a_newer_helper(index)
    good, bad = (repro.script(f"widget=={version}\nhelper==1.0", f"{version}.txt") for version in ("1.0", "1.1"))
    found = repro("culprit", repro.script(), "--good", good, "--bad", bad, "--json").json
    assert (found["upgrade"], found["pin"]) == ("helper>=1.2", "widget<=1.0")


def test_an_upgrade_that_does_not_help_is_not_advised(repro, index):
    index.add_history("helper", "pp")
    index.add_history("widget", "pb")
    assert bisect(repro, "--bad", "1.1", "--with", "helper==1.0").result["upgrade"] is None


def test_culprits_pin_does_not_reach_from_a_backported_fix_into_the_next_line(repro, index):
    for version, day in {"1.9.0": 1, "1.9.1": 4, "2.0": 2, "2.1": 3, "2.2": 5}.items():
        index.add("widget", version, BENT if day < 3 else FINE, date=f"2021-01-0{day}")
    good, bad = (repro.script(f"widget=={version}", f"{version}.txt") for version in ("2.2", "1.9.0"))
    pin = repro("culprit", repro.script(), "--good", good, "--bad", bad, "--json").json["pin"]
    assert [version in Requirement(pin).specifier for version in ("1.9.0", "2.0", "2.2")] == [False, False, True]
