"""Progress on standard error: a live line per running probe on a terminal, and plain lines elsewhere."""

import threading
import time
from typing import TYPE_CHECKING, Self

from rich.console import Group

from repro.cli.terminal import Style, err, note, outcome_span, styled, warn
from repro.registry.util import shorten
from repro.registry.verdict import Outcome
from repro.runner.events import BoundarySeen, Event, ProbeFinished, ProbeStarted, ReadingRelease, Remark, StepsLeft

if TYPE_CHECKING:
    from rich.live import Live
    from rich.spinner import Spinner

_DETAIL_WIDTH = 110
_READING = -1
"""The number of the live line for the release that is being read."""
_SECONDS_BETWEEN_LINES = 5


class Progress:
    def __init__(self) -> None:
        self._running: dict[int, tuple[str, float, Spinner]] = {}
        self._steps_left = 0
        self._last_line = time.monotonic()
        self._lock = threading.Lock()
        self._live: Live | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop_live()

    def __call__(self, event: Event) -> None:
        with self._lock:
            match event:
                case Remark(text, warning):
                    warn(text) if warning else note(text)
                case StepsLeft(about):
                    self._steps_left = about
                case ProbeStarted(number, label):
                    self._running[number] = (label, time.monotonic(), _spinner())
                    self._start_live()
                case ReadingRelease(package, version, number, total):
                    self._reading(f"Reading {package} {version} ({number} of {total})")
                case ProbeFinished():
                    self._finished(event)
                case BoundarySeen(name, package, transition):
                    seen = f"{name}: {transition.kind} in {package} {transition.at}"
                    note((seen, Style.STRONG), f" (after {transition.before}), to be confirmed.")

    def _reading(self, label: str) -> None:
        now = time.monotonic()
        if err.is_terminal:
            self._running[_READING] = (label, now, _spinner())
            self._start_live()
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            note(f"  {label}")

    def _finished(self, event: ProbeFinished) -> None:
        del self._running[event.number]
        # Answers go to standard output between probes, and must not be drawn over.
        if not self._running:
            self._stop_live()
        if event.verdict:
            words = outcome_span(event.verdict.outcome, event.has_symptoms)
            words = ("ran", Style.FAINT) if event.is_compared and event.verdict.outcome is Outcome.PASS else words
            detail = shorten(event.verdict.detail, _DETAIL_WIDTH)
            how = f"{'forked, ' if event.forked else ''}{event.seconds:.1f} s"
            note(f"  {event.label}: ", words, (f" ({how}) {detail}".rstrip(), Style.FAINT))

    def _start_live(self) -> None:
        if self._live is None and err.is_terminal:
            from rich.live import Live

            self._live = Live(console=err, transient=True, get_renderable=self._lines, redirect_stdout=False)
            self._live.start()

    def _stop_live(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _lines(self) -> Group:
        running = list(self._running.values())
        for label, began, spinner in running:
            spinner.update(text=styled(label, (f"  {time.monotonic() - began:.0f} s", Style.FAINT)))
        left = [styled((f"  about {self._steps_left} steps left", Style.FAINT))] if self._steps_left else []
        return Group(*(spinner for _, _, spinner in running), *left)


def _spinner() -> "Spinner":
    from rich.spinner import Spinner  # Slow to import, and a command that runs nothing shows none.

    return Spinner("dots")
