"""The failing regions of grids whose error is in a pasted text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from repro.registry.cache import LookupCache, content_of
from repro.registry.grids import FailingRegion, Grid, Workload, load_grid, workloads_in
from repro.registry.grids.loading import results_file
from repro.registry.grids.pairs import PairStanding, standing_of
from repro.registry.lookup.matching import Pasted
from repro.registry.lookup.wording import PastedErrors
from repro.registry.records import StoredResults
from repro.registry.stated import StatedEnvironment


@dataclass(frozen=True)
class FoundRegion:
    grid: Grid
    region: FailingRegion
    yours: PairStanding | None
    """Set if the stated versions lie in the region."""
    is_firm: bool
    """It is `yours`, or the text shows the package that makes the failing call. Other code can make that call too."""
    nearest: Mapping[str, str]
    """Releases that work, if it is `yours`."""


def grids_about(
    pasted: Pasted,
    versions: Mapping[str, str],
    folders: Sequence[Path],
    store: StoredResults | None,
    cache: LookupCache,
) -> list[Grid]:
    """Those of a package that is stated, and those that may have met the text's error. Judging all would be slow."""
    errors = PastedErrors(pasted)

    def may_matter(workload: Workload) -> bool:
        if any(package in versions for package in workload.packages):
            return True
        stored = store.attempts_text(workload.target.script.digest) if store and errors else ""
        published = content_of(results_file(workload)).decode(errors="replace") if errors else ""
        return errors.may_be_in(published + stored)

    workloads = filter(may_matter, workloads_in(folders)) if errors or versions else ()
    return [grid for workload in workloads if (grid := load_grid(workload, store, cache)).last_measured]


def regions_with_error(
    pasted: Pasted, grids: Sequence[Grid], versions: Mapping[str, str], environment: StatedEnvironment | None = None
) -> list[FoundRegion]:
    """Those that hold the stated `versions` come first. A pair that is stated, and does not fail, is not the cause.

    Nor is one with a package that the `environment` lacks, unless the text shows it: a list may be incomplete.
    """
    errors, found = PastedErrors(pasted), []
    listed = {*versions, *(line.package for line in environment.uncertain)} if environment else None
    for grid in grids if errors else ():
        if listed is not None and not all(name in listed or _shows(pasted, name) for name in grid.packages):
            continue
        standing = standing_of(grid, versions)
        stated = set(standing.around or [standing.pair]) if standing else set()
        for region in () if standing and standing.cell.state.passes else grid.regions:
            if region.raised and any(errors.agreement(region.raised, package) for package in grid.packages):
                # A cell shows the first error that the workload meets there, and other code may meet another.
                is_inside = any(map(region.spans, stated))
                yours = standing if standing and standing.cell.state.affected and is_inside else None
                is_firm = yours is not None or _shows(pasted, caller_in(grid, region))
                nearest = yours.nearest_working(versions, grids) if yours else {}
                found.append(FoundRegion(grid, region, yours, is_firm, nearest))
    return sorted(found, key=lambda seen: (seen.yours is None, not seen.is_firm, -len(seen.region.pairs)))


def caller_in(grid: Grid, region: FailingRegion) -> str:
    """Of the two packages, the one that the measured traceback enters first."""
    frames = region.raised.frames if region.raised else ()
    tops = (frame.module.partition(".")[0].replace("_", "-") for frame in frames)
    return next((top for top in tops if top in grid.packages), grid.packages[0])


def naming(package: str) -> re.Pattern[str]:
    """Its name in a path or a sentence. Before a version, the name says only that the package is installed."""
    name = re.escape(package).replace(r"\-", "[-_ ]")
    return re.compile(rf"(?<![\w-]){name}(?![\w-])(?![ =:`|]+(?:version[ :]+)?\d)", re.IGNORECASE)


def _shows(pasted: Pasted, package: str) -> bool:
    return naming(package).search(pasted.whole) is not None
