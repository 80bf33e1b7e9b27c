"""What browser tests read from a page."""


def cases_in(page, selector):
    return page.locator(f"{selector} [data-case]").evaluate_all("(items) => items.map((item) => item.dataset.case)")
