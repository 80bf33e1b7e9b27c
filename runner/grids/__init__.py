"""`repro grid --run`: measuring which releases of two packages work together."""

from repro.runner.grids.measuring import GridRun, measure_grid, measure_grids

__all__ = ["GridRun", "measure_grid", "measure_grids"]
