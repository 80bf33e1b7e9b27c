"""Builds the site."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from repro.registry.api.library import ApiHistory
from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.errors import InputError
from repro.registry.history import Histories, Profile, profile_of
from repro.registry.knowledge import known_histories
from repro.registry.lookup.clues import Clues, clues_of
from repro.registry.records import StoredResults
from repro.site import data, paths
from repro.site.case_page import case_page
from repro.site.contents import Contents
from repro.site.evidence_page import evidence_entries
from repro.site.folder import replacing_site
from repro.site.home_page import write_home
from repro.site.package_page import OutcomeChange, PackagePage, events_of, package_page, release_pages
from repro.site.render import Renderer
from repro.site.upgrade_page import write_upgrade

_NEVER = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Site:
    index: Path
    cases: int
    packages: int
    pages: int


def build_site(
    catalog: Catalog,
    out: Path,
    store: StoredResults | None = None,
    base_url: str | None = None,
    history: ApiHistory | None = None,
) -> Site:
    """From the published results and those in `store`. `base_url` makes the links in feeds absolute.

    Without a `history`, the site knows nothing that was read from releases.
    """
    feed_root = _feed_root(base_url)
    profiles: list[Profile] = []
    events: list[OutcomeChange] = []
    clues: list[Clues] = []
    measured = 0
    with replacing_site(out) as draft:
        renderer = Renderer(draft)
        # Evidence is the bulk of the results, so each case's is written and let go before the next is read.
        for case in catalog.cases.values():
            histories = known_histories(case, store)
            profile = profile_of(histories)
            _write_case(renderer, profile, histories, catalog.cases)
            profiles.append(profile)
            events += events_of(profile, histories)
            clues.append(clues_of(histories))
            measured += sum(len(known.measured) for known in histories.values())

        packages = [package_page(name, profiles, events) for name in sorted({known.case.package for known in profiles})]
        packages.sort(key=lambda package: (package.by_commit, -len(package.profiles)))
        for package in packages:
            _write_package(renderer, package, feed_root)
        contents = Contents(profiles, clues, packages, events, measured, history or ApiHistory([]))
        write_upgrade(renderer, contents)
        write_home(renderer, contents)
        index = data.index_data(packages, profiles)
        renderer.data(paths.DATA, index)
        renderer.data("assets/data.js", data.browser_data(index, clues), assign_to="window.reproData")
        renderer.assets()
    return Site(out / paths.HOME, len(profiles), len(packages), renderer.pages)


def _write_case(renderer: Renderer, profile: Profile, histories: Histories, cases: Mapping[str, Case]) -> None:
    case = profile.case
    renderer.page(paths.case(case.id), "case.html", page=case_page(profile, histories, cases))
    renderer.file(paths.script(case.id), case.script.encoded())
    renderer.data(paths.case_data(case.id), data.case_data(profile, histories))
    for (variant, device), history in histories.items():
        path = paths.evidence(case.id, device, variant)
        renderer.page(path, "evidence.html", history=history, entries=evidence_entries(history))


def _write_package(renderer: Renderer, package: PackagePage, feed_root: str) -> None:
    renderer.page(paths.package(package.name), "package.html", package=package)
    updated = max((event.measured for event in package.events), default=_NEVER)
    renderer.page(paths.feed(package.name), "feed.xml", package=package, updated=updated, base=feed_root)
    for page in release_pages(package):
        renderer.page(paths.release(package.name, page.release.version), "release.html", page=page)


def _feed_root(base_url: str | None) -> str:
    if base_url is None:
        return "../../"
    try:
        parts = urlsplit(base_url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment or " " in base_url:
        raise InputError(f"{base_url!r} is not the address of a site.", "Write it like https://example.org/repro/.")
    return base_url.rstrip("/") + "/"
