"""One release with some of the other's edits, as an axis."""

from collections.abc import Sequence
from dataclasses import dataclass

from repro.registry.util import some_of
from repro.runner.experiment import Experiment
from repro.runner.explaining.edits import ChangedFile, Edit, Side
from repro.runner.explaining.inspection import Installed
from repro.runner.explaining.proving import Attempted, prove
from repro.runner.measure import Probe, Sampler

_RUNS_OF_PROOF = 3

Graft = tuple[Side, frozenset[Edit]]
"""The release that is changed, and the edits that it gets."""


@dataclass(frozen=True)
class GraftAxis:
    sides: dict[Side, Installed]
    files: Sequence[ChangedFile]
    edits: Sequence[Edit]
    """Best first."""

    def candidates(self, experiment: Experiment, graft: Graft) -> list[Probe]:
        onto, chosen = graft
        touched = [file for file in self.files if not chosen.isdisjoint(file.edits)]
        return [self.sides[onto].grafted({file.path: file.grafted(onto, chosen) for file in touched})]

    def label(self, graft: Graft) -> str:
        onto, chosen = graft
        functions = list(dict.fromkeys(edit.function for edit in self.edits if edit in chosen))
        version = self.sides[onto].version
        return f"{version} with {some_of(functions, 1)} from the other release" if chosen else f"{version} unchanged"


def try_grafts(axis: GraftAxis, failing: Side, trials: int) -> Attempted:
    sides = axis.sides
    sampler = Sampler(sides[failing].prober, axis, sides[failing].experiment)

    def flips(onto: Side, chosen: frozenset[Edit], runs: int = 1) -> bool | None:
        reading = sampler.read((onto, chosen), runs)
        return None if reading.flaky or not reading.outcome.decisive else reading.outcome is not sides[onto].outcome

    attempted = prove(axis.edits, failing, flips, trials)
    proof = attempted.proof
    # The flip must repeat, and must not come from the grafting itself.
    if proof and not (flips(proof.onto, proof.edits, _RUNS_OF_PROOF) and flips(proof.onto, frozenset()) is False):
        return Attempted(None)
    return attempted
