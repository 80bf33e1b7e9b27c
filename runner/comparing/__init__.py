"""Telling two environments apart by what a passing script prints, or by the time or memory that it takes."""

from repro.runner.comparing.choice import declared_baseline, meter_for
from repro.runner.comparing.found import Comparisons, Interval
from repro.runner.comparing.line import MeasuredLine
from repro.runner.comparing.meter import Contender, Contrasted, Likeness, Meter, NotMeasured, contender_at, required_at
