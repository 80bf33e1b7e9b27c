import os
import shutil
import threading

import pytest

from repro.site.build import build_site
from repro.site.serve import site_server
from tests.stacks import MadeUpStack
from tests.vectors import publish_hostile, publish_vectors


@pytest.fixture(scope="session")
def catalog(tmp_path_factory):
    return publish_vectors(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="session")
def site(tmp_path_factory, catalog):
    return build_site(catalog, tmp_path_factory.mktemp("www") / "sub path").index.parent


@pytest.fixture(scope="session")
def hostile_site(tmp_path_factory):
    return build_site(publish_hostile(tmp_path_factory.mktemp("cases")), tmp_path_factory.mktemp("www")).index.parent


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens an address. Afterwards the test fails if any page logged an error or asked another host for anything."""
    problems, contexts = [], []

    def keep_local(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    def open_page(address, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), keep_local)
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append("a dialog opened"), dialog.dismiss()))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)  # CI runs these beside other tests.
    return expect


@pytest.fixture(scope="module", params=["file", "sub-path"])
def root(request, site):
    if request.param == "file":
        yield site.as_uri()
        return
    with site_server(site.parent, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/sub%20path"
        server.shutdown()


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    return MadeUpStack(tmp_path_factory.mktemp("stack"))


@pytest.fixture(scope="session")
def stack_site(tmp_path_factory, stack):
    site = build_site(stack.catalog, tmp_path_factory.mktemp("www"), history=stack.history, grids=stack.grids)
    return site.index.parent.as_uri()
