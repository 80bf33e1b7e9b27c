"""Builds the site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from repro.registry.api.library import ApiHistory
from repro.registry.api.releases import ReleaseChanges
from repro.registry.cache import LookupCache
from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.errors import InputError
from repro.registry.grids import Grid
from repro.registry.history import Histories, Profile, profile_of
from repro.registry.knowledge import known_histories
from repro.registry.lookup.clues import Clues, clues_of
from repro.registry.records import StoredResults
from repro.site import data, paths
from repro.site.api_pages import read_releases
from repro.site.case_page import case_page
from repro.site.contents import SiteContents
from repro.site.evidence_page import evidence_entries
from repro.site.feed import FeedEntry, commit_entries, feed_of
from repro.site.folder import replacing_site
from repro.site.grid_page import GridPage, write_grids
from repro.site.home_page import write_home
from repro.site.package_page import PackagePage, events_of, package_page
from repro.site.release_page import OutcomeChange
from repro.site.render import Renderer
from repro.site.upgrade_page import write_upgrade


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
    cache: LookupCache | None = None,
    grids: Sequence[Grid] = (),
) -> Site:
    """From the published results and those in `store`. `base_url` makes the links in feeds absolute.

    Without a `history`, the site knows nothing that was read from releases. A `cache` makes the next build quicker.
    """
    feed_root, history = _feed_root(base_url), history or ApiHistory([])
    profiles: list[Profile] = []
    events: list[OutcomeChange] = []
    commits: list[FeedEntry] = []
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
            commits += commit_entries(profile, histories)
            clues.append(clues_of(histories))
            measured += sum(len(known.measured) for known in histories.values())

        names = {known.case.package for known in profiles} | {read.name for read in history.packages()}
        packages = [package_page(history.package(name), profiles, events) for name in sorted(names)]
        packages.sort(key=lambda package: (package.by_commit, -len(package.profiles)))
        contents = SiteContents(profiles, clues, packages, events, measured, history, cache, grids)
        grid_pages = [GridPage(grid) for grid in grids if grid.cells]
        write_grids(renderer, grid_pages)
        read = read_releases(history, cache)
        for package in packages:
            _write_package(renderer, package, read.get(package.name, ()), grid_pages)
            if package.profiles:
                renderer.page(paths.feed(package.name), "feed.xml", feed=feed_of(package, commits), base=feed_root)
        write_upgrade(renderer, contents)
        write_home(renderer, contents)
        index = data.index_data([package for package in packages if package.profiles], profiles)
        renderer.data(paths.DATA, index)
        renderer.assets()
    return Site(out / paths.HOME, len(profiles), len({known.case.package for known in profiles}), renderer.pages)


def _write_case(renderer: Renderer, profile: Profile, histories: Histories, cases: Mapping[str, Case]) -> None:
    case = profile.case
    renderer.page(paths.case(case.id), "case.html", page=case_page(profile, histories, cases))
    renderer.file(paths.script(case.id), case.script.encoded())
    renderer.data(paths.case_data(case.id), data.case_data(profile, histories))
    for (variant, device), history in histories.items():
        path = paths.evidence(case.id, device, variant)
        entries = evidence_entries(history, histories[None, device])
        renderer.page(path, "evidence.html", history=history, entries=entries)


def _write_package(
    renderer: Renderer, package: PackagePage, read: Sequence[ReleaseChanges], grids: Sequence[GridPage]
) -> None:
    changes = {release.version: release for release in read}
    own = [page for page in grids if package.name in page.grid.packages]
    renderer.page(paths.package(package.name), "package.html", package=package, changes=changes, grids=own)
    for version, page in package.release_pages.items():
        renderer.page(
            paths.release(package.name, version), "release.html", page=page, changes=changes.get(version), grids=own
        )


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
