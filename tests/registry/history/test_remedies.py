import pytest
from packaging.requirements import Requirement

from repro.registry.history import histories_of, profile_of, symptom_in_words
from repro.registry.model import Symptom
from repro.registry.published import publish
from repro.registry.verdict.pins import above
from tests.histories import results, write_case

CODE = {"description": "Straighten it.", "code": "bend(gently=True)", "instead_of": "bend()"}
OLD_GLUE = {"hold": {"glue": "2.0"}, "applies": ["glue>=1,<2.5"]}


def measured(folder, strip, tried=None, yanked=(), **table):
    case = write_case(folder, **table)
    records = results(case, strip, yanked=yanked)
    for name, letters in (tried or {}).items():
        records += results(case, letters, name, yanked=yanked)
    return case, records


def profile(*arguments, **options):
    return profile_of(histories_of(*measured(*arguments, **options)))


def steps(advice):
    return [(remedy.kind, remedy.requirement or remedy.workaround, remedy.measured) for remedy in advice.remedies]


def holding(version):
    return {"other": {"description": "Move glue.", "hold": {"glue": version}}}


@pytest.mark.parametrize(
    ("strip", "table", "headline", "expected"),
    [
        ("pBp", {}, "Upgrade lib", [("upgrade", "lib>=1.2", True)]),
        ("pBB", {}, "No upgrade helps yet", [("downgrade", "lib<1.1", True)]),
        ("BBB", {"kind": "numerics"}, "No upgrade helps", []),
        ("BB.", {"kind": "numerics"}, "No upgrade is known to help", []),
        ("BBe", {"kind": "numerics"}, "No upgrade is known to help", []),
        ("BB.", {"kind": "numerics", "range": "<1.2"}, "No upgrade is known to help", []),
        ("BpB", {}, "No upgrade helps from 1.2 on", [("downgrade", "lib==1.1", True)]),
        ("pBp", {"yanked": ["1.2"]}, "No upgrade is known to help", [("downgrade", "lib<1.1", True)]),
        ("ppp", OLD_GLUE, "", []),
        ("pBB", OLD_GLUE, "Upgrade glue", [("upgrade-other", "glue>=2.5", False), ("downgrade", "lib<1.1", True)]),
        ("pBp", OLD_GLUE, "Upgrade lib", [("upgrade", "lib>=1.2", True), ("upgrade-other", "glue>=2.5", False)]),
        ("BBB", {"applies": ["glue>=2"]}, "No upgrade helps yet", []),
    ],
)
def test_the_headline_claims_no_more_than_is_known(tmp_path, strip, table, headline, expected):
    advice = profile(tmp_path, strip, **table).advice
    assert (advice.headline, steps(advice)) == (headline, expected)


@pytest.mark.parametrize(
    ("table", "version", "tried", "expected"),
    [
        (OLD_GLUE, "2.6", ".pp", [("upgrade-other", "glue>=2.6", True)]),
        (OLD_GLUE, "2.6", "...", [("upgrade-other", "glue>=2.6", False)]),
        (OLD_GLUE, "2.6", ".BB", []),
        ({}, "2.6", ".pp", [("upgrade-other", "glue==2.6", True)]),
        ({}, "1.0", ".pp", [("downgrade", "glue==1.0", True)]),
    ],
)
def test_a_workaround_that_moves_another_package(tmp_path, table, version, tried, expected):
    advice = profile(tmp_path, "BBB", {"other": tried}, workarounds=holding(version), **table).advice
    assert steps(advice) == expected


def test_a_workaround_with_code_still_calls_its_downgrade_one(tmp_path):
    ways = {"both": CODE | {"hold": {"glue": "1.0"}}}
    (remedy,) = profile(tmp_path, "BB", {"both": "pp"}, workarounds=ways).advice.remedies
    assert (remedy.requirement, remedy.basis[-1]) == ("glue==1.0", "That is a downgrade of glue.")


def test_a_downgrade_comes_after_what_works_on_the_newest_and_before_the_rest(tmp_path):
    ways = dict.fromkeys(("untried", "useless", "outdated", "working"), CODE)
    advice = profile(tmp_path, "pBB", {"useless": ".BB", "outdated": ".pB", "working": ".pp"}, workarounds=ways).advice
    assert [step for _, step, _ in steps(advice)] == ["working", "lib<1.1", "outdated", "untried"]
    assert "works on 1.1; does not help on 1.2" in advice.remedies[2].basis[0]


def test_show_advises_the_other_package_first(repro):
    ways = holding("2.5") | {"gently": CODE}
    publish(*measured(repro.folder / "cases", "pBB", {"other": ".pp"}, workarounds=ways, **OLD_GLUE))
    text = repro("show", "bent-widget", "--cases", "cases").stdout
    expected = ["Upgrade glue.", "glue>=2.5", "works on 1.1 to 1.2", "Downgrade lib: lib<1.1", "- bend()\n", "+ bend(g"]
    positions = [text.index(words) for words in [*expected, "affects 1.1 to 1.2, but only with an older glue"]]
    assert positions == sorted(positions)
    assert "not fixed" not in text


@pytest.mark.parametrize(
    ("condition", "newer"),
    [("<2.5,>1", ">=2.5"), ("<=2.5,<3", ">2.5"), ("==2.5+cpu", ">2.5"), ("==2.5.*", ">=2.6"), ("~=2.5.1", ">=2.6")],
)
def test_the_releases_above_a_condition(condition, newer):
    assert above(Requirement(f"glue{condition}")) == f"glue{newer}"


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"(same dtype|not for).*(signed char|\bChar\b)", "(same dtype or not for) … (signed char or Char)"),
        (r"(?s)\Aeq\(\) got m(at)?1\s+\[x[*]\]$", "eq() got mat1 [x*]"),
        (r"is [\d.]+x, \d+\.\d{1,3} of [^']*?(?!no)(?P<end>v2\.6)", "is <number>x, <number> of … v2.6"),
    ],
)
def test_a_pattern_is_put_into_words(pattern, words):
    assert symptom_in_words(Symptom(raises="TypeError", match=pattern)) == f"TypeError: {words}"
