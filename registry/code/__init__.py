"""Reading a project's code, without running it, for what it asks of other packages."""

from repro.registry.code.project import ProjectCode, read_code

__all__ = ["ProjectCode", "read_code"]
