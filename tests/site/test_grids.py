import json
import re
from itertools import product

import pytest

from repro.registry.grids import FailingRegion, Grid, GridCell, load_workload
from repro.registry.model import Environment, Release
from repro.registry.verdict import State
from repro.site.build import build_site
from tests.grids import publish_grid
from tests.histories import MOMENT
from tests.site.looking import accessibility_faults
from tests.site.test_build import Page, dead_links
from tests.vectors import HOSTILE

RUN = {"environment": Environment(python="3.11", packages={"torch": "2.5.1"}), "measured": MOMENT}
CELLS = {
    "O": GridCell(State.PASS, "measured", **RUN),
    "o": GridCell(State.INFERRED_PASS, "inferred"),
    "X": GridCell(State.BUG, "measured", f"TypeError: {HOSTILE}", **RUN),
    "x": GridCell(State.INFERRED_BUG, "inferred", f"TypeError: {HOSTILE}"),
    "r": GridCell(State.INFERRED_BUG, "read", "lib has no Resin"),
    "-": GridCell(State.UNAVAILABLE, "declared", "glue 1.2.1 requires lib>=1.1"),
    ".": GridCell(),
}


def grid_of(folder, name, packages, rows):
    """`rows` are the releases 1.0.1, 1.1.1 and so on of the first package, and their letters those of the second."""
    (path := folder / f"{name}.py").write_text("print('works')\n")
    workload = load_workload(path, packages)
    versions = [[f"1.{minor}.1" for minor in range(len(side))] for side in (rows, rows[0])]
    cells = {pair: CELLS[letter] for pair, letter in zip(product(*versions), "".join(rows), strict=True)}
    regions = [
        FailingRegion(error, True, pairs, sum(cells[pair].knowledge == "measured" for pair in pairs))
        for error in (CELLS["X"].error, CELLS["r"].error)
        if (pairs := tuple(pair for pair, cell in cells.items() if cell.error == error))
    ]
    releases = {name: [Release(version=v) for v in side] for name, side in zip(packages, versions, strict=True)}
    return Grid(workload, "cpu", releases, cells, regions)


@pytest.fixture(scope="module")
def grids(tmp_path_factory, catalog):
    folder = tmp_path_factory.mktemp("grids")
    small = grid_of(folder, "gluing", ("glue", "lib"), ["OoOXx", "OoOrr", "-.OoO"])
    large = grid_of(folder, "index", ("big", "wide"), ["O" + "o" * 58 + "X"] * 49)
    return build_site(catalog, folder / "www", grids=[small, large]).index.parent


def test_a_grid_answers_without_scripts(grids):
    assert list(dead_links(grids)) == []
    page = Page(grids / "grids/gluing.html")
    for words in (
        "glue 1.2.1 works with lib 1.2.1 to 1.4.1.",
        "1.0.1 to 1.1.1 1.0.1 to 1.2.1",
        "glue 1.0.1 with lib 1.3.1 to 1.4.1 (1 measured, 1 inferred)",
        "TypeError: </script>",
        "lib has no Resin",
    ):
        assert words.replace(" ", "") in page.text.replace(" ", "")
    assert not page.values("onerror")
    assert "../../grids/gluing.html" in Page(grids / "packages/lib/index.html").values("href")


def test_the_command_takes_in_the_grids_of_each_device(repro):
    publish_grid(repro.folder / "cases", "OX OO", device="cuda")
    repro("site", "--cases", "cases")
    text = Page(repro.folder / "repro-site/grids/glue-lib.cuda.html").text
    assert "glue with lib on GPU glue 1.1 works with lib 1.0 to 1.1." in text


def test_grids_are_in_the_data(grids):
    small, large = json.loads((grids / "data/v1/grids/index.json").read_text())["grids"]
    cells = json.loads((grids / small["data"]).read_text())["cells"]
    assert [(cell["state"], cell["knowledge"]) for cell in cells[:2]] == [
        ("pass", "measured"),
        ("inferred-pass", "inferred"),
    ]
    assert (cells[1]["versions"], cells[0]["python"]) == ({"glue": "1.0.1", "lib": "1.1.1"}, "3.11")
    assert large["page"] != "grids/index.html"


@pytest.mark.browser
def test_a_pair_is_picked_and_has_an_address(visit, grids, expect):
    page = visit(f"{grids.as_uri()}/index.html")
    page.get_by_role("navigation", name="Site").get_by_role("link", name="Grids").click()
    page.get_by_role("combobox", name="glue").last.select_option("1.0.1")
    page.get_by_role("button", name="Show the answer").click()
    answer = page.locator("#answer")
    expect(answer).to_have_text("glue 1.0.1 works with lib 1.0.1 to 1.2.1.")
    page.locator(".pairs tbody tr").last.locator("td").last.click()
    expect(page).to_have_url(re.compile(r"gluing\.html\?glue=1\.0\.1&lib=1\.4\.1$"))
    expect(answer).to_have_text("glue 1.0.1 fails with lib 1.4.1 (inferred).")
    expect(page.locator("#error")).to_contain_text("<img src=x")
    expect(page.locator("#lines")).to_contain_text("lib 1.4.1 works with glue 1.2.1.")
    expect(page.locator("#measure code")).to_have_text("repro grid glue==1.0.1 lib==1.4.1 --run")
    page.go_back()
    expect(page.locator("select[name=lib]")).to_have_value("")
    expect(answer).to_contain_text("works with")
    page.go_back()
    expect(page.locator("select[name=glue]")).to_have_value("1.0.1")

    for query, words, pins in (
        (
            "glue=latest&lib=1.4.0",
            r"1.2.1 works with lib 1.4.1 \(measured\).*1.4.0 is not in",
            "glue==1.2.1 lib==1.4.0",
        ),
        ("lib=9.9", "The grid has no lib 9.9.*the nearest is 1.4.1", "glue lib==9.9"),
    ):
        page.goto(f"{grids.as_uri()}/grids/gluing.html?{query}")
        expect(page.locator(".pair")).to_contain_text(re.compile(words, re.S))
        expect(page.locator("#measure code")).to_have_text(f"repro grid {pins} --run")
    page.goto(f"{grids.as_uri()}/grids/gluing.html?lib=9;reboot")
    expect(page.locator("#measure")).to_be_hidden()
    page.select_option("select[name=lib]", "1.1.1")
    expect(page.locator("#measure code")).to_have_text("repro grid lib==1.1.1 glue --run")
    symbols = page.locator(".pairs td").evaluate_all("(cells) => cells.map((td) => [td.innerText, td.ariaLabel])")
    assert len(dict(symbols)) == len({words for _, words in symbols}) == len(CELLS)
    assert accessibility_faults(page) == []


@pytest.mark.browser
def test_the_largest_grid_fits_a_phone_and_starts_at_the_newest_releases(visit, grids, expect):
    page = visit(
        f"{grids.as_uri()}/grids/index.cpu.html#picture",
        java_script_enabled=False,
        viewport={"width": 360, "height": 640},
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    newest = page.locator(".pairs tbody tr").first
    for shown in (newest.locator("th"), newest.locator("td").last, page.locator(".pairs thead th").last):
        expect(shown).to_be_in_viewport(ratio=0.9)
