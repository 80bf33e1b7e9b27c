"""What a search by comparisons adds to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from repro.registry.model import Contrast
from repro.runner.comparing.meter import Contender, Contrasted, Likeness, Meter
from repro.runner.experiment import Experiment
from repro.runner.search.levels import Span

Interval = Span[str, Contrasted]


@dataclass(kw_only=True)
class Comparisons:
    meter: Meter
    ends: Contrast
    """The bad side against the good one."""
    steps: dict[str, Contrasted] = field(default_factory=dict)
    """By the release, commit or package that has the new value. Each is its new side against its old one."""
    experiments: dict[str, Experiment] = field(default_factory=dict)
    """For each step, one whose bug is to be like the step's worse side."""
    unplaced: Sequence[Interval] = ()
    """Stretches over which it changes by degrees."""
    undecided: Sequence[Interval] = ()
    likenesses: dict[str, Likeness] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    runs: dict[str, int] = field(default_factory=dict)

    def take_values(self, contenders: Mapping[str, Contender]) -> None:
        self.values |= {
            point: value for point, there in contenders.items() if (value := self.meter.value(there)) is not None
        }
        self.runs |= {point: self.meter.runs(there) for point, there in contenders.items()}
