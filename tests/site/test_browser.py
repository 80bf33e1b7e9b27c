import re

import pytest

from tests.site.looking import accessibility_faults

pytestmark = pytest.mark.browser

PAGES = [
    "index.html?q=widget",
    "upgrade.html?package=lib&from=1.0&to=1.4",
    "upgrade.html?package=lib&from=1.4&to=1.5&env=glue==2.0",
    "packages/lib/index.html",
    "packages/lib/1.6.html",
    "cases/bent-widget/index.html",
    "cases/old-glue/cpu.html#1.4",
]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_cell_opens_its_evidence_by_keyboard(visit, site, expect, scripts):
    page = visit(f"{site.as_uri()}/packages/lib/index.html", java_script_enabled=scripts)
    page.get_by_role("link", name=re.compile(r"1\.2 . 1\.5 ?: affected")).press("Enter")
    evidence = page.locator("[id='1.2']")
    expect(evidence).to_be_visible()
    for fact in ("ValueError: widget is bent", "glue==2.0", "3.11", "CPU, avx2", "1 Mar 2026"):
        expect(evidence).to_contain_text(fact)


def test_the_pin_can_be_copied(visit, site, expect):
    page = visit(f"{site.as_uri()}/cases/bent-widget/index.html", permissions=["clipboard-read", "clipboard-write"])
    button = page.get_by_role("button", name="Copy the pin")
    button.click()
    expect(button).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "lib>=1.6,<=1.9"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 360)])
def test_every_kind_of_page_is_accessible_and_fits(visit, site, scheme, width):
    page = visit("about:blank", color_scheme=scheme, viewport={"width": width, "height": 800})
    for path in PAGES:
        page.goto(f"{site.as_uri()}/{path}")
        assert accessibility_faults(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_strangers_text_stays_text(visit, hostile_site, expect):
    for path in ("index.html?q=widget", "upgrade.html?from=1.0&to=1.1"):
        page = visit(f"{hostile_site.as_uri()}/{path}")
        expect(page.locator(".findings")).to_contain_text("<img src=x onerror=")
        assert page.locator("main img").count() == 0
        page.locator(".findings h3 a").click()
        expect(page.locator("h1")).to_contain_text("<img src=x onerror=")
