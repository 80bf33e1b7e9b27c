"""A folder that stands in for the index, and for the Hub, on a machine without a network.

    bundle.json   what it is for, and the size of every other file
    releases/     each package's releases, with their dates
    index/        for the resolver: each package's whole page, and the metadata of the wheels that it looked at
    wheels/       for the installer
    hub/          a Hugging Face cache

Since the pages are whole, the resolver chooses as it would online, and what is absent shows as a missing file.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from packaging.utils import parse_wheel_filename
from packaging.version import Version
from pydantic import AwareDatetime, ValidationError

from repro.registry.errors import HostFault, InputError
from repro.registry.model import ReleaseList
from repro.registry.util import MIB, Value, read_text

NOT_BUNDLED = "The bundle could not be given a wheel for"
"""How the reason begins where a release is passed over. That says nothing of the release, so it is on no timeline."""
_WHEELS = "wheels/"
_USUAL_REMEDY = "Give the options that the bundle was made with, or add to it with `repro bundle` on a network."
_V = TypeVar("_V", bound=Value)


class Contents(Value):
    format: Literal[1]
    made: AwareDatetime
    platform: str
    python: str | None = None
    files: dict[str, int] = {}
    built: dict[str, str | None] = {}
    """For each source distribution that was needed, the wheel that was built from it, if any was."""

    @property
    def wheels(self) -> list[str]:
        return [path.removeprefix(_WHEELS) for path in self.files if path.startswith(_WHEELS)]


class BundleLacks(HostFault):
    def __init__(self, message: str, remedy: str | None = None) -> None:
        super().__init__(message, remedy or _USUAL_REMEDY)


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.description = folder / "bundle.json"
        self.index = folder / "index"
        self.wheels = folder / _WHEELS
        self.hub = folder / "hub"

    @cached_property
    def contents(self) -> Contents:
        if not self.description.is_file():
            raise InputError(f"{self.folder} is not a bundle: it has no bundle.json.", "`repro bundle` makes one.")
        return self._read(self.description, Contents)

    def check(self, host: str) -> None:
        """A resolver would quietly work round a missing page, and a script would fail on half a model."""
        if (platform := self.contents.platform).split("-")[:2] != host.split("-")[:2]:
            raise InputError(f"{self.folder} is for {platform}, not {host}.", f"Make one with --platform {host}.")
        self._require(path for path in self.contents.files if not path.startswith(_WHEELS))

    def is_whole(self, path: str) -> bool:
        file = self.folder / path
        return file.is_file() and file.stat().st_size == self.contents.files.get(path)

    def list_of(self, package: str) -> Path:
        return self.folder / "releases" / f"{package}.json"

    def releases(self, package: str) -> ReleaseList:
        if not self.list_of(package).is_file():
            raise BundleLacks(f"The bundle {self.folder} lacks releases/{package}.json.")
        return self._read(self.list_of(package), ReleaseList)

    def expect(self, requirements: Sequence[str], constraints: Sequence[str]) -> None:
        """The resolver is about to be asked for those. Only a bundle that is being made has anything to do."""

    def supply(self, package: str, filename: str) -> bool:
        """The resolver needs that file's metadata, which is not there. Whether it is now; False if it cannot be had."""
        if filename in self.contents.built:
            return False
        raise BundleLacks(f"The bundle {self.folder} lacks {filename}.")

    def require_wheels(self, packages: Mapping[str, str]) -> None:
        listed: dict[tuple[str, Version], list[str]] = {}
        for filename in self.contents.wheels:
            listed.setdefault(parse_wheel_filename(filename)[:2], []).append(_WHEELS + filename)
        for name, version in packages.items():
            if (name, Version(version)) not in listed:
                raise BundleLacks(f"The bundle {self.folder} lacks a wheel of {name} {version}.")
            self._require(listed[name, Version(version)])

    def _require(self, paths: Iterable[str]) -> None:
        for path in paths:
            if not self.is_whole(path):
                fault = "has a damaged" if (self.folder / path).exists() else "lacks"
                raise BundleLacks(f"The bundle {self.folder} {fault} {path}.", "Copy the bundle again.")

    def _read(self, path: Path, model: type[_V]) -> _V:
        try:
            return model.model_validate_json(read_text(path, 64 * MIB))
        except ValidationError as error:
            remedy = "Copy or make the bundle again."
            raise InputError(f"{path} is damaged, or a newer repro wrote it.", remedy) from error
