"""The browser's scripts give the terminal's answers."""

import itertools
import json

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.checking.upgrade import assess_upgrade
from repro.registry.grids.pairs import within_working_regions
from repro.registry.lookup import load_profiles
from repro.registry.stated import parse_environment
from tests.environments import READABLE, REFUSED
from tests.environments import expected_of as stated_in
from tests.stacks import STACK, expected_of, in_brief, in_full
from tests.vectors import ALTERNATIVES, GROUPS, VECTORS

pytestmark = pytest.mark.browser

ASSESS = """async (questions) => {
  await reproUpgradeData.load(reproReleases.map(({ name }) => name));
  return questions.map(({ before, after, device }) => {
    const [old, now] = [before, after].map((versions) => new Map(Object.entries(versions)));
    const upgrade = reproUpgrade.assess(old, now, { device });
    const alternatives = (key) => Object.fromEntries(upgrade.moves.map((move) => [move.package, move[key]]));
    return {
      findings: upgrade.findings.map(({ entry, change, crash }) => [change, entry.id, crash?.error ?? null]),
      conditional: upgrade.conditional.map(({ entry }) => entry.id),
      hits_none: alternatives("hitsNone"),
      hits_nothing_new: alternatives("hitsNothingNew"),
    };
  });
}"""
CHECK = """(questions) => Promise.all(questions.map(async ({ before, to, python }) => {
  const [versions, targets] = [before, to].map((each) => new Map(Object.entries(each)));
  const answer = await reproCheck({ before: versions, targets, python });
  const { forced, forcedHits, unmet, pairs, grids, install, findings } = answer;
  return {
    forced,
    forced_hits: forcedHits,
    unmet: unmet.map(({ text }) => text),
    pairs: pairs.map(({ conflicts, nearest }) =>
      [conflicts.map(({ name, atImport, isNew }) => [name, atImport, isNew]), Object.fromEntries(nearest)]),
    grids: grids.map(({ stated, cell, fails, failedBefore }) => [stated, cell.state, fails && !failedBefore]),
    unknown_before: grids.map(({ unknownBefore }) => unknownBefore),
    undecided: grids.map(({ newlyUndecided }) => newlyUndecided),
    for_another_python: answer.forAnotherPython,
    nearest: grids.filter(({ fails }) => fails).map(({ nearest }) => Object.fromEntries(nearest)),
    moved_with: ["1.0", "1.4"].map((version) => answer.movedWith(["lib", version])),
    install: install && {
      chosen: install.chosen,
      newly_hit: install.newlyHit.map(({ id }) => id),
      unproven: install.unproven,
    },
    held_back: answer.heldBack,
    unchecked: answer.unchecked,
    conditional_crashes: answer.conditional.filter(({ crash }) => crash).map(({ entry }) => entry.id),
    findings: findings.map(({ change, entry }) => [change, entry.id]),
  };
}))"""
READ = """async (texts) => {
  await reproWidgets.loadScript("assets/stated/read.js");
  const read = ({ packages, python, leftOut }) =>
    [Object.fromEntries(packages), python, leftOut.map((it) => [it.package, it.doubtful, it.unread, it.reason])];
  return Promise.all(texts.map((text) =>
    reproStated.read(text).then(read, (error) => error instanceof reproStated.Unreadable && error.message)));
}"""


def asked(page, script, questions):
    """As JSON, which crosses to the browser far quicker than Playwright's own form."""
    wrapped = f"async (text) => JSON.stringify(await ({script})(JSON.parse(text)))"
    return json.loads(page.evaluate(wrapped, json.dumps(questions)))


def test_the_known_cases(visit, site, catalog):
    page = visit(f"{site.as_uri()}/upgrade.html")
    for vector, answer in zip(VECTORS["upgrades"], asked(page, ASSESS, VECTORS["upgrades"]), strict=True):
        found = [*answer["findings"], *(("conditional", case, None) for case in answer["conditional"])]
        for group in GROUPS:
            assert [case for change, case, _ in found if change == group] == vector.get(group, []), vector["name"]
        for kind in ALTERNATIVES:
            for package, version in vector.get(kind, {}).items():
                assert (answer[kind][package] or {}).get("version", "") == version, vector["name"]

    profiles = load_profiles(catalog.cases.values())
    questions = [
        {"before": {"lib": old} | glue, "after": {"lib": new} | glue, "device": device}
        for old, new in itertools.product([f"1.{minor}" for minor in range(12)], repeat=2)
        for glue, device in (({}, "cpu"), ({"glue": "2.0"}, "cpu"), ({"glue": ""}, "cuda"))
    ]
    for question, answer in zip(questions, asked(page, ASSESS, questions), strict=True):
        upgrade = assess_upgrade(profiles, **question)
        assert answer == {
            "findings": [[each.change, each.profile.case.id, each.crash] for each in upgrade.findings],
            "conditional": [each.profile.case.id for each in upgrade.conditional],
            **{
                kind: {move.package: getattr(move, kind) and vars(getattr(move, kind)) for move in upgrade.moves}
                for kind in ALTERNATIVES
            },
        }, question


def test_a_whole_stack(visit, stack, stack_site):
    page = visit(f"{stack_site}/upgrade.html")
    for vector, answer in zip(STACK["upgrades"], asked(page, CHECK, STACK["upgrades"]), strict=True):
        brief = in_brief(answer)
        for group in ("newly_hit", "fixed", "unknown"):
            brief[group] = [case for change, case in answer["findings"] if change == group]
        assert brief == expected_of(vector, brief), vector["name"]

    stacks = ["1.0 1.0 1.0 1.0 1.1", "1.1 1.1 1.1 1.1.2 1.2", "1.3 1.2 1.1 1.2 1.3", "1.3 1.3 1.2 0.9 1.1"]
    questions = [
        {
            "before": dict(zip(("lib", "hub", "tuner", "glue", "wax"), versions.split(), strict=True), spec="2.1"),
            "to": {name: version for name, version in {"lib": lib, "tuner": tuner, "hub": hub}.items() if version},
            "python": python,
        }
        for versions, python in zip(stacks, (None, "3.11", "3.12", None), strict=True)
        for lib, tuner, hub in itertools.product(["1.0", "1.2", "1.3", "latest"], ["", "1.1", "latest"], ["", "1.3"])
    ]
    questions.append({"before": {"lib": "1.2", "glue": "1.2"}, "to": {"glue": "1.3"}})
    questions.append({"before": {"lib": "0.9", "glue": "1.3"}, "to": {"lib": "1.0"}})
    questions += [
        {"before": {"audio": audio, "core": "1.0", "frame": "1.5", "kernel": "3.2", "tuner": "1.0"}, "to": to}
        for audio in ("1.0", "1.0.dev0")
        for to in ({"core": "1.1"}, {"core": "latest"}, {"core": "1.1", "audio": "latest"})
    ]
    for question, answer in zip(questions, asked(page, CHECK, questions), strict=True):
        del answer["findings"]
        assert answer == in_full(stack.check(**question)), question

    narrow = """(questions) => questions.map(([text, versions]) =>
      reproPairs.withinWorkingRegions(text, new Map(Object.entries(versions)),
        reproPairs.gridsOf(["glue", "wax"], "cpu")))"""
    texts = [
        "glue",
        "glue>=1.1",
        "glue==1.0",
        "glue<1.3",
        "lib>=1.0.3,!=1.2,<=1.4",
        "lib<1.2",
        "hub>1",
        "wax",
        "wax==1.1",
    ]
    pins = [
        (text, dict.fromkeys(("lib", other), f"1.{minor}"))
        for text in texts
        for minor in range(6)
        for other in ("glue", "wax")
    ]
    assert asked(page, narrow, pins) == [within_working_regions(*pin, stack.grids) for pin in pins]


def test_every_format_that_is_pasted(visit, site):
    page = visit(f"{site.as_uri()}/upgrade.html")
    for saved in (str, lambda text: "\ufeff" + text.replace("\n", "\r\n")):
        answers = asked(page, READ, [saved(vector["text"]) for vector in READABLE.values()])
        for (name, vector), (packages, python, left_out) in zip(READABLE.items(), answers, strict=True):
            in_doubt = [package or "" for package, doubtful, _, _ in left_out if doubtful]
            assert (packages, python, in_doubt) == stated_in(vector), name
            lines = parse_environment(vector["text"]).left_out
            assert left_out == [[line.package, line.doubtful, line.unread, line.reason] for line in lines], name
    answers = asked(page, READ, [vector["text"] for vector in REFUSED.values()])
    for vector, answer in zip(REFUSED.values(), answers, strict=True):
        assert vector["refused"] in answer


def test_versions_compare_as_in_python(visit, site):
    versions = "2 2.4.9 2.5.dev1 2.5a0 2.5rc1.dev2 2.5rc1 2.5 2.5.0 2.5.post1 2.5.post2 2.5.1 2.10 3 1!1".split()  # noqa: SIM905
    clauses = [operator + bound for operator in ("<", "<=", ">", ">=", "==", "!=", "~=") for bound in versions[1:-2]]
    pairs = list(itertools.product(versions, [*clauses, "==2.5.*", "!=2.*", "<3,>=2.5"]))
    meets = """(pairs) => pairs.map(([version, clause]) =>
      reproVersions.meets(reproVersions.parse(version), reproVersions.requirement("glue" + clause)))"""
    answers = asked(visit(f"{site.as_uri()}/upgrade.html"), meets, pairs)
    expected = [SpecifierSet(clause).contains(Version(version), prereleases=True) for version, clause in pairs]
    assert [pair for pair, one, other in zip(pairs, answers, expected, strict=True) if one != other] == []
