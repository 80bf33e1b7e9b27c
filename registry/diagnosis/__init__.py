"""From a pasted error to the change in a release that explains it, by the API history alone."""

from repro.registry.diagnosis.diagnose import ErrorCauses, Uncovered, diagnose
from repro.registry.diagnosis.explanations import Blame

__all__ = ["Blame", "ErrorCauses", "Uncovered", "diagnose"]
