"""`repro gc`: giving disk back. Results are never touched."""

from typing import TYPE_CHECKING

from repro.registry.errors import HostFault
from repro.registry.filesystem import Home
from repro.runner.environments.disk import configured_budget
from repro.runner.environments.garbage import Collected, collect
from repro.runner.events import Observer, Remark, ignore

if TYPE_CHECKING:
    from repro.runner.backends.containers.cleaning import CollectedInDocker


def collect_garbage(budget: int | None = None, prune_users_cache: bool = False, home: Home | None = None) -> Collected:
    """Evicts the least recently used environments until the rest fit `budget` bytes. Those in use always stay."""
    return collect(home or Home.locate(), configured_budget() if budget is None else budget, prune_users_cache)


def collect_docker_garbage(budget: int | None = None, home: Home | None = None) -> "CollectedInDocker":
    """The same for Docker's own copy, and for outdated probe images. A budget of 0 leaves nothing unused."""
    from repro.runner.backends.containers.cleaning import collect_in_docker  # Slow to import.

    return collect_in_docker(configured_budget() if budget is None else budget, home or Home.locate())


def collect_everywhere(
    budget: int | None, prune_users_cache: bool, insist_on_docker: bool, observer: Observer = ignore
) -> tuple[Collected, "CollectedInDocker | None"]:
    """Here, and in Docker once probes have run there."""
    here = collect_garbage(budget, prune_users_cache)
    try:
        return here, collect_docker_garbage(budget) if insist_on_docker or Home.locate().docker_mark.exists() else None
    except HostFault as fault:
        if insist_on_docker:
            raise
        observer(Remark(f"Docker's copy was left as it is. {fault.message}", warning=True))
        return here, None
