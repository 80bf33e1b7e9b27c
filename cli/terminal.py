"""Printing. Everything passes through here, so that no user's text is ever read as markup or an escape sequence."""

import json
from collections.abc import Callable, Sequence

import click
from rich.console import Console
from rich.text import Text

from repro.registry.catalog import Catalog, load_catalog
from repro.registry.errors import Inconclusive
from repro.registry.util.text import printable
from repro.registry.verdict import Outcome

Span = str | tuple[str, str]
"""Text, or text and its style."""

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

OUTCOME_STYLE = {
    Outcome.BUG: "red",
    Outcome.PASS: "green",
    Outcome.OTHER_ERROR: "yellow",
    Outcome.UNAVAILABLE: "dim",
}
OUTCOME_WORDS = {
    Outcome.BUG: "bug reproduced",
    Outcome.PASS: "passes",
    Outcome.OTHER_ERROR: "fails another way",
    Outcome.UNAVAILABLE: "cannot be tested",
}


def styled(*spans: Span) -> Text:
    return Text.assemble(
        *(printable(span) if isinstance(span, str) else (printable(span[0]), span[1]) for span in spans)
    )


def say(*spans: Span) -> None:
    """An answer, on standard output."""
    out.print(styled(*spans))


def note(*spans: Span) -> None:
    """Progress or a remark, on standard error."""
    err.print(styled(*spans))


def warn(text: str) -> None:
    note(("Warning: ", "yellow"), text)


def print_answer(write: Callable[..., None], headline: str, doubt: Inconclusive | None, lines: Sequence[str]) -> None:
    """How the result of every search begins."""
    write()
    write((headline, "bold"))
    for line in [doubt.remedy, *lines] if doubt and doubt.remedy else lines:
        write(f"  {line}")


def say_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def open_catalog(folders: Sequence[str]) -> Catalog:
    catalog = load_catalog(folders)
    for error in catalog.malformed.values():
        warn(f"left out a malformed case. {error.message}")
    return catalog
