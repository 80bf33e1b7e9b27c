"""The values that are stored and exchanged."""

from repro.registry.model.change import PYTHON_UNIT, Change
from repro.registry.model.conclusion import Conclusion, ConclusionType
from repro.registry.model.evidence import (
    Attempt,
    Chain,
    Ending,
    Evidence,
    FailedTest,
    Frame,
    Limits,
    Raised,
    SuiteResults,
)
from repro.registry.model.failures import errors_of, failures_of
from repro.registry.model.key import Access, Device, Environment, Host, Placement, Question, Run
from repro.registry.model.measure import Contrast, Measure, MeasureKind, Results
from repro.registry.model.one_test import lost_tests, of_one_test, within
from repro.registry.model.recipe import FROM_BASE, Base, Recipe, python_fits
from repro.registry.model.release import Release, ReleaseList, end_of_day
from repro.registry.model.script import LinkedFile, Script, read_script
from repro.registry.model.symptom import DEFAULT_FACTOR, Symptom, line_matching, mode_for
from repro.registry.model.tracebacks import SCRIPT_FOLDER, ignored_errors, tracebacks_in, without_quoted_source
