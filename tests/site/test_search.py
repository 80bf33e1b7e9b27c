import re

import pytest

from repro.registry.published import publish
from tests.histories import raising, results, write_case
from tests.site.searching import search
from tests.vectors import VECTORS

pytestmark = pytest.mark.browser


def test_search_by_words_leads_to_the_case_and_back(visit, root, expect):
    page = visit(f"{root}/index.html")
    page.get_by_label("Is this error known?").fill("quantized widgets")
    expect(page.locator("#matches")).to_contain_text("affects 1.2 to 1.5; fixed in 1.6")
    expect(page).to_have_url(re.compile(r"\?q=quantized\+widgets$"))
    page.locator("#matches").get_by_role("link").click()
    expect(page.locator(".answer")).to_have_text("Affects 1.2 to 1.5; fixed in 1.6")
    page.go_back()
    expect(page.locator("#match-count")).to_have_text("1 matching case")


def test_a_pasted_traceback_is_matched_and_stays_out_of_the_address(visit, root, expect):
    page = visit(f"{root}/index.html")
    page.fill("#query", VECTORS["searches"][0]["text"])
    expect(page.locator("#matches")).to_contain_text("same error, same place")
    assert page.url == f"{root}/index.html"
    page.fill("#query", "ZeroDivisionError: division by zero")
    expect(page.locator("#matches")).to_contain_text("None of the 4 known cases matches")


def test_shared_search_vectors(visit, site):
    page = visit(f"{site.as_uri()}/index.html")
    search(page, "widget")
    for vector in VECTORS["searches"]:
        matches = page.evaluate("(text) => reproFind.findMatches(text)", vector["text"])
        assert [[each["case"], each["basis"]] for each in matches] == vector["found"], vector["name"]
        assert [each["case"] for each in matches if each.get("elsewhere")] == vector.get("elsewhere", [])


def test_an_everyday_message_alone_is_no_firm_match_here_or_in_the_terminal(visit, repro, expect):
    case = write_case(
        repro.folder / "cases", "no-number", symptoms=[{"raises": "TypeError", "match": "unsupported operand"}]
    )
    publish(
        case, results(case, "pB", letters={"B": [raising("TypeError", "unsupported operand type(s) for //", "pick")]})
    )
    bare = "TypeError: unsupported operand type(s) for //"
    whole = f'File "lib/widget.py", line 3, in pick\n{bare}'
    beside = f"lib==1.1\n{bare}"
    for text in (bare, beside):
        assert repro("find", "--cases", "cases", "-t", text).stdout.startswith("This may be the known case no-number")
    assert repro("find", "--cases", "cases", "--text", whole).stdout.startswith("This matches the known case no-number")
    repro("site", "--cases", "cases", "--out", "www")
    page = visit((repro.folder / "www/index.html").as_uri())
    for text, label in ((bare, "has many causes"), (whole, "same error, same place"), (beside, "has many causes")):
        page.fill("#query", text)
        expect(page.locator("[data-case=no-number]")).to_contain_text(label)
