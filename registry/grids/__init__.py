"""Which releases of two packages work together."""

from repro.registry.grids.grid import FailingRegion, Grid, GridCell, Pair
from repro.registry.grids.loading import load_grid, load_grids
from repro.registry.grids.workload import Workload, load_workload, workloads_in

__all__ = [
    "FailingRegion",
    "Grid",
    "GridCell",
    "Pair",
    "Workload",
    "load_grid",
    "load_grids",
    "load_workload",
    "workloads_in",
]
