"""What `repro gate` checks: a project's dependency file, as it was at a base commit and as it is now."""

from repro.runner.gating.changes import DependencyChange, NoUpgrade, dependency_change

__all__ = ["DependencyChange", "NoUpgrade", "dependency_change"]
