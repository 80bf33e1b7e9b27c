"""What the site's interactive pages are made from, once every case has been read."""

from collections.abc import Sequence
from dataclasses import dataclass

from repro.registry.api.library import ApiHistory
from repro.registry.cache import LookupCache
from repro.registry.grids import Grid
from repro.registry.history import Profile
from repro.registry.lookup.clues import Clues
from repro.site.package_page import PackagePage
from repro.site.release_page import OutcomeChange


@dataclass(frozen=True)
class SiteContents:
    profiles: Sequence[Profile]
    clues: Sequence[Clues]
    """In the order of `profiles`."""
    packages: Sequence[PackagePage]
    events: Sequence[OutcomeChange]
    measured: int
    """How many results the cases have."""
    history: ApiHistory
    cache: LookupCache | None = None
    grids: Sequence[Grid] = ()

    @property
    def has_gpu(self) -> bool:
        return any("cuda" in profile.states for profile in self.profiles)
