"""What every command measures with: the prober, the sampler, and the axes that it samples."""

from repro.runner.measure.failure import (
    TRIES_AT_BAD,
    advice_on_other_errors,
    first_failure,
    how_it_ended,
    ignored_error_note,
    our_doing,
)
from repro.runner.measure.mixes import Mixes
from repro.runner.measure.prober import Probe, Prober
from repro.runner.measure.releases import ReleaseAxis, first_failing_release
from repro.runner.measure.result import SearchResult, for_each_failing_test
from repro.runner.measure.rewording import rewording_advice
from repro.runner.measure.sampler import NamedPlans, Sampler
from repro.runner.measure.suspects import suspects_in
