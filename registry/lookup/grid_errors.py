"""The failing regions of grids whose error is in a pasted text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from repro.registry.cache import LookupCache, content_of
from repro.registry.grids import FailingRegion, Grid, Workload, load_grid, workloads_in
from repro.registry.grids.loading import results_file
from repro.registry.grids.pairs import PairStanding, standing_of
from repro.registry.lookup.matching import Pasted
from repro.registry.lookup.wording import PastedErrors
from repro.registry.records import StoredResults


@dataclass(frozen=True)
class FoundRegion:
    grid: Grid
    region: FailingRegion
    yours: PairStanding | None
    """Set if the stated versions lie in the region."""


def grids_about(
    text: str, versions: Mapping[str, str], folders: Sequence[Path], store: StoredResults | None, cache: LookupCache
) -> list[Grid]:
    """Those of a package that is stated, and those that may have met the text's error. Judging all would be slow."""
    errors = PastedErrors(Pasted(text))

    def may_matter(workload: Workload) -> bool:
        stored = store.attempts_text(workload.target.script.digest) if store and errors else ""
        published = content_of(results_file(workload)).decode(errors="replace") if errors else ""
        return any(package in versions for package in workload.packages) or errors.may_be_in(published + stored)

    workloads = filter(may_matter, workloads_in(folders)) if errors or versions else ()
    return [grid for workload in workloads if (grid := load_grid(workload, store, cache)).last_measured]


def regions_with_error(text: str, grids: Iterable[Grid], versions: Mapping[str, str]) -> list[FoundRegion]:
    """Those that hold the stated `versions` come first. A pair that is stated, and does not fail, is not the cause."""
    errors, found = PastedErrors(Pasted(text)), []
    for grid in grids if errors else ():
        standing = standing_of(grid, versions)
        for region in () if standing and standing.cell.state.passes else grid.regions:
            if region.raised and any(errors.agreement(region.raised, package) for package in grid.packages):
                found.append(
                    FoundRegion(grid, region, standing if standing and standing.pair in region.pairs else None)
                )
    return sorted(found, key=lambda seen: (seen.yours is None, -len(seen.region.pairs)))
