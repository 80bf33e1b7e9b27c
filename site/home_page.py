"""The home page, and what its search needs."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from repro.registry.grids import Grid
from repro.registry.history import Profile
from repro.registry.lookup.spelling import vocabulary_of
from repro.registry.lookup.terms import COMMONPLACE, EVERYDAY_MESSAGE, STOP_WORDS, SYNONYMS
from repro.registry.lookup.words import RANKING
from repro.registry.util import printable
from repro.site import paths
from repro.site.api_pages import API, read_releases, write_api
from repro.site.contents import SiteContents
from repro.site.region_search import write_regions
from repro.site.release_page import OutcomeChange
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
        examples=_examples(contents),
        all_cases=ALL_CASES,
        api=API,
    )
    renderer.page(ALL_CASES, "cases.html", packages=contents.packages)
    renderer.data("assets/data.js", _search_data(contents), assign_to="window.reproData")
    write_regions(renderer, _cpu_grids(contents))
    write_api(renderer, contents.history, contents.cache)


def _latest(events: Sequence[OutcomeChange]) -> list[OutcomeChange]:
    own = [event for event in events if event.device == event.profile.device]
    return sorted(own, key=lambda event: event.released or _NEVER, reverse=True)[:_LATEST_EVENTS]


def _examples(contents: SiteContents) -> list[str]:
    """Searches that find something on this site: words, a release, and the most used name that a release removed."""
    latest = _latest(contents.events)[:1]
    read = read_releases(contents.history, contents.cache).values()
    removed = [change for releases in read for release in releases for change in release.removed[:1]]
    return [
        *(event.profile.case.id.replace("-", " ") for event in latest),
        *(f"{event.profile.case.package} {event.transition.at}" for event in latest),
        *(change.name for change in sorted(removed, key=lambda change: -len(change.importers))[:1]),
    ]


def _cpu_grids(contents: SiteContents) -> list[Grid]:
    return [grid for grid in contents.grids if grid.cells and grid.device == "cpu"]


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
        "everyday_message": EVERYDAY_MESSAGE.pattern,
        "synonyms": SYNONYMS,
        "ranking": RANKING,
        "has_history": bool(contents.history.packages()),
        "grid_owners": sorted({grid.packages[0] for grid in _cpu_grids(contents)}),
        "packages": [
            {
                "name": package.name,
                "page": paths.link(paths.package(package.name)),
                "cases": len(package.profiles),
                "changed_at": [event.transition.at for event in package.events if event.device == event.profile.device],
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
        "unless": case.table.unless,
        "verdict": f"{case.package}{' on GPU' if profile.device == 'cuda' else ''}: {profile.verdict.headline}",
        "caveats": profile.verdict.caveats,
        "advice": profile.advice.plain(),
    }
