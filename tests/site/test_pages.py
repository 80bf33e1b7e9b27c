"""The pages of cases, evidence, packages and releases, and the feeds, as a browser shows them."""

import re
from itertools import pairwise

import pytest

from repro.site.build import build_site
from tests.site.looking import accessibility_faults, cases_in
from tests.site.registries import CROWD_CASES, CROWD_RELEASES, GENTLY, publish_kinds

pytestmark = pytest.mark.browser

LAPTOP, PHONE = {"width": 1366, "height": 657}, {"width": 360, "height": 640}
COVERED = """() => {
  const focused = document.activeElement, box = focused.getClientRects()[0];
  const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return !focused.contains(onTop) && focused.outerHTML;
}"""
FEED = """(text) => {
  const feed = new DOMParser().parseFromString(text, "application/xml");
  const read = (node, ...names) => names.map((name) => node.querySelector(name).textContent);
  const entries = [...feed.querySelectorAll("entry")].map((entry) => read(entry, "title", "updated"));
  return [...read(feed, "feed > updated"), ...entries];
}"""


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    return build_site(publish_kinds(tmp_path_factory.mktemp("cases")), tmp_path_factory.mktemp("www")).index.parent


@pytest.fixture
def show(visit, kinds):
    page = visit("about:blank", viewport=LAPTOP, permissions=["clipboard-read", "clipboard-write"])

    def show(address):
        page.goto(f"{kinds.as_uri()}/{address}")
        return page

    return show


def test_a_case_page_gives_the_best_way_out_first(show, expect):
    page = show("cases/misuse/index.html")
    advice = page.locator("#advice")
    expect(advice).to_contain_text(re.compile(r"No upgrade helps.*Instead of\s*bend\(\).*Works on 1.0 to 1.3", re.S))
    copy = advice.get_by_role("button", name="Copy the code")
    expect(copy).to_be_in_viewport()
    copy.click()
    expect(copy).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == GENTLY["code"]

    show("cases/too-old/index.html")
    expect(advice).to_contain_text(re.compile(r"Upgrade glue.*glue>=2.5.*measured on 2 of these 3", re.S))
    expect(page.locator("#workarounds")).to_contain_text(re.compile(r"Downgrade lib\s*lib<1.1"))
    assert "not fixed" not in page.inner_text("main").lower()

    show("cases/unfixed/index.html")
    expect(advice).to_contain_text(re.compile(r"No upgrade is known to help.*Downgrade lib\s*lib<1.2", re.S))


def test_the_address_follows_the_row_that_was_opened_last(show, expect):
    page = show("cases/misuse/cpu.html#1.0")
    row = page.locator(".entry > summary", has_text="1.2")
    row.click()
    expect(page).to_have_url(re.compile(r"cpu\.html#1\.2$"))
    expect(page.locator("[id='1.2'] .copyable code")).to_have_text(
        "repro matrix misuse --from 1.2 --to 1.2 --variants none"
    )
    row.click()
    expect(page).to_have_url(re.compile(r"cpu\.html#1\.0$"))
    page.locator(".entry > summary", has_text="1.0").click()
    expect(page).to_have_url(re.compile(r"cpu\.html$"))


def test_a_case_in_a_repository_has_evidence_words_and_links(show, expect):
    page = show("cases/unreleased/index.html")
    expect(page.locator("#symptoms pre")).to_have_text("RuntimeError: (same dtype or scalar type) … Char")
    links = page.locator(".commit a[rel]").evaluate_all("(links) => links.map((link) => link.href)")
    ends = [f"commit/{'c' * 40}", "pull/414", f"commit/{'b' * 40}"]
    assert links == [f"https://github.com/acme/early/{end}" for end in ends]
    page.get_by_role("link", name=re.compile("bbbbbbbbbb ?: affected")).click()
    expect(page.locator(".entry[open]")).to_contain_text(f"repro run unreleased --at {'b' * 40}")


def test_feeds_name_the_package_and_have_the_dates_of_releases_and_commits(show, kinds):
    def feed(package):
        page = show(f"packages/{package}/index.html")
        path = kinds / "packages" / package / page.get_by_role("link", name="Atom feed").get_attribute("href")
        return page.evaluate(FEED, path.read_text(encoding="utf-8"))

    committed, newest = "2023-08-15T00:00:00+00:00", "2026-02-24T12:00:00+00:00"
    assert feed("early") == [committed, ["Fixed in early commit cccccccccc: Title of unreleased", committed]]
    assert feed("lib")[:3] == [
        newest,
        ["Broke in lib 1.3 on GPU: Title of gpu-only", newest],
        ["Broke in lib 1.2: Title of unfixed", "2026-02-19T12:00:00+00:00"],
    ]


def test_each_count_is_the_length_of_a_list(show):
    page = show("packages/lib/index.html")
    rows = page.locator(".counts tbody tr").evaluate_all(
        "(rows) => rows.map((r) => [...r.cells].map((c) => c.innerText))"
    )
    counts = {version: list(map(int, numbers)) for version, _, *numbers in rows}
    assert counts == {"1.3": [3, 1, 0, 1, 0], "1.2": [3, 1, 0, 0, 0], "1.1": [2, 1, 1, 0, 0], "1.0": [2, 0, 0, 0, 0]}
    assert "Usage error" in page.inner_text("#cpu [data-case=misuse]")
    for version, numbers in counts.items():
        show(f"packages/lib/{version}.html")
        assert [
            len(cases_in(page, f"#{key}")) for key in ("affected", "broke", "fixed", "crashed", "untested")
        ] == numbers
        assert int(page.locator(".tally b").first.inner_text()) == numbers[0]


def test_gpu_results_are_shown_apart(show, expect):
    page = show("packages/lib/index.html")
    assert sorted(cases_in(page, "#cuda")) == ["gpu-only", "unfixed"]
    assert "gpu-only" not in cases_in(page, "#cpu")
    page.locator("#cuda [data-case=unfixed] a.bug").click()
    expect(page.locator(".entry[open]")).to_contain_text(
        re.compile(r"lib 1.1: affected.*GPU, H100.*--device cuda", re.S)
    )
    show("packages/lib/1.1.html")
    assert ("unfixed" in cases_in(page, "#passes"), cases_in(page, "#gpu")) == (True, ["unfixed"])
    show("cases/gpu-only/index.html")
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"on GPU.*Affects 1.3", re.S))


def test_an_explanation_shows_the_function_and_its_change(show, expect):
    section = show("cases/explained/index.html").locator(".explanation")
    expect(section).to_contain_text("Running 1.0 with only the confirmed code from 1.1 makes the script pass.")
    expect(section.locator("summary")).to_have_text("bend in lib/widget.py confirmed")
    expect(section.locator("ins")).to_be_visible()
    assert section.locator("del, ins").all_inner_texts() == ["-    snap()", "+    flex()"]


def test_advice_and_commits_are_accessible_and_fit_a_phone(show):
    for address in ("cases/misuse/index.html", "cases/unreleased/cpu.html"):
        page = show(address)
        page.set_viewport_size(PHONE)
        assert accessibility_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_crowded_package_fits(show, expect):
    page = show("packages/crowd/index.html")
    assert (len(cases_in(page, ".overview")), page.locator(".counts tbody tr").count()) == (CROWD_CASES, CROWD_RELEASES)
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        edges = page.locator(".bar, .counts").evaluate_all("(all) => all.map((each) => each.getBoundingClientRect())")
        assert all(0 <= box["left"] < box["right"] <= size["width"] for box in edges)
        ticks = page.locator(".tick:visible").evaluate_all("(all) => all.map((each) => each.getBoundingClientRect())")
        assert len(ticks) > 8
        assert all(left["right"] <= right["left"] for left, right in pairwise(ticks))
    page.get_by_label("Filter cases").fill("crowd-34")
    expect(page.get_by_role("status")).to_have_text(f"1 of {CROWD_CASES}")


@pytest.mark.parametrize(
    ("address", "start"),
    [
        ("packages/crowd/index.html", "[data-case=crowd-9] th a"),
        ("cases/crowd-0/cpu.html", ".entry:nth-child(60) summary"),
    ],
)
def test_focus_is_never_under_a_sticky_header(show, address, start):
    page = show(address)
    page.locator(start).evaluate("(start) => (start.focus(), scrollBy(0, start.getBoundingClientRect().top - 120))")
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        assert not page.evaluate(COVERED)
