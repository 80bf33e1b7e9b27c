"""Poetry's way of writing which versions are allowed."""

import re

from packaging.specifiers import InvalidSpecifier
from packaging.version import Version

from repro.registry.model import python_fits


def standard_specifier(constraint: str) -> str:
    """Poetry's `^1.2`, `~1.2`, bare `1.2.3` and lists of them as a standard specifier. Anything else is kept."""
    clauses = re.split(r"\s*,\s*|(?<=[\d*])\s+(?=[<>=!~^])", constraint.strip())
    return ",".join(_standard_clause(clause) for clause in clauses if clause != "*")


def admits_python(constraint: str, minor: str) -> bool:
    """For a standard specifier too. One that cannot be read rules out nothing."""
    try:
        return any(python_fits(standard_specifier(choice), minor) for choice in re.split(r"\|+", constraint))
    except InvalidSpecifier:
        return True


def _standard_clause(clause: str) -> str:
    if short := re.fullmatch(r"([~^])\s*(\d+(?:\.\d+)*)", clause):
        parts = Version(short[2]).release
        first_nonzero = next((place for place, part in enumerate(parts) if part), len(parts) - 1)
        raised = first_nonzero if short[1] == "^" else min(1, len(parts) - 1)
        return f">={short[2]},<{'.'.join(map(str, (*parts[:raised], parts[raised] + 1)))}"
    return f"=={clause}" if clause[:1].isdigit() else clause
