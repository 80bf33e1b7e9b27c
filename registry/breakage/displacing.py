"""What else an advised release would move. `site/assets/upgrade/requirements.js` does the same."""

from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.breakage.sides import Versions


def moved_with(requirements: DeclaredRequirements, versions: Versions, package: str, version: str) -> list[str]:
    """The others of `versions` that could not stay beside that release."""
    pairs = ({found.package, found.requirement.name} for found in requirements.unmet({**versions, package: version}))
    return sorted({name for pair in pairs if package in pair for name in pair - {package}})
