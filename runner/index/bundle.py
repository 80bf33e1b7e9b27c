"""A folder that stands in for the index, and for the Hub, on a machine without a network.

    bundle.json   what it is for, and the size of each wheel
    releases/     each package's releases, with their dates
    index/        for the resolver: each package's whole page, and the metadata of the wheels that it looked at
    wheels/       for the installer
    hub/          a Hugging Face cache

Since the pages are whole, the resolver chooses as it would online, and what is absent shows as a missing file.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from packaging.utils import parse_wheel_filename
from packaging.version import Version
from pydantic import AwareDatetime, ValidationError

from repro.registry.errors import HostFault, InputError
from repro.registry.model import ReleaseList
from repro.registry.util import MIB, Value, read_text

_V = TypeVar("_V", bound=Value)


class Contents(Value):
    format: Literal[1]
    made: AwareDatetime
    platform: str
    python: str | None = None
    wheels: dict[str, int] = {}


class BundleLacks(HostFault):
    def __init__(self, message: str, remedy: str | None = None) -> None:
        usual = (
            "Give the options that the bundle was made with, or add to it with `repro bundle` where there is a network."
        )
        super().__init__(message, remedy or usual)


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.description = folder / "bundle.json"
        self.index = folder / "index"
        self.wheels = folder / "wheels"
        self.hub = folder / "hub"

    @cached_property
    def contents(self) -> Contents:
        if not self.description.is_file():
            raise InputError(f"{self.folder} is not a bundle: it has no bundle.json.", "`repro bundle` makes one.")
        return self._read(self.description, Contents)

    def platform_for(self, host: str) -> str:
        """Its own, if its wheels are of that host's system and processor."""
        platform = self.contents.platform
        if platform.split("-")[:2] != host.split("-")[:2]:
            raise InputError(f"{self.folder} is for {platform}, not {host}.", f"Make one with --platform {host}.")
        return platform

    def list_of(self, package: str) -> Path:
        return self.folder / "releases" / f"{package}.json"

    def releases(self, package: str) -> ReleaseList:
        listed = self._read(self._present(self.list_of(package)), ReleaseList)
        if listed.releases:
            self._present(self.index / package / "index.html")
        return listed

    def expect(self, requirements: Sequence[str]) -> None:
        """The resolver is about to be asked for those. Only a bundle that is being made has anything to do."""

    def supply(self, package: str, filename: str) -> None:
        """The resolver needs the metadata of that file, and it is not there."""
        raise BundleLacks(f"The bundle {self.folder} lacks {filename}.")

    def require_wheels(self, packages: Mapping[str, str]) -> None:
        listed: dict[tuple[str, Version], list[str]] = {}
        for filename in self.contents.wheels:
            listed.setdefault(parse_wheel_filename(filename)[:2], []).append(filename)
        for name, version in packages.items():
            if (name, Version(version)) not in listed:
                raise BundleLacks(f"The bundle {self.folder} lacks a wheel of {name} {version}.")
            for filename in listed[name, Version(version)]:
                if self._present(self.wheels / filename).stat().st_size != self.contents.wheels[filename]:
                    raise BundleLacks(f"{self.wheels / filename} is not whole.", "Copy the bundle again.")

    def _present(self, path: Path) -> Path:
        if not path.is_file():
            raise BundleLacks(f"The bundle {self.folder} lacks {path.relative_to(self.folder).as_posix()}.")
        return path

    def _read(self, path: Path, model: type[_V]) -> _V:
        try:
            return model.model_validate_json(read_text(path, 64 * MIB))
        except ValidationError as error:
            raise InputError(
                f"{path} is damaged, or a newer repro wrote it.", "Copy or make the bundle again."
            ) from error
