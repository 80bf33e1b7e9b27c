"""The home page, and what its search needs."""

from collections.abc import Sequence
from datetime import UTC, datetime

from repro.site import paths
from repro.site.contents import Contents
from repro.site.package_page import OutcomeChange
from repro.site.render import Renderer

_LATEST_EVENTS = 8
_NEVER = datetime.min.replace(tzinfo=UTC)


def write_home(renderer: Renderer, contents: Contents) -> None:
    renderer.page(
        paths.HOME,
        "home.html",
        cases=len(contents.profiles),
        measured=contents.measured,
        updated=max(filter(None, (profile.last_measured for profile in contents.profiles)), default=None),
        latest=_latest(contents.events),
        packages=contents.packages,
    )


def _latest(events: Sequence[OutcomeChange]) -> list[OutcomeChange]:
    own = [event for event in events if event.device == event.profile.device]
    return sorted(own, key=lambda event: event.released or _NEVER, reverse=True)[:_LATEST_EVENTS]
