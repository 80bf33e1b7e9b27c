"""Which cell of a grid to run next: first the edges of the working region, and then a sample of its inside."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from repro.registry.grids.inference import ErrorBox, Inference, union, vouching
from repro.registry.grids.plane import Box, Cells, Spot

Distance = Callable[[Spot], float]
"""How far apart a cell's two releases are. Of equally telling cells, the furthest is the likeliest to fail."""


def edge_cells(known: Inference, wanted: Cells, distance: Distance) -> Iterator[Spot]:
    """Best first, and each in another part of the grid. None once every wanted cell is known."""
    plane, unknown = known.plane, known.unknown & wanted
    # A cell that several errors may reach is likeliest to have the nearest, and a run there bounds only that one.
    doubts: dict[ErrorBox, list[Spot]] = defaultdict(list)
    for spot in plane.spots(unknown):
        if reaching := [box for box in known.boxes if plane.has(box.reach, spot)]:
            doubts[min(reaching, key=lambda box: box.box.steps_to(spot))].append(spot)
    for box in sorted(doubts, key=lambda box: -len(doubts[box])):
        yield _halving(known, box, plane.cells(doubts[box]))
    if free := unknown & ~union(box.reach for box in doubts):
        yield _most_telling(known, free, distance)


def inner_cells(known: Inference, wanted: Cells, distance: Distance, majors: Sequence[Cells] = ()) -> Iterator[Spot]:
    """Inferred cells that put the inference to the test. None once all of those have been run.

    `majors` are the columns of each major version, across which a pass says little.
    """
    plane, passing = known.plane, known.passing & wanted
    working = known.passing | known.passes
    if plane.has(passing, newest := (plane.rows - 1, plane.columns - 1)):  # Most people install this pair.
        yield newest
    # An error that fills a staircase, and no rectangle, is absent from the corner that faces the working region.
    for box in known.boxes:
        for row, column in dict.fromkeys(box.box.corners):
            beside = plane.box(Box(row - 1, row + 1, column - 1, column + 1))
            if plane.has(known.failing & wanted, (row, column)) and beside & working:
                yield row, column
    # Each answer names the two ends of a row's working stretch. One that a requirement or reading draws is no guess.
    for row, column in plane.spots(passing):
        neighbours = [(row, other) for other in (column - 1, column + 1) if 0 <= other < plane.columns]
        if len(neighbours) < 2 or plane.cells(neighbours) & ~(working | known.settled):
            yield row, column
    # One release may be broken beside all others, so each has to pass somewhere.
    rows = (plane.in_rows(row) & major for row in range(plane.rows) for major in majors or [plane.whole])
    lines = [*rows, *map(plane.in_columns, range(plane.columns))]
    untried = [line & passing for line in lines if line & passing and not line & known.passes]
    while untried:
        spot = max(
            (spot for line in untried for spot in plane.spots(line)),
            key=lambda spot: (sum(plane.has(line, spot) for line in untried), _promise(known, spot, distance)),
        )
        untried = [line for line in untried if not plane.has(line, spot)]
        yield spot


def _halving(known: Inference, box: ErrorBox, doubtful: Cells) -> Spot:
    """The cell that settles the most of them in the worse of its two outcomes."""
    plane = known.plane

    def settled(spot: Spot) -> list[int]:
        outcomes = plane.behind(spot, box.box), plane.box(box.box.reaching(spot))
        return sorted((cells & doubtful).bit_count() for cells in outcomes)

    return max(plane.spots(doubtful), key=settled)


def _most_telling(known: Inference, unknown: Cells, distance: Distance) -> Spot:
    """The cell that, by passing, gives the others the most of what they lack."""
    lacking = [unknown & ~cells for cells in known.grounds]

    def given(spot: Spot) -> tuple[int, float]:
        offered = vouching(known.plane, spot)
        wants = lacking or [unknown] * len(offered)
        gain = sum((cells & want).bit_count() for cells, want in zip(offered, wants, strict=True))
        return gain, _promise(known, spot, distance)

    return max(known.plane.spots(unknown), key=given)


def _promise(known: Inference, spot: Spot, distance: Distance) -> float:
    """By distance alone, every sample would be of the oldest or the newest release."""
    lines = known.plane.in_rows(spot[0]) | known.plane.in_columns(spot[1])
    return distance(spot) / (1 + (lines & known.passes).bit_count()) ** 2
