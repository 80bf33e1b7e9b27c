"""From evidence to outcomes, boundaries and pins."""

from repro.registry.verdict.faults import (
    DISK_FULL,
    containment_cause,
    does_not_compile,
    met_an_outage,
    missing_file,
    outside_kill,
    ran_out_of_disk,
    tells_of_an_outage,
)
from repro.registry.verdict.learn import learn_symptom, learned_in_words, most_telling, without_paths
from repro.registry.verdict.outcome import Outcome, Verdict, describe, judge, prevailing, tally
from repro.registry.verdict.pins import Pin, avoiding, together, undoing
from repro.registry.verdict.ranks import Ratio, ratio_of, times, value_in_words
from repro.registry.verdict.reading import Reading, host_fault, still_counting
from repro.registry.verdict.rewording import reworded_pattern
from repro.registry.verdict.states import State, Stretch, states_of, stretches
from repro.registry.verdict.transitions import Transition

__all__ = ["Outcome", "Verdict"]
