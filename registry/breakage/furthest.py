"""How far an upgrade can go before something breaks."""

from collections.abc import Callable, Sequence

from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.breakage.breaches import releases_between
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.breakage.sides import Versions


def furthest_versions(
    history: ApiHistory,
    requirements: DeclaredRequirements,
    before: Versions,
    target: Versions,
    order: Sequence[str],
    works: Callable[[Versions], bool],
) -> dict[str, str]:
    """A set from which no package can move any nearer to `target`, even by taking others along.

    The packages go in `order`, so an earlier one wins where two cannot both move.
    """
    current = {name: before[name] for name in target}

    def ahead(package: PackageApi) -> list[str]:
        """The nearest first. Only the target itself may be yanked, since someone chose it."""
        if package.name not in target:
            return []
        usable = {*requirements.installable(package), target[package.name]}
        return [v for v in releases_between(package, current[package.name], target[package.name])[1:] if v in usable]

    def step(name: str) -> Versions | None:
        for version in reversed(ahead(history.package(name))):
            moves, unmet = requirements.settle(current | {name: version}, {name}, ahead)
            tried = current | {name: version} | {move.package: move.after for move in moves if move.after}
            if not unmet and works(tried):
                return tried
        return None

    if not any(requirements.unmet(target)) and works(target):
        return dict(target)
    reached = None
    while reached != current:
        reached = dict(current)
        for name in order:
            current |= step(name) or {}
    return current
