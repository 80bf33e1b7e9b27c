"""Every package that has been read: those that ship with repro, and those in the user's cache."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from packaging.utils import canonicalize_name

from repro.registry.api.package import PackageApi
from repro.registry.api.segments import FORMAT
from repro.registry.filesystem import Home

SHIPPED = Path(__file__).parent / "data"
NICKNAMES = {"np": "numpy", "nn": "torch.nn", "bnb": "bitsandbytes"}
"""What people usually import a module as."""


class ApiHistory:
    def __init__(self, folders: Sequence[Path]) -> None:
        """Each of the `folders` holds a folder for each package. Newly read releases go into the last."""
        self.folders = folders
        self._packages: dict[str, PackageApi] = {}
        self._providers: dict[str, PackageApi | None] = {}

    @classmethod
    def locate(cls, home: Home | None = None) -> Self:
        return cls([SHIPPED, (home or Home.locate()).api_history / str(FORMAT)])

    def package(self, name: str) -> PackageApi:
        """It has no releases if none was read."""
        if name not in self._packages:
            self._packages[name] = PackageApi(name, [folder / name for folder in self.folders])
        return self._packages[name]

    def packages(self) -> list[PackageApi]:
        names = dict.fromkeys(path.parent.name for folder in self.folders for path in sorted(folder.glob("*/*.zip")))
        return [package for package in map(self.package, names) if package.versions]

    def inputs(self) -> Iterator[bytes]:
        """All that it holds, for the key of whatever is worked out from it and cached."""
        for package in self.packages():
            yield package.name.encode()
            yield from (segment.path.read_bytes() for segment in package.segments)

    def providing(self, dotted: str) -> PackageApi | None:
        """The package that installs the first part of that name."""
        top = dotted.partition(".")[0].lower()
        if top not in self._providers:
            self._providers[top] = self._provider(top)
        return self._providers[top]

    def _provider(self, top: str) -> PackageApi | None:
        namesake = self.package(top.replace("_", "-")) if top.isidentifier() else None
        if namesake and top in map(str.lower, namesake.modules):
            return namesake
        found = [package for package in self.packages() if top in map(str.lower, package.modules)]
        return found[0] if len(found) == 1 and top not in _STRAY_MODULES else None

    def package_of(self, module: str) -> str | None:
        """The name of the package that installs a top-level module, whether it was read or not."""
        return provider.name if (provider := self.providing(module)) else likely_package(module)

    def reload(self, name: str) -> None:
        self._packages.pop(name, None)
        self._providers.clear()


def likely_package(module: str) -> str | None:
    """The name on the index of the package that installs a top-level module. None if it cannot be one."""
    if not re.fullmatch(r"[A-Za-z]([\w-]*[A-Za-z0-9])?", module, re.ASCII) or module in sys.stdlib_module_names:
        return None
    return _NAMED_OTHERWISE.get(module) or canonicalize_name(module)


_NAMED_OTHERWISE = {
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "pkg_resources": "setuptools",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
# Wheels include these by mistake, and users have their own.
_STRAY_MODULES = {"tests", "test", "examples", "docs", "scripts", "benchmark", "benchmarks", "utils", "src", "tools"}
