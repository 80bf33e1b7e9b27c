import itertools
import re

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.checking.upgrade import assess_upgrade
from repro.registry.lookup import load_profiles
from tests.site.looking import cases_in
from tests.vectors import ALTERNATIVES, GROUPS, VECTORS

pytestmark = pytest.mark.browser

ASSESS = """(questions) => questions.map(({ before, after, device }) => {
  const [old, now] = [before, after].map((versions) => new Map(Object.entries(versions)));
  const upgrade = reproUpgrade.assess(reproData, old, now, device);
  const alternatives = (key) => Object.fromEntries(upgrade.moves.map((move) => [move.package, move[key]]));
  return {
    findings: upgrade.findings.map(({ entry, change }) => [change, entry.id]),
    conditional: upgrade.conditional.map(({ entry }) => entry.id),
    hits_none: alternatives("hitsNone"),
    hits_nothing_new: alternatives("hitsNothingNew"),
  };
})"""


def test_an_upgrade_from_picker_to_evidence(visit, root, expect):
    page = visit(f"{root}/index.html")
    page.select_option("[name=from]", "1.0")
    page.select_option("[name=to]", "1.4")
    page.get_by_role("button", name="Check the upgrade").click()
    expect(page.locator("#nearest")).to_contain_text("hits none of the known cases is 1.1")
    assert (cases_in(page, "#newly_hit"), cases_in(page, "#conditional")) == (["bent-widget"], ["old-glue"])
    expect(page.locator("#newly_hit")).to_contain_text("measured to work on 1.4")

    page.locator("#own summary").click()
    page.fill("#freeze", "# mine\r\nLIB==1.2\r\nGlue==2.4+cu121\r\nsecret-project==1.0\r\n")
    assert "secret" not in page.url
    page = visit(page.url)
    assert (cases_in(page, "#newly_hit"), cases_in(page, "#still_hit")) == (["old-glue"], ["bent-widget"])

    page.locator("#newly_hit").get_by_role("link", name="1.4 affected").click()
    expect(page.locator("[id='1.4']")).to_be_in_viewport()
    expect(page.locator("[id='1.4']")).to_contain_text("cannot import name 'StickyMess'")


def test_a_hit_from_an_unmeasured_release_is_unknown_before(visit, site, expect):
    page = visit(f"{site.as_uri()}/upgrade.html?package=lib&from=1.5&to=1.7")
    assert (cases_in(page, "#newly_hit"), cases_in(page, "#unknown_before")) == ([], ["lost-sprocket"])
    expect(page.locator("#nearest")).to_contain_text("is 1.1. That is a downgrade.")


def test_an_address_that_names_nothing_known_gets_no_reassurance(visit, site, expect):
    page = visit(f"{site.as_uri()}/upgrade.html?package=<b>nope</b>&from=1&to=2")
    expect(page.locator("#answer")).to_have_text(re.compile("^No case is about <b>nope</b>"))
    page = visit(f"{site.as_uri()}/upgrade.html?package=LIB&from=1.0&to=99")
    assert cases_in(page, "#unknown") == ["bent-widget", "lost-sprocket"]


def test_shared_upgrade_vectors(visit, site):
    answers = visit(f"{site.as_uri()}/upgrade.html").evaluate(ASSESS, VECTORS["upgrades"])
    for vector, answer in zip(VECTORS["upgrades"], answers, strict=True):
        found = [*answer["findings"], *(("conditional", case) for case in answer["conditional"])]
        for group in GROUPS:
            assert [case for change, case in found if change == group] == vector.get(group, []), vector["name"]
        for kind in ALTERNATIVES:
            for package, version in vector.get(kind, {}).items():
                assert (answer[kind][package] or {}).get("version", "") == version, vector["name"]


def test_every_upgrade_gets_the_terminals_answer(visit, site, catalog):
    profiles = load_profiles(catalog.cases.values())
    versions = [f"1.{minor}" for minor in range(12)]
    questions = [
        {"before": {"lib": old} | glue, "after": {"lib": new} | glue, "device": device}
        for old, new in itertools.product(versions, repeat=2)
        for glue, device in (({}, "cpu"), ({"glue": "2.0"}, "cpu"), ({"glue": ""}, "cuda"))
    ]
    answers = visit(f"{site.as_uri()}/upgrade.html").evaluate(ASSESS, questions)
    for question, answer in zip(questions, answers, strict=True):
        upgrade = assess_upgrade(profiles, **question)
        assert answer == {
            "findings": [[each.change, each.profile.case.id] for each in upgrade.findings],
            "conditional": [each.profile.case.id for each in upgrade.conditional],
            **{
                kind: {move.package: getattr(move, kind) and vars(getattr(move, kind)) for move in upgrade.moves}
                for kind in ALTERNATIVES
            },
        }, question


def test_versions_compare_as_in_python(visit, site):
    versions = "2 2.4.9 2.5.dev1 2.5a0 2.5rc1.dev2 2.5rc1 2.5 2.5.0 2.5.post1 2.5.post2 2.5.1 2.10 3 1!1".split()  # noqa: SIM905
    clauses = [operator + bound for operator in ("<", "<=", ">", ">=", "==", "!=", "~=") for bound in versions[1:-2]]
    pairs = list(itertools.product(versions, [*clauses, "==2.5.*", "!=2.*", "<3,>=2.5"]))
    answers = visit(f"{site.as_uri()}/upgrade.html").evaluate(
        """(pairs) => pairs.map(([version, clause]) =>
             reproVersions.meets(reproVersions.parse(version), reproVersions.requirement("glue" + clause)))""",
        [list(pair) for pair in pairs],
    )
    expected = [SpecifierSet(clause).contains(Version(version), prereleases=True) for version, clause in pairs]
    assert [pair for pair, one, other in zip(pairs, answers, expected, strict=True) if one != other] == []


def test_freezes_and_lists_are_read(visit, site):
    text = """Package  Version
        -------  -------
        Huggingface_Hub  0.24.7
        pytorch  2.3.1  py3.11_cuda12.1  pytorch
        peft[dev]==0.11.1 \\
            --hash=sha256:00
        trl @ git+https://example.org/trl@abc
        -e git+https://example.org/lib@abc#egg=lib
        numpy>=1.26 ; python_version > "3"
    """
    read = visit(f"{site.as_uri()}/upgrade.html").evaluate(
        "(t) => Object.fromEntries(reproVersions.readFreeze(t))", text
    )
    assert read == {"huggingface-hub": "0.24.7", "torch": "2.3.1", "peft": "0.11.1", "trl": "", "lib": "", "numpy": ""}
