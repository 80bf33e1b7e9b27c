"""Reading a case, a plain script or a pytest test from disk."""

from repro.registry.case.concerns import Concern, ConcernTerm
from repro.registry.case.load import BareScript, Case, Target, load_case, load_target

__all__ = ["BareScript", "Case", "Concern", "ConcernTerm", "Target", "load_case", "load_target"]
