"""What the search needs in order to find an error among the failing regions of grids."""

from collections.abc import Sequence
from urllib.parse import urlencode

from repro.registry.grids import FailingRegion, Grid
from repro.registry.grids.words import region_in_words
from repro.registry.lookup import wording
from repro.registry.lookup.grid_errors import caller_in, naming
from repro.registry.lookup.matching import Pasted
from repro.registry.model import Raised
from repro.registry.util import pasted, printable
from repro.registry.verdict.learn import CHANGEABLE
from repro.site import paths
from repro.site.api_rules import for_scripts
from repro.site.render import Renderer

_PATTERNS = {
    "suggestion": wording.SUGGESTION,
    "aside": wording.ASIDE,
    "quotes": wording.QUOTES,
    "frame": wording.FRAME,
    "changeable": CHANGEABLE,
    "margin": pasted.MARGIN,
}


def write_regions(renderer: Renderer, grids: Sequence[Grid]) -> None:
    regions = [_region(grid, region, region.raised) for grid in grids for region in grid.regions if region.raised]
    patterns = {name: for_scripts(pattern) for name, pattern in _PATTERNS.items()}
    data = {"regions": regions, "patterns": patterns}
    renderer.data("assets/search/region-data.js", data, assign_to="window.reproRegionData")


def _region(grid: Grid, region: FailingRegion, raised: Raised) -> dict[str, object]:
    kind, message = wording.essence(raised)
    alone = wording.PastedErrors(Pasted(str(raised))).agreement(raised, grid.packages[0]) is not None
    callers = filter(None, (wording.last_caller(raised, package) for package in grid.packages))
    return {
        "type": kind,
        "message": message,
        "is_distinctive": alone and ("without frames" if "NameError" in raised.types else "anywhere"),
        "places": [[(frame.module, frame.function) for frame in (raised.frames[-1], caller)] for caller in callers],
        "packages": grid.packages,
        "caller": caller_in(grid, region),
        "naming": for_scripts(naming(caller_in(grid, region))),
        "page": paths.link(paths.grid(grid.workload.id, grid.device)),
        "example": urlencode(dict(zip(grid.packages, region.pairs[-1], strict=True))),
        "pairs": [" ".join(pair) for pair in region.pairs],
        "where": printable(region_in_words(grid, region)),
    }
