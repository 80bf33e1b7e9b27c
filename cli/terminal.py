"""Printing. Everything passes through here, so that no user's text is ever read as markup or an escape sequence."""

from enum import Enum

from rich.console import Console
from rich.text import Text

from repro.registry.util import printable
from repro.registry.verdict import Outcome

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class Style(Enum):
    """What a piece of text is. Each format decides how that looks."""

    STRONG = "bold"
    FAINT = "dim"
    CODE = "bold default"
    BAD = "red"
    GOOD = "green"
    WARNING = "yellow"


Span = str | tuple[str, Style]

OUTCOME_STYLE = {
    Outcome.BUG: Style.BAD,
    Outcome.PASS: Style.GOOD,
    Outcome.OTHER_ERROR: Style.WARNING,
    Outcome.UNAVAILABLE: Style.FAINT,
}
OUTCOME_WORDS = {
    Outcome.BUG: "bug reproduced",
    Outcome.PASS: "passes",
    Outcome.OTHER_ERROR: "fails another way",
    Outcome.UNAVAILABLE: "cannot be tested",
}


def outcome_span(outcome: Outcome, has_symptoms: bool) -> Span:
    """Until a symptom is known, there is nothing for a failure to differ from."""
    words = "fails" if outcome is Outcome.OTHER_ERROR and not has_symptoms else OUTCOME_WORDS[outcome]
    return words, OUTCOME_STYLE[outcome]


def plain(span: Span) -> str:
    return span if isinstance(span, str) else span[0]


def styled(*spans: Span) -> Text:
    return Text.assemble(*((printable(plain(span)), "" if isinstance(span, str) else span[1].value) for span in spans))


def say(*spans: Span) -> None:
    """An answer, on standard output."""
    out.print(styled(*spans))


def note(*spans: Span) -> None:
    """Progress or a remark, on standard error."""
    err.print(styled(*spans))


def warn(text: str) -> None:
    note(("Warning: ", Style.WARNING), text)
