"""What is known of the installation in which an error happened."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from repro.registry.api.facts import PYTHON_RANGE, Key
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.diagnosis.frames import PastedFrame
from repro.registry.model import python_fits

_FRAMES_USED = 3


@dataclass(frozen=True)
class Situation:
    history: ApiHistory
    versions: Mapping[str, str]
    python: str | None = None
    text: str = ""
    frames: Sequence[PastedFrame] = ()
    notes: list[str] = field(default_factory=list)
    """What the user should hear although, or why, no change is blamed."""

    @property
    def last_frame(self) -> PastedFrame | None:
        return self.frames[-1] if self.frames else None

    def spelt(self, pasted: str, known: Collection[str]) -> str:
        """The known name in its own case, if the text lost that. Otherwise a wrong case is the user's own mistake."""
        is_recased = not re.search(r"[a-z]{2}\s+[a-z]{2}", self.text)
        has_lost_case = is_recased or ((pasted.islower() or pasted.isupper()) and "Error" not in self.text)
        others = (name for name in known if has_lost_case and name.lower() == pasted.lower())
        return pasted if pasted in known else min(others, default=pasted)

    def ends_in(self, package: PackageApi) -> bool:
        return self.last_frame is not None and self.last_frame.top in package.modules

    def asker(self, package: PackageApi) -> PastedFrame | None:
        """The code that asked the package for something."""
        return next((frame for frame in reversed(self.frames) if frame.top not in package.modules), None)

    def stated(self, package: PackageApi) -> list[str]:
        """The stated release, or those beside it if it was not read itself."""
        return package.around(self.versions[package.name]) if package.name in self.versions else []

    def plausible(self, package: PackageApi) -> set[str]:
        """The releases that run on that Python, and that have the functions in the traceback."""
        pythons = package.timeline(PYTHON_RANGE)
        found = {
            v for v in package.versions if not self.python or v not in pythons or _runs(pythons[v].text, self.python)
        }
        for frame in [frame for frame in self.frames if frame.top in package.modules][-_FRAMES_USED:]:
            functions = package.keys(frame.function) if frame.function.isidentifier() else []
            keys = [key for key in functions if key.is_name and key.module == frame.module] or [
                Key.of_module(frame.module)
            ]
            found = found & {version for key in keys for version in package.timeline(key)} or found
        return found


def _runs(required: str, python: str) -> bool:
    try:
        return python_fits(required, python)
    except ValueError:
        return True
