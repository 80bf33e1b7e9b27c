"""The upgrade view, as people use it."""

import pytest

from tests.site.looking import accessibility_faults, cases_in

pytestmark = pytest.mark.browser

LAPTOP = {"width": 1366, "height": 657}


def answered(page, address=None):
    if address is not None:
        page.goto(f"{page.url.partition('upgrade.html')[0]}upgrade.html{address}")
    page.wait_for_selector("#answer[aria-busy=false]")
    return page.locator("#answer").inner_text()


def picked(page):
    return page.locator(".picker select").evaluate_all("(selects) => selects.map((select) => select.value)")


def test_an_upgrade_from_picker_to_evidence(visit, root, expect):
    page = visit(f"{root}/index.html")
    page.select_option("[name=from]", "1.0")
    page.select_option("[name=to]", "1.4")
    page.get_by_role("button", name="Check the upgrade").click()
    expect(page.locator("#nearest")).to_contain_text("hits none of the known cases is 1.1")
    assert (cases_in(page, "#newly_hit"), cases_in(page, "#conditional")) == (["bent-widget"], ["old-glue"])
    expect(page.locator("#newly_hit")).to_contain_text("measured to work on 1.4")

    page.fill("#freeze", "# mine\r\nLIB==1.2\r\nGlue==2.4+cu121\r\nsecret-project==1.0\r\n")
    answered(page)
    assert "secret" not in page.url
    page = visit(page.url)
    answered(page)
    assert (cases_in(page, "#newly_hit"), cases_in(page, "#still_hit")) == (["old-glue"], ["bent-widget"])

    page.locator("#newly_hit").get_by_role("link", name="1.4 affected").click()
    expect(page.locator("[id='1.4']")).to_be_in_viewport()
    expect(page.locator("[id='1.4']")).to_contain_text("cannot import name 'StickyMess'")


def test_what_is_pasted_is_read_or_said_not_to_be(visit, site):
    page = visit(f"{site.as_uri()}/upgrade.html?package=lib&to=1.3")
    for text in (
        "- `lib` version: 1.1\n- Python version: 3.11.4\n- Glue version: 2.0\n",
        "name: work\ndependencies:\n  - glue=2.0=py311_0\n  - pip:\n    - lib==1.1\n",
        '[[package]]\nname = "lib"\nversion = "1.1"\n[[package]]\nname = "glue"\nversion = "2.0"\n',
    ):
        page.fill("#freeze", text)
        answered(page)
        assert (picked(page), cases_in(page, "#newly_hit")) == (["lib", "1.1", "1.3"], ["bent-widget", "old-glue"])

    answered(page, "?package=lib&from=1.0&to=1.1")
    page.fill("#freeze", "lib==1.0\nglue @ file:///croot/glue/work\n-r private.txt\n")
    assert "glue @ file:///croot/glue/work installed from a folder" in answered(page)
    assert "private" not in page.url
    for address in (None, page.url.partition("upgrade.html")[2] + "&shared"):
        assert "in full: your version of glue is not known and 1 line could not be read" in answered(page, address)

    for text, cause in (("It broke, sadly.", "states no package versions"), ("[[package]]\nname =", "is damaged")):
        page.fill("#freeze", text)
        assert cause in answered(page)
        assert page.locator(".tally").count() == 0

    saved = {"name": "freeze.txt", "mimeType": "text/plain", "buffer": "lib==1.2\r\n".encode("utf-16")}
    page.set_input_files("#file", saved)
    page.wait_for_selector("#fixed")
    assert picked(page) == ["lib", "1.2", "1.1"]


def test_each_case_says_what_it_means_for_my_versions(visit, site):
    page = visit(f"{site.as_uri()}/upgrade.html")
    text = answered(page, "?package=lib&from=1.5&to=1.7")
    assert (cases_in(page, "#newly_hit"), cases_in(page, "#unknown_before")) == ([], ["lost-sprocket"])
    assert "is 1.1. That is a downgrade." in text
    assert "Downgrade lib. That is a downgrade from your 1.5." in text
    text = answered(page, "?package=lib&from=1.0&to=1.7")
    assert "Hold lib back" in text
    assert "owngrade" not in text

    answered(page, "?package=lib&from=1.0&to=1.3&env=glue==2.0")
    first = page.locator("[data-case=old-glue] .ways li").first
    assert (first.locator("b").inner_text(), first.locator("code").inner_text()) == ("Upgrade glue too.", "glue>=2.5")

    text = answered(page, "?package=lib&from=1.0&to=1.6")
    assert (cases_in(page, "#crashes"), cases_in(page, "#unknown")) == (["lost-sprocket"], [])
    assert "the script of 1 case crashes" in text
    assert "ImportError: no module named glue" in text

    answered(page, "?package=lib&from=1.4&to=1.7&env=glue==3.0&device=cuda")
    assert (cases_in(page, "#still_hit"), cases_in(page, "#unknown")) == (["bent-widget"], ["lost-sprocket"])


def test_an_address_is_resolved_or_refused(visit, site):
    page = visit(f"{site.as_uri()}/upgrade.html")
    assert "lib 1.8 → 1.10" in answered(page, "?package=LIB&from=1.8.0&to=latest")
    assert "lib 1.2.dev0 → 1.4" in answered(page, "?package=lib&from=1.2.dev0&to=1.4")
    for address, refusal in {
        "?package=<b>nope</b>&from=1&to=2": "No case is about <b>nope</b>",
        "?package=lib&from=1.0&to=99": "lib has no release 99 that is known here. The newest is 1.10.",
        "?package=lib&from=1.0.7&to=1.4": "lib has no release 1.0.7 that is known here. The nearest are 1.0 and 1.1.",
        "?package=lib&from=1.0&to=soon": "“soon” is not a version.",
        "?package=lib&to=1.1&package=lib&to=1.2": "lib is chosen twice.",
        "?all=latest": "Paste your environment",
    }.items():
        assert answered(page, address).startswith(refusal)
        assert page.locator(".tally").count() == 0


def test_back_restores_the_earlier_choice(visit, site, expect):
    page = visit(f"{site.as_uri()}/index.html")
    page.select_option("[name=package]", "paint-shop")
    page.select_option("[name=from]", "1.0")
    page.get_by_role("button", name="Check the upgrade").click()
    first = answered(page)
    page.select_option("[name=package]", "lib")
    answered(page)
    page.fill("#freeze", "lib==1.1\nmine==2.0\n")
    answered(page)
    page.select_option("[name=to]", "1.2")
    answered(page)

    page.go_back()
    expect(page.locator("[name=to]")).to_have_value("latest")
    assert (picked(page), page.input_value("#freeze")) == (["lib", "1.1", "latest"], "lib==1.1\nmine==2.0\n")
    page.go_back()
    page.go_back()
    expect(page.locator("[name=package]")).to_have_value("paint-shop")
    assert (answered(page), picked(page), page.input_value("#freeze")) == (first, ["paint-shop", "1.0", "latest"], "")
    page.go_back()
    expect(page.get_by_role("button", name="Check the upgrade")).to_be_visible()
    assert picked(page) == ["paint-shop", "1.0", "latest"]


def test_a_whole_stack_gets_one_answer(visit, stack_site, expect):
    page = visit(f"{stack_site}/upgrade.html?package=lib&from=1.1&to=1.2")
    answered(page)
    expect(page.locator("#unlisted")).to_contain_text("hub 1.1 → 1.3 since lib 1.2 requires hub>=1.2")
    page.get_by_role("link", name="Count them too").click()
    answered(page)
    expect(page.locator("#newly_hit")).to_contain_text("It comes with a move that your upgrade forces.")

    page.fill("#freeze", "lib==1.2\nhub==1.2\ntuner==1.1\nspec==2.1\n")
    answered(page)
    page.select_option("[name=to]", "1.3")
    assert "This upgrade breaks the import of tuner." in answered(page)
    expect(page.locator("#install code")).to_have_text('pip install lib==1.3 tuner==1.2 "spec<2,>=1.10"')
    expect(page.locator("#install li").last).to_contain_text("a downgrade")
    page.get_by_role("button", name="Add a package").click()
    answered(page)
    assert picked(page) == ["lib", "1.2", "1.3", "hub", "1.2", "latest"]

    page.get_by_label("Everything to the newest").check()
    text = answered(page)
    assert "lib is held at 1.3, not 1.4, since tuner 1.2 requires lib<1.4,>=1.2." in text
    expect(page.locator("#headline")).to_have_text("This upgrade newly hits no known case.")
    expect(page.locator("#install code")).to_have_text('pip install hub==1.3 lib==1.3 tuner==1.2 "spec<2,>=1.10"')
    assert answered(visit(page.url)) == text

    answered(page, "?package=lib&to=1.4&env=lib==1.2,hub==1.2,tuner==1.1")
    page.get_by_role("link", name="Check this set instead").click()
    answered(page)
    expect(page.locator("#headline")).to_have_text("This upgrade newly hits no known case.")
    assert picked(page) == ["lib", "1.2", "1.3", "tuner", "1.1", "1.2"]

    assert "This upgrade breaks glue with lib." in answered(page, "?package=lib&from=1.0&to=1.2&env=glue==1.0")
    expect(page.locator("#failing")).to_contain_text("unexpected keyword argument 'angle'")
    expect(page.locator("#failing")).to_contain_text("Nearest that works: glue 1.1 or lib 1.1.")
    expect(page.locator("#install code")).to_have_text('pip install "glue>=1.1,<=1.2" lib==1.2')
    answered(page, "?package=lib&from=1.0&to=1.1&env=glue==1.1")
    expect(page.locator("#working")).to_contain_text("glue 1.1 with lib 1.1 works (measured)")
    answered(page, "?package=lib&to=1.3&env=lib==1.1,glue==1.0,hub==1.0,tuner==1.1,spec==2.1&unread=1")
    assert accessibility_faults(page) == []


def test_no_all_clear_hides_a_crash_or_what_was_not_checked(visit, stack_site, expect):
    page = visit(f"{stack_site}/upgrade.html?package=brush&from=1.0&to=1.1")
    assert "but the script of 1 case crashes beside oil<2." in answered(page)
    expect(page.locator("#conditional")).to_contain_text("ImportError: no module named glue")

    text = answered(page, "?package=core&to=1.1&env=core==1.0,audio==1.2.dev0")
    assert "could not be checked in full: the requirements of audio 1.2.dev0 were not read." in text
    assert "Those of 1.2 stand in" in text

    answered(page, "?package=core&from=1.0&to=1.1")
    page.fill("#freeze", "core==1.0\nxformers==0.0.29\nvllm==0.8.5\n")
    assert "Nothing is known here of vllm and xformers. Their requirements were not checked" in answered(page)
    assert "vllm" not in page.url
    for shown in (page, visit(page.url)):
        expect(shown.locator("#headline")).to_contain_text("but nothing is known of 2 other packages.")

    assert "no longer reaches a verdict for glue with lib" in answered(
        page, "?package=glue&to=1.3&env=glue==1.2,lib==1.2"
    )
    expect(page.locator("#undecided")).to_contain_text("it needs a GPU")
    answered(page, "?package=hub&from=1.2&to=1.3")
    page.fill("#freeze", "python==3.11.4\nhub==1.2\n")
    assert "cannot be installed on Python 3.11 (hub 1.3)" in answered(page)

    answered(page, "?package=brush&from=1.0&to=1.2")
    expect(page.locator("#install")).to_contain_text("brush 1.2 is yanked from the index.")
    answered(page, "?package=core&to=1.1&env=core==1.0,audio==1.0,kernel==3.2")
    expect(page.locator("#install")).to_contain_text("kernel 3.2 → 3.3 since")


def test_the_answer_and_the_focus_are_in_view_on_a_laptop(visit, site, expect):
    page = visit(f"{site.as_uri()}/upgrade.html?package=lib&from=1.0&to=1.4&env=glue==2.0", viewport=LAPTOP)
    answered(page)
    for part in ("#freeze", ".picker", "#headline", ".tally", "#install code", "#newly_hit h3 >> nth=0"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    is_seen = """() => {
      const control = document.activeElement.closest(".file") ?? document.activeElement;
      const [box] = control.getClientRects();
      const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      return control.contains(onTop) && getComputedStyle(control).outlineStyle !== "none" || control.outerHTML;
    }"""
    for key in ["Tab"] * 22 + ["Shift+Tab"] * 16:
        page.keyboard.press(key)
        assert page.evaluate(is_seen) is True
