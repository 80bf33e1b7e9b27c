"""Runs inferred cells of the grids, drawn at random, and counts those that turn out as they were inferred."""

import argparse
import random

from repro.registry.grids import load_grids
from repro.runner.grids import measure_grid
from repro.runner.session import Session, Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="builtin", help="The folder whose published grids are drawn from.")
    parser.add_argument("--cells", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    grids = load_grids([arguments.cases])
    # Where the workload cannot tell, nothing is claimed.
    inferred = [
        (grid, pair)
        for grid in grids
        for pair, cell in grid.cells.items()
        if cell.knowledge == "inferred" and cell.state.inferred
    ]
    drawn = random.Random(arguments.seed).sample(inferred, arguments.cells)
    agreeing = 0
    with Session(Settings(jobs=arguments.jobs)) as session:
        for grid in grids:
            pairs = [pair for owner, pair in drawn if owner is grid]
            measured = measure_grid(session, grid.workload, pairs=pairs).grid if pairs else grid
            for pair in pairs:
                claim, found = grid.cells[pair], measured.cells[pair]
                agrees = found.knowledge == "measured" and found.state.outcome is claim.state.outcome
                agreeing += agrees
                verdict = "agrees" if agrees else "DISAGREES"
                print(verdict, grid.workload.id, *pair, claim.state, found.state, found.error, flush=True)
    print(f"{agreeing} of {len(drawn)} agree, drawn from {len(inferred):,} inferred cells of {len(grids)} grids.")


if __name__ == "__main__":
    main()
