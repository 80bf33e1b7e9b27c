"""The failing regions of grids whose error is in a pasted text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from repro.registry.grids import FailingRegion, Grid
from repro.registry.grids.pairs import PairStanding, standing_of
from repro.registry.lookup.matching import Pasted
from repro.registry.lookup.wording import PastedErrors


@dataclass(frozen=True)
class FoundRegion:
    grid: Grid
    region: FailingRegion
    yours: PairStanding | None
    """Set if the stated versions lie in the region."""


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
