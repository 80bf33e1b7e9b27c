"""The manual stays true to the code."""

import pkgutil
import re
from pathlib import Path

import pytest

from repro.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_python_names_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for name in re.findall(r"`(repro\.(?:registry|runner|site)[\w.]*\w)", text):
        assert pkgutil.resolve_name(name)


def test_every_command_and_page_is_listed():
    assert [name for name in COMMANDS if f"`{name}" not in (ROOT / "docs/reference.md").read_text()] == []
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_api_example_runs(repro, index, capsys):
    index.add_history("widget", "pbp")
    repro.script(name="bug.py")
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/reference.md").read_text())[1], {})
    assert capsys.readouterr().out == "broke 1.1\nfixed 1.2\n"
