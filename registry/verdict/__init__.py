"""From evidence to outcomes, boundaries and pins."""

from repro.registry.verdict.outcome import Outcome, Verdict, judge

__all__ = ["Outcome", "Verdict", "judge"]
