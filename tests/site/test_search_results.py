"""The search on a site that has an API history, and the view of a name."""

import re
from dataclasses import asdict

import pytest

from repro.cli.report.api import READ, api_report
from repro.registry.api.names import name_history
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.diagnosis import diagnose
from repro.registry.diagnosis.mentions import guessed_from_names
from repro.registry.grids import load_grids
from repro.registry.grids.words import region_in_words
from repro.registry.lookup import find_cases
from repro.registry.lookup.grid_errors import regions_with_error
from repro.registry.lookup.matching import Pasted
from repro.registry.lookup.remedies import Adviser
from repro.site.build import build_site
from tests.grids import ERRORS as GRID_ERRORS
from tests.site.looking import accessibility_faults
from tests.site.searching import MESSAGE, publish_cases, read_history, search

pytestmark = pytest.mark.browser

GONE = "ImportError: cannot import name 'fetch_thing' from 'lib'"
ERRORS = [
    GONE,
    f"{GONE} (/app/lib.py)",
    "ImportError: cannot import name 'come_and_go' from 'lib'",
    "ImportError: cannot import name 'served' from 'lib.lazy'",
    "ModuleNotFoundError: No module named 'lib.layers'",
    "ModuleNotFoundError: No module named 'lib.moved'",
    "AttributeError: module 'lib' has no attribute 'fetch_thing'",
    "AttributeError: 'Runner' object has no attribute 'reset_steps'",
    "AttributeError: 'Tuner' object has no attribute 'seen_steps'",
    "AttributeError: 'Runner' object has no attribute 'tied_keys'",
    "AttributeError: 'Options' object has no attribute 'lost_size'",
    "TypeError: Runner.__init__() got an unexpected keyword argument 'old_size'",
    "TypeError: Runner.__init__() got an unexpected keyword argument 'in_8_bits'",
    "TypeError: __init__() got an unexpected keyword argument 'new_size'",
    "TypeError: Options.__init__() got an unexpected keyword argument 'lost_size'",
    "TypeError: Tuner.log_steps() takes 2 positional arguments but 3 were given",
    "TypeError: Mine.log_steps() got an unexpected keyword argument 'start_time'",
    "TypeError: load_all_widgets() missing 1 required keyword-only argument: 'device'",
    "TypeError: load_all_widgets() takes 1 positional argument but 2 were given",
    "bash: lib-cli: command not found",
    "KeyError: 'llama9'",
    "ValueError: 'llama9' is already used by a Transformers config, pick another name.",
    f"RuntimeError: {MESSAGE} cats.py",
    f"OSError: {MESSAGE} cats.py",
]
FRAME = 'Traceback (most recent call last):\n  File "{}.py", line 1, in log_steps\n    self.log_steps(x)\n{{}}'
SURROUNDINGS = [
    "{}",
    "lib==1.0\nuser==1.0\n{}",
    "lib==1.3\nglue==1.0\n{}",
    "lib==1.3\nuser==1.0\n{}",
    "lib==1.0\nglue==1.1\n{}",
    "{}\n- `lib` version: 1.3\n- Python version: 3.11.2",
    FRAME.format("/env/site-packages/lib/core"),
    FRAME.format("/app/train"),
    "\x1b[31m[rank0]: {}\x1b[0m\r\n\r\nDuring handling of the above exception, another one:\r\n\r\nOSError: no",
]
NAMES = """lib lib.fetch_thing lib.layers lib.lazy.served come_and_go Runner lib.runner.LOG_STEPS Runner(old_size)
lib.Runner.from_pretrained.in_8_bits lib.load_all_widgets lib.Options Tuner.log_steps user.Tuner.reset_steps lib-cli
llama9"""
READ_ABOUT = """(all) => Promise.all(all.map((text) =>
  reproResults.readAbout(text).then((read) => ({ ...read, adviser: read.adviser.notes() }))))"""
CHANGE = ("package", "name", "kind", "at", "before", "detail", "moved_to")


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return read_history(tmp_path_factory.mktemp("read"))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return publish_cases(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="module")
def grids(cases):
    return load_grids(cases.folders)


@pytest.fixture(scope="module")
def address(tmp_path_factory, cases, history, grids):
    return build_site(cases, tmp_path_factory.mktemp("www"), history=history, grids=grids).index.parent.as_uri()


@pytest.fixture(scope="module")
def window(browser):
    """One for all tests, since a new one costs more than any of them."""
    page, problems = browser.new_page(viewport={"width": 1366, "height": 657}), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    page.close()
    assert problems == []


@pytest.fixture
def home(window, address):
    if not window.url.startswith(f"{address}/index.html"):
        window.goto(f"{address}/index.html")
    return window


def test_errors_get_the_terminals_changes_word_for_word(home, history, grids):
    texts = [around.replace("{}", error) for error in ERRORS for around in SURROUNDINGS] + [*map(str.upper, ERRORS)]
    search(home, GONE)
    shown = home.evaluate(READ_ABOUT, texts)
    kinds = set()
    for text, answer in zip(texts, shown, strict=True):
        causes = diagnose(text, history)
        adviser = Adviser(causes.versions, grids, DeclaredRequirements(history, {}, causes.versions.keys(), None))
        blames = [asdict(blame) | {"change": fields(blame.change)} for blame in map(adviser.for_blame, causes.blames)]
        assert (answer["blames"], answer["notes"], answer["adviser"]) == (blames, causes.notes, adviser.notes()), text
        kinds |= {(blame.change.kind, blame.certain) for blame in causes.blames}
    assert kinds >= {(kind, True) for kind in ("added", "removed", "changed", "message")} | {("removed", False)}


def test_a_few_words_get_the_terminals_guesses(home, history, expect):
    expect(search(home, "lost_size").locator("li").first).to_contain_text("A possible cause: lib removed the")
    expect(home.locator("[data-name] a")).to_have_text(["lib.Options(lost_size)"])
    texts = ["ImportError: cannot import name 'fetch_thing'", "cannot import come_and_go from lib", "my lost_size"]
    for text, answer in zip(texts, home.evaluate(READ_ABOUT, texts), strict=True):
        guesses = [asdict(blame) | {"change": fields(blame.change)} for blame in guessed_from_names(text, history, {})]
        assert answer["blames"] == guesses != [], text


def fields(change):
    return {name: getattr(change, name) for name in CHANGE}


def test_names_get_the_terminals_history_word_for_word(home, history):
    search(home, "lib.Runner")
    for name in NAMES.split():
        shown = home.evaluate("(name) => reproApi.ask('names', (api) => api.nameHistory(name))", name)
        known = name_history(history, name)
        assert shown["answer"] == api_report(known).answer.replace(f" {READ}", "")
        assert [{key: change[key] for key in CHANGE} for change in shown["changes"]] == [*map(fields, known.changes)]
        assert shown["stretches"] == [*map(asdict, known.stretches)]


def test_an_error_leads_to_its_change_the_name_and_the_release(home, expect):
    card = search(home, GONE).locator("[data-change='lib removed 1.2']")
    for words in ("read, not run", "user imported it up to 1.0", "That pin is a downgrade"):
        expect(card).to_contain_text(words)
    expect(card.locator("p").first).to_be_in_viewport(ratio=1)
    card.get_by_role("link", name="History of lib.fetch_thing").click()
    expect(home.locator("#history h2")).to_contain_text("lib removed lib.fetch_thing in 1.2.")
    expect(home.locator("#history tbody")).to_contain_text("removed; see lib.moved.fetch_thing")
    home.locator("#history").get_by_role("link", name="1.2").click()
    expect(home.locator("#api li").first).to_contain_text("lib.fetch_thing")


def test_what_only_the_terminal_can_tell_is_said(home, expect):
    expect(search(home, GONE.replace("lib", "gadget"))).to_contain_text("does not cover gadget. Only the terminal")
    expect(search(home, f"lib==2.0\n{GONE}")).to_contain_text("covers only lib 1.0 to 1.3, and you have 2.0")


def test_a_typed_name_leads_to_its_history_and_a_typo_to_the_name(home, expect):
    expect(search(home, "lib.Runer").locator("[data-name] a")).to_have_text(["lib.Runner"])
    search(home, "Runner.log_steps")
    home.press("#query", "Enter")
    expect(home.locator("#history tbody")).to_contain_text("gained start_time")
    home.fill("#name", "Options.kept_size")
    home.press("#name", "Enter")
    expect(home.locator("#history")).to_contain_text("Did you mean lib.Options.kept_size or user.Options.kept_size?")
    home.fill("#name", "<img src=x>")
    home.press("#name", "Enter")
    expect(home.locator("#history")).to_contain_text("“<img src=x>” is not a dotted name")


def test_a_version_leads_to_its_release(home, expect):
    expect(search(home, "v1.1").locator("h3")).to_have_text(["lib 1.1", "transformers 1.1", "user 1.1"])
    expect(search(home, "v1").locator("h3").first).to_have_text("lib 1.0")
    assert home.evaluate("reproFind.releaseNamed('hub 1.0', ['huggingface-hub'])") == ["huggingface-hub", "1.0"]
    expect(search(home, "lib 7.0")).to_contain_text("No release 7.0 of it is known here")
    expect(search(home, "7.0")).to_contain_text("No package here has a release 7.0")
    expect(search(home, "user==1.1.0").locator("h3")).to_have_text(["user 1.1"])
    home.press("#query", "Enter")
    expect(home).to_have_url(re.compile("packages/user/1.1.html$"))


def test_words_get_the_line_to_change_and_no_pin(home, expect):
    by_words = search(home, "bendng wigdet")
    expect(by_words).to_contain_text("No upgrade helps.")
    expect(by_words.locator(".copyable code")).to_have_text(["widget.unbend()"])
    expect(by_words.locator("h3")).to_be_in_viewport(ratio=1)
    by_error = search(home, "ValueError: widget is bent")
    expect(by_error.locator(".copyable code")).to_have_text(["widget.unbend()", "lib<1.1"])
    expect(by_error.locator("[data-remedy=downgrade]")).to_contain_text("Downgrade lib")


@pytest.mark.parametrize(
    ("error", "versions", "first"),
    [
        ("OSError: glue_pot is dry", {}, "Upgrade glue"),
        ("OSError: paint_can is wet", {"lib": "1.0"}, "Upgrade lib"),
        ("OSError: paint_can is wet", {"lib": "1.1"}, "Your lib 1.1 meets this already"),
        ("OSError: paint_can is wet", {"lib": "1.3"}, "That is a downgrade from your lib 1.3"),
        ("OSError: paint_can is wet", {"lib": "1.0", "glue": "1.1"}, "lib>=1.1,<1.2"),
    ],
)
def test_remedies_are_the_terminals(home, expect, cases, grids, error, versions, first):
    text = "".join(f"{name}=={version}\n" for name, version in versions.items()) + error
    shown = search(home, text).locator("[data-remedy]")
    expect(shown.first).to_contain_text(first)
    [match] = find_cases(text, cases.cases.values())
    remedies = Adviser(versions, grids).for_match(match).remedies
    assert shown.all_text_contents() == [f"{way.label}{way.requirement}Copy{' '.join(way.basis)}" for way in remedies]


def test_the_home_page_is_light_until_it_is_asked(window, address, expect):
    page, asked = window, []
    page.on("request", lambda request: asked.append(request.url.removeprefix(address)))
    page.goto(f"{address}/index.html")
    for command in ("pip install .", "repro bisect bug.py", "repro new bug.py"):
        expect(page.locator(".guide")).to_contain_text(command)
    assert page.locator(".examples a").all_text_contents() == ["bent widget", "lib 1.1", "lib.fetch_thing"]
    assert not [path for path in asked if re.search("data.js|/api/|minisearch", path)]
    search(page, "ModuleNotFoundError: No module named 'lib.moved'")
    assert "/assets/api/data/lib/0-0.js" in asked
    assert not [path for path in asked if re.search("messages|leaves|user/0-0", path)]


def test_the_home_pages_counts_are_those_of_the_pages_it_links_to(home, expect):
    row = home.locator("#packages + table tbody tr").first
    expect(row).to_contain_text(re.compile(r"lib\s+3\s+1.3\s+hit by 2 cases, 1 untested"))
    row.get_by_role("link", name="1.3").click()
    expect(home.locator("#still li")).to_have_count(2)
    expect(home.locator("#untested li")).to_have_count(1)


def test_a_piece_that_is_missing_is_no_all_clear(window, address, expect):
    with window.route(re.compile("lib/0-0.js"), lambda route: route.abort()):
        window.goto(f"{address}/index.html")
        expect(search(window, GONE)).to_contain_text("Only the cases were searched")
        expect(window.locator("#match-count")).to_have_text("None of the 3 known cases matches.")


def test_a_grids_error_is_found_as_in_the_terminal(home, grids, expect):
    error = f"TypeError: {GRID_ERRORS['X']}"
    search(home, error)
    for versions in ({}, {"glue": "1.0", "lib": "1.2"}, {"glue": "1.2", "lib": "1.2"}, {"glue": "2.0"}):
        freeze = "".join(f"{name}=={version}\n" for name, version in versions.items())
        for text in (
            error,
            error.replace("got an", "got\nan"),
            error.replace("angle", "angles"),
            f"OS{error[4:]}",
            f"In Glue:\n{error}",
        ):
            [read] = home.evaluate(READ_ABOUT, [freeze + text])
            shown = [(region["where"], bool(region["yours"]), region["isFirm"]) for region in read["regions"]]
            found = regions_with_error(Pasted(freeze + text), grids, versions)
            assert shown == [
                (region_in_words(each.grid, each.region), bool(each.yours), each.is_firm) for each in found
            ]
    card = search(home, f"glue==1.0\nlib==1.2\n{error}").locator("[data-grid]").first
    expect(card.locator(".copyable code")).to_have_text(["glue==1.2", "lib==1.3"])
    expect(card.get_by_role("link")).to_have_attribute("href", re.compile(r"\?glue=1.0&lib=1.2$"))


def test_results_and_names_are_accessible_on_a_phone(visit, address):
    page = visit("about:blank", color_scheme="dark", viewport={"width": 360, "height": 800})
    for path, ready in {f"index.html?q={GONE}": "[data-change]", "api.html?name=lib.Runner": "#history h2"}.items():
        page.goto(f"{address}/{path}")
        page.wait_for_selector(ready)
        assert accessibility_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_cases_with_one_message_are_tied_as_in_the_terminal(home, cases, expect):
    for text, tied in {"": ["old-glue", "wet-paint"], "import glue\n": []}.items():
        text += "OSError: lid_lock is stuck"
        shown = search(home, text)
        found = find_cases(text, cases.cases.values())
        assert sorted(match.profile.case.id for match in found if match.tied) == tied
        expect(shown.get_by_text("same message as another case")).to_have_count(len(tied))
        expect(shown.locator("[data-case]").first).to_have_attribute("data-case", found[0].profile.case.id)
