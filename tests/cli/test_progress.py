import io

import pytest
from rich.console import Console

from repro.cli.progress import Progress
from repro.registry.util import printable
from repro.registry.verdict import Outcome, Verdict
from repro.runner.events import ProbeFinished, ProbeStarted, StepsLeft

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


@pytest.fixture
def shown(monkeypatch):
    def show(terminal, *events):
        monkeypatch.setenv("TERM", "xterm")
        console = Console(file=io.StringIO(), force_terminal=terminal, force_interactive=terminal, width=100)
        for module in ("progress", "terminal"):
            monkeypatch.setattr(f"repro.cli.{module}.err", console)
        with Progress() as progress:
            for event in events:
                progress(event)
        return console.file.getvalue()

    return show


EVENTS = (
    StepsLeft(3),
    ProbeStarted(1, "widget 1.0"),
    ProbeStarted(2, "widget 1.1 [red]"),
    ProbeFinished(1, "widget 1.0", Verdict(Outcome.PASS), 1.5),
)


def test_a_terminal_shows_what_is_running_and_gets_its_cursor_back(shown):
    screen = shown(True, *EVENTS)
    for line in ("widget 1.1 [red]  ", "about 3 steps left", "widget 1.0: passes (1.5 s)"):
        assert line in printable(screen)
    assert 0 <= screen.rfind(HIDE_CURSOR) < screen.rfind(SHOW_CURSOR)


def test_a_log_gets_one_plain_line_for_each_finished_probe(shown):
    assert shown(False, *EVENTS) == "  widget 1.0: passes (1.5 s)\n"
