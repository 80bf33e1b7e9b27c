"""The home page, and what its search needs."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from repro.registry.history import Profile
from repro.registry.lookup.spelling import vocabulary_of
from repro.registry.lookup.terms import COMMONPLACE, STOP_WORDS, SYNONYMS
from repro.registry.lookup.words import RANKING
from repro.registry.util import printable
from repro.site import paths
from repro.site.api_pages import API, write_api
from repro.site.contents import SiteContents
from repro.site.package_page import OutcomeChange
from repro.site.render import Renderer

ALL_CASES = "cases.html"
_LATEST_EVENTS = 8
_NEVER = datetime.min.replace(tzinfo=UTC)


def write_home(renderer: Renderer, contents: SiteContents) -> None:
    renderer.page(
        paths.HOME,
        "home.html",
        cases=len(contents.profiles),
        measured=contents.measured,
        updated=max(filter(None, (profile.last_measured for profile in contents.profiles)), default=None),
        latest=_latest(contents.events),
        packages=contents.packages,
        read=sum(len(package.versions) for package in contents.history.packages()),
        all_cases=ALL_CASES,
        api=API,
    )
    renderer.page(ALL_CASES, "cases.html", packages=contents.packages)
    renderer.data("assets/data.js", _search_data(contents), assign_to="window.reproData")
    write_api(renderer, contents.history, contents.cache)


def _latest(events: Sequence[OutcomeChange]) -> list[OutcomeChange]:
    own = [event for event in events if event.device == event.profile.device]
    return sorted(own, key=lambda event: event.released or _NEVER, reverse=True)[:_LATEST_EVENTS]


def _search_data(contents: SiteContents) -> dict[str, object]:
    """It is loaded only when someone turns to the search."""
    return {
        "cases": [*map(_card, contents.profiles)],
        "clues": [
            {name: value for name, value in asdict(clues).items() if name != "words"} for clues in contents.clues
        ],
        "vocabulary": vocabulary_of(contents.clues),
        "stop_words": sorted(STOP_WORDS),
        "commonplace": sorted(COMMONPLACE),
        "synonyms": SYNONYMS,
        "ranking": RANKING,
        "has_history": bool(contents.history.packages()),
        "packages": [
            {
                "name": package.name,
                "page": paths.link(paths.package(package.name)),
                "cases": len(package.profiles),
                "releases": [release.version for release in package.releases],
            }
            for package in contents.packages
        ],
    }


def _card(profile: Profile) -> dict[str, object]:
    case = profile.case
    return {
        "id": case.id,
        "title": printable(case.table.title),
        "page": paths.link(paths.case(case.id)),
        "package": case.package,
        "applies": case.table.applies,
        "verdict": f"{case.package}{' on GPU' if profile.device == 'cuda' else ''}: {profile.verdict.headline}",
        "caveats": profile.verdict.caveats,
        "advice": profile.advice.plain(),
    }
