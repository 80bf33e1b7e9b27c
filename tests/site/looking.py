"""What browser tests read from a page."""

from importlib import resources


def cases_in(page, selector):
    return page.locator(f"{selector} [data-case]").evaluate_all("(items) => items.map((item) => item.dataset.case)")


def accessibility_faults(page):
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.evaluate((resources.files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })")["violations"]
    return [(violation["id"], violation["nodes"][0]["html"]) for violation in violations]
