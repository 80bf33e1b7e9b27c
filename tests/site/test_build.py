import json
import re
import shlex
import socket
import threading
from html.parser import HTMLParser
from http.client import HTTPConnection
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest

from repro.registry.catalog import Catalog, load_catalog
from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.registry.model.release import Release
from repro.registry.store import Store
from repro.registry.verdict.states import State
from repro.site.build import build_site
from repro.site.serve import site_server
from repro.site.timeline import Track, timeline_of
from tests.histories import results, write_case

ATOM = "{http://www.w3.org/2005/Atom}"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self._text = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._text).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._text.append(data)

    def values(self, *names):
        return [attributes[name] for _, attributes in self.elements for name in names if name in attributes]


def dead_links(site):
    pages = {path: Page(path) for path in site.rglob("*.html")}
    assert pages
    for path, page in pages.items():
        for address in page.values("href", "src", "action"):
            parts = urlsplit(address)
            if parts.scheme in ("http", "https") and address not in page.values("src"):
                continue
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            exists = target.is_relative_to(site) and target.is_file()
            if not exists or (parts.fragment and unquote(parts.fragment) not in pages[target].values("id")):
                yield path, address


def test_no_link_is_dead(site, hostile_site):
    assert [*dead_links(site), *dead_links(hostile_site)] == []


def test_a_site_of_unmeasured_cases_or_of_none_is_whole(tmp_path):
    write_case(tmp_path / "cases")
    for name, catalog in (("one", load_catalog([tmp_path / "cases"])), ("none", Catalog({}, {}))):
        build_site(catalog, tmp_path / name)
        assert list(dead_links(tmp_path / name)) == []
    assert "Not measured yet" in Page(tmp_path / "one/cases/bent-widget/index.html").text


def test_the_case_page_answers_without_scripts(site):
    text = Page(site / "cases/bent-widget/index.html").text
    expected = [
        "Affects 1.2 to 1.5; fixed in 1.6",
        "Upgrade lib",
        "lib>=1.6",
        "Measured on CPU",
        "affected, 1 of 4 releases inferred",
        "Measured on GPU Affects 1.2 to 1.7; not fixed as of 1.7",
        "Does not help on 1.2",
        "Works on 1.4 to 1.5",
        "1.5 TypeError: widget snapped",
        "repro run bent-widget",
    ]
    positions = [text.index(each) for each in expected]
    assert positions == sorted(positions)


def test_a_release_is_not_blamed_for_a_gap(site):
    text = Page(site / "packages/lib/1.7.html").text
    assert (
        "Broke 1 Saving a sprocket checkpoint silently drops its teeth Library bug Here or in a release after 1.4"
        in text
    )


def test_evidence_shows_both_sides_of_a_disagreement(site):
    text = Page(site / "cases/old-glue/cpu.html").text
    assert "Runs disagree." in text
    assert "A run that ended as: passes" in text


def test_the_command_of_an_unrun_cell_measures_it(repro, index):
    index.add_history("widget", "pbbb")
    repro.case('[tool.repro.workarounds]\nskip = "Skip it."', name="cases/bent.py")
    for version in ("1.1", "1.3"):
        repro("matrix", "--from", version, "--to", version, "--cases", "cases")
    out = repro.folder / "out"

    def evidence(name):
        with Store(Home.locate().database) as store:
            build_site(load_catalog([repro.folder / "cases"]), out, store)
        return Page(out / f"cases/bent/{name}.html").text

    for name in ("cpu", "cpu-skip"):
        command = re.search(r"inferred from 1\.1 and 1\.3, which agree\. Measure it ?repro (.*?)Copy", evidence(name))
        repro(*shlex.split(command[1]), "--cases", "cases", status=None)
        assert "inferred" not in evidence(name)


def test_every_release_that_was_read_has_a_page_with_its_changes(made_up, tmp_path):
    made_up.read("solo", "def gone(): ...\ndef kept(): ...", "def kept(): ...")
    build_site(Catalog({}, {}), tmp_path / "out", history=made_up.history)
    assert "Removed 1 solo.gone" in Page(tmp_path / "out/packages/solo/1.1.html").text
    package = Page(tmp_path / "out/packages/solo/index.html")
    assert {"1.0.html", "1.1.html#api"} <= set(package.values("href"))
    assert "No case is about it" in package.text


def test_columns_split_only_where_something_changes():
    releases = [Release(version=f"1.{minor}", yanked=minor == 5) for minor in range(7)]
    states = [State.PASS, State.INFERRED_PASS, State.PASS, *[State.BUG] * 4]
    full = dict(zip((each.version for each in releases), states, strict=True))
    table = timeline_of(releases, [Track("", "", None, "e", each) for each in (full, {"1.6": State.NOT_RUN})])
    assert [(each.first, each.last) for each in table.columns] == [
        ("1.0", "1.2"),
        ("1.3", "1.4"),
        ("1.5", "1.5"),
        ("1.6", "1.6"),
    ]
    assert [[(cell.columns, cell.look and cell.look.css) for cell in cells] for _, cells in table.rows] == [
        [(1, "pass inferred"), (3, "bug")],
        [(3, None), (1, "not-run")],
    ]


def test_data_is_versioned(site):
    index = json.loads((site / "data/v1/index.json").read_text())
    case = json.loads((site / index["cases"][0]["data"]).read_text())
    assert (index["version"], case["version"], case["states"]["cpu"]["1.3"]) == (1, 1, "inferred-bug")
    assert case["histories"][0]["releases"][2]["packages"] == {"lib": "1.2", "glue": "2.0"}


def test_the_feed_has_an_entry_for_each_change(catalog, tmp_path):
    build_site(catalog, tmp_path, base_url="https://example.org/bugs")
    entries = ElementTree.parse(tmp_path / "packages/lib/feed.atom").findall(f"{ATOM}entry")
    assert len({entry.findtext(f"{ATOM}id") for entry in entries}) == 6
    assert entries[0].findtext(f"{ATOM}title").startswith("Broken by lib 1.7: Saving")
    assert entries[0].find(f"{ATOM}link").get("href") == "https://example.org/bugs/cases/lost-sprocket/index.html"
    with pytest.raises(InputError, match="not the address of a site"):
        build_site(catalog, tmp_path, base_url="javascript:alert(1)")


def test_strangers_text_stays_text(hostile_site):
    for path in hostile_site.rglob("*.html"):
        page = Page(path)
        assert all(source.endswith((".js", "icon.svg")) for source in page.values("src"))
        assert not page.values("onerror")
        assert not {"\x1b", "\u202e"} & set(page.text)
    assert "<img src=x onerror=" in Page(hostile_site / "cases/odd #1 & co/index.html").text
    feed = ElementTree.parse(hostile_site / "packages/lib/feed.atom")
    assert "<img src=x" in feed.findtext(f"{ATOM}entry/{ATOM}title")
    assert "<" not in (hostile_site / "assets/data.js").read_text()


def test_stored_results_show_beside_published_ones(tmp_path):
    case = write_case(tmp_path / "cases")
    with Store(tmp_path / "results.sqlite") as store:
        store.merge(results(case, "Bp"))
        build_site(load_catalog([tmp_path / "cases"]), tmp_path / "out", store)
    assert "Affects 1.0; fixed in 1.1" in Page(tmp_path / "out/cases.html").text


def test_a_folder_that_is_not_ours_is_left_alone(catalog, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for out in (tmp_path, tmp_path / "index.html"):
        with pytest.raises(InputError, match="not a"):
            build_site(catalog, out)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("index.html", "mine")]


def test_rebuilding_removes_only_our_own_stale_files(catalog, tmp_path):
    out = tmp_path / "out"
    build_site(catalog, out)
    for mine in (out / "CNAME", tmp_path / "outside"):
        mine.write_text("mine")
    manifest = json.loads((out / ".repro-site.json").read_text())
    (out / ".repro-site.json").write_text(json.dumps({"files": [*manifest["files"], "../outside"]}))
    build_site(Catalog({"old-glue": catalog.cases["old-glue"]}, {}), out)
    assert [path.name for path in (out / "cases").iterdir()] == ["old-glue"]
    assert (out / "CNAME").read_text() == (tmp_path / "outside").read_text() == "mine"


def test_a_failed_build_keeps_the_earlier_site(tmp_path):
    write_case(tmp_path / "cases")
    catalog = load_catalog([tmp_path / "cases"])
    build_site(catalog, tmp_path / "out")
    before = sorted((tmp_path / "out").rglob("*"))
    (tmp_path / "cases/results").mkdir()
    (tmp_path / "cases/results/bent-widget.jsonl").write_text("damaged")
    with pytest.raises(InputError, match="line 1"):
        build_site(catalog, tmp_path / "out")
    assert sorted((tmp_path / "out").rglob("*")) == before


def test_the_server_is_local_and_hides_dot_files(site):
    with site_server(site, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        statuses = []
        for path in ("/", "/%2Erepro-site.json"):
            connection = HTTPConnection("127.0.0.1", server.server_port)
            connection.request("GET", path)
            with connection.getresponse() as response:
                response.read()
                statuses.append(response.status)
        server.shutdown()
    assert (server.server_address[0], statuses) == ("127.0.0.1", [200, 404])


def test_a_taken_port_is_named(site):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Cannot serve on port"):
        site_server(site, taken.getsockname()[1])
