"""A bundle that fetches from the index whatever the planner finds missing in it."""

import re
import shutil
import sys
import tempfile
import threading
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.parser import HeaderParser
from html import escape
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import Version
from pypi_simple import DistributionPackage

from repro.registry.errors import HostFault, InputError
from repro.registry.model import Environment, ReleaseList
from repro.registry.util import MIB, package_name, write_atomically
from repro.runner.host.platforms import uv_platform
from repro.runner.index.bundle import Bundle, Contents
from repro.runner.index.client import fetch_page, releases_on
from repro.runner.index.dates import Dates
from repro.runner.index.downloads import download_to, remote_file, served_metadata, size_of
from repro.runner.index.settings import Index
from repro.runner.index.stubs import stub_wheel
from repro.runner.planning.python_choice import has_wheel, runs_on
from repro.runner.uv import Refusal, Uv

_EXTRA = re.compile(r'extra == "([^"]+)"')


class FillingBundle(Bundle):
    def __init__(self, folder: Path, uv: Uv) -> None:
        """`uv` has the real indexes."""
        super().__init__(folder)
        self._uv = uv
        self._dates = Dates(uv.settings.dates_from) if uv.settings.dates_from else None
        self._pages: dict[str, tuple[Index, dict[str, DistributionPackage]]] = {}
        self._extras: defaultdict[str, set[str]] = defaultdict(set)
        self._requirements: defaultdict[str, set[Requirement]] = defaultdict(set)
        self._built: dict[str, str | None] = {}
        self._lock = threading.RLock()

    @contextmanager
    def opened(self, platform: str, python: str | None) -> Iterator[None]:
        """However the work ends, the description then tells of what is there."""
        uv_platform(platform)
        contents = Contents(format=1, made=datetime.now(UTC), platform=platform, python=python)
        if self.description.exists():
            if self.contents.platform != platform:
                raise InputError(f"{self.folder} is a bundle for {self.contents.platform}.", "Give another --out.")
            contents = self.contents.model_copy(
                update={"made": contents.made, "python": python or self.contents.python}
            )
        elif self.folder.exists() and (not self.folder.is_dir() or any(self.folder.iterdir())):
            raise InputError(f"{self.folder} exists, and is not a bundle.", "Give --out a new or an empty folder.")
        self.wheels.mkdir(parents=True, exist_ok=True)
        self._describe(contents)
        self._mend()
        try:
            yield
        finally:
            files = {path: (self.folder / path).stat().st_size for path in self._files()}
            self._describe(self.contents.model_copy(update={"files": files, "built": self._built}))

    def releases(self, package: str) -> ReleaseList:
        self._fetch_page(package)
        return super().releases(package)

    def expect(self, requirements: Sequence[str], constraints: Sequence[str]) -> None:
        with self._lock:
            # A base has what its packages require, but perhaps not what their extras do.
            for held in map(Requirement, constraints):
                needs = _requirements_in(_metadata_at(held.url)) if held.url else ()
                self._requirements[package_name(held.name)].update(filter(_extras_of, needs))
            for requirement in map(Requirement, requirements):
                self._anticipate(requirement)
                if requirement.url and requirement.url.endswith(".whl"):
                    self._follow(package_name(requirement.name), _metadata_at(requirement.url))

    def supply(self, package: str, filename: str) -> bool:
        with self._lock:
            self._fetch_page(package)
            index, files = self._pages[package]
            if (stub := self.index / package / filename).exists() or filename not in files:
                raise HostFault(f"uv cannot read the metadata of {filename}.")
            if not filename.endswith(".whl"):
                return self._build(package, files[filename])
            built = self.wheels / filename if filename in self._built.values() else None
            metadata = _metadata_in(zipfile.ZipFile(built)) if built else served_metadata(index, files[filename])
            if metadata is None:
                with remote_file(index, files[filename]) as wheel:
                    metadata = _metadata_in(zipfile.ZipFile(wheel))
            write_atomically(stub, stub_wheel(filename, metadata.partition("\n\n")[0] + "\n"))
            self._follow(package, metadata)
            return True

    def wheels_for(self, environment: Environment) -> Iterator[str]:
        """The resolver reads the very file that it would install, so its stubs name them."""
        for name, version in environment.packages.items():
            if name not in environment.sources:
                stubs = (stub.name for stub in (self.index / name).glob("*.whl"))
                same = [stub for stub in stubs if parse_wheel_filename(stub)[1] == Version(version)]
                yield from (stub for stub in same if self._fits(name, stub, environment.python))

    def size_of(self, filename: str) -> int:
        path = self.wheels / filename
        return path.stat().st_size if path.exists() else size_of(*self._source(filename))

    def download(self, filename: str) -> None:
        draft = self.wheels / f".{filename}"
        download_to(draft, *self._source(filename))
        draft.replace(self.wheels / filename)

    def _files(self) -> list[str]:
        """Drafts and the Hub's locks begin with a dot. Its `.no_exist` marks are empty, and may be lost."""
        parts = (self.list_of("").parent, self.index, self.wheels, self.hub)
        paths = (path.relative_to(self.folder) for part in parts for path in part.rglob("*") if path.is_file())
        return sorted(path.as_posix() for path in paths if not any(name.startswith(".") for name in path.parts))

    def _mend(self) -> None:
        """Drops what was damaged since the last time, so that it is fetched again."""
        damaged = [Path(path) for path in self.contents.files if not self.is_whole(path)]
        for name in set(self._files()).intersection(path.as_posix() for path in damaged):
            (self.folder / name).unlink()
        built = self.contents.built.items()
        self._built = {sdist: wheel for sdist, wheel in built if wheel and (self.wheels / wheel).exists()}
        for path in damaged:
            if path.name == "index.html" or path.parts[0] == "releases":
                self._fetch_page(package_name(path.parent.name if path.name == "index.html" else path.stem))

    def _source(self, filename: str) -> tuple[Index, DistributionPackage]:
        index, files = self._pages[parse_wheel_filename(filename)[0]]
        return index, files[filename]

    def _fits(self, package: str, filename: str, python: str) -> bool:
        file = self._pages[package][1].get(filename)
        return file is not None and has_wheel(releases_on([file])[0], python, self.contents.platform)

    def _describe(self, contents: Contents) -> None:
        self.contents = contents
        write_atomically(self.description, contents.model_dump_json(indent=1) + "\n")

    def _fetch_page(self, package: str) -> None:
        with self._lock:
            if package in self._pages:
                return
            indexes = self._uv.settings.indexes
            pages = ((index, fetch_page(index, package)) for index in indexes)
            index, files = next(((index, page.packages) for index, page in pages if page is not None), (indexes[0], []))
            files = self._dates.merged(package, files) if self._dates else files
            listed = ReleaseList(package=package, fetched=datetime.now(UTC), releases=releases_on(files))
            self.list_of(package).parent.mkdir(exist_ok=True)
            write_atomically(self.list_of(package), listed.model_dump_json(exclude_defaults=True))
            self._pages[package] = index, {file.filename: file for file in files if self._is_of_use(file)}
            self._write_page(package)
            # Those from an earlier time, which the resolver will not ask for again.
            for stub in (self.index / package).glob("*.whl"):
                if stub.name in self._pages[package][1]:
                    self._follow(package, _metadata_in(zipfile.ZipFile(stub)))

    def _is_of_use(self, file: DistributionPackage) -> bool:
        platforms = file.filename.removesuffix(".whl").rpartition("-")[2].split(".")
        fits = file.package_type == "sdist" or any(runs_on(name, self.contents.platform) for name in platforms)
        return fits and file.package_type in ("wheel", "sdist") and file.filename == Path(file.filename).name

    def _write_page(self, package: str) -> None:
        files = self._pages[package][1]
        for sdist, wheel in self._built.items():
            if wheel and sdist in files:
                files[wheel] = replace(files[sdist], filename=wheel, package_type="wheel")
        (self.index / package).mkdir(parents=True, exist_ok=True)
        write_atomically(self.index / package / "index.html", "".join(map(_link, files.values())))

    def _follow(self, package: str, metadata: str) -> None:
        """To the resolver, a missing page is a package that does not exist. So each comes before it is asked for."""
        self._requirements[package].update(_requirements_in(metadata))
        self._anticipate_all_of(package)

    def _anticipate_all_of(self, package: str) -> None:
        for requirement in list(self._requirements[package]):
            extras = _extras_of(requirement)
            if not extras or extras & self._extras[package]:
                self._anticipate(requirement)

    def _anticipate(self, requirement: Requirement) -> None:
        name = package_name(requirement.name)
        if not requirement.url:
            self._fetch_page(name)
        if new := set(map(package_name, requirement.extras)) - self._extras[name]:
            self._extras[name] |= new
            self._anticipate_all_of(name)

    def _build(self, package: str, sdist: DistributionPackage) -> bool:
        """Without a network it could not get its build tools, so its wheel is built now."""
        if sdist.filename in self._built:  # What was built does not suit that Python or platform.
            return False
        self._built[sdist.filename] = None
        with tempfile.TemporaryDirectory(prefix="repro-sdist-") as folder:
            download_to(Path(folder, sdist.filename), self._pages[package][0], sdist)
            command = ("build", "--wheel", f"--python={sys.executable}", f"--out-dir={folder}")
            if isinstance(self._uv.run(*command, Path(folder, sdist.filename)), Refusal):
                return False
            (built,) = Path(folder).glob("*.whl")
            shutil.move(built, self.wheels / built.name)
        self._built[sdist.filename] = built.name
        self._write_page(package)
        return True


def _requirements_in(metadata: str) -> Iterator[Requirement]:
    for text in HeaderParser().parsestr(metadata).get_all("Requires-Dist", []):
        with suppress(InvalidRequirement):
            yield Requirement(text)


def _extras_of(requirement: Requirement) -> set[str]:
    """Those for which alone it counts."""
    return {package_name(name) for name in _EXTRA.findall(str(requirement.marker))}


def _metadata_in(wheel: zipfile.ZipFile) -> str:
    with wheel:
        name = next(name for name in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        with wheel.open(name) as metadata:
            return metadata.read(MIB).decode(errors="replace").replace("\r\n", "\n")


def _metadata_at(address: str) -> str:
    return _metadata_in(zipfile.ZipFile(url2pathname(urlsplit(address).path)))


def _link(file: DistributionPackage) -> str:
    uploaded = file.upload_time and file.upload_time.replace(tzinfo=file.upload_time.tzinfo or UTC).isoformat()
    facts = {
        "upload-time": uploaded,
        "requires-python": file.requires_python,
        "yanked": "yes" if file.is_yanked else "",
    }
    attributes = "".join(f' data-{name}="{escape(value)}"' for name, value in facts.items() if value)
    # Without a hash, uv would read every file of a release that it has chosen. It checks none while it resolves.
    address = f"{quote(file.filename)}#sha256={quote(file.digests.get('sha256', '0' * 64))}"
    return f'<a href="{address}"{attributes}>{escape(file.filename)}</a>\n'
