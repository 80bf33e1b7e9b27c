"""Building and keeping those wheels."""

import hashlib
import shutil
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from packaging.utils import InvalidSdistFilename, InvalidWheelFilename, parse_sdist_filename, parse_wheel_filename

from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.registry.model import python_fits
from repro.registry.util import digest_of, package_name, redact
from repro.runner.events import Observer, Remark, ignore
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.sources.archive import Archive
from repro.runner.sources.copies import Git
from repro.runner.sources.location import Location, parse_location
from repro.runner.uv import BUILD_TOOLS_DATE, MINORS, OLDEST_TOOLS, Pythons, Refusal, Uv, cutoff_arguments


class BuildFailed(InputError):
    """The source does not build. Unlike a fault, that is a fact about the source."""


class Wheels:
    def __init__(
        self, home: Home, indexes: IndexSettings, stop: Stop, observer: Observer = ignore, python: str | None = None
    ) -> None:
        """`python` builds them, which matters for compiled code."""
        self.own_folders = (home.results, home.cache, home.uv_cache)
        self._folder = home.wheels
        self._uv = Uv(indexes, home.uv_cache, stop)
        self._pythons = Pythons(self._uv, stop)
        self.git = Git(stop)
        self._observer = observer
        self._python = python

    def split(self, requirements: Iterable[str]) -> tuple[list[str], list[Archive]]:
        """The requirements of index releases, and the git references and paths built."""
        plain, archives = [], {}
        for text in requirements:
            if location := parse_location(text):
                archive = self.of(location)
                archives[archive.name] = archive
            else:
                plain.append(text)
        return plain, list(archives.values())

    def of(self, location: Location) -> Archive:
        if location.path is None:
            assert location.repository is not None
            archive = self.of_commit(location.repository, location.reference, location.subdirectory)
        else:
            archive = self.of_folder(location.path) if location.path.is_dir() else self._of_file(location.path)
        if location.name and package_name(location.name) != archive.name:
            raise InputError(f"What was given as {location.name} is the package {archive.name}.")
        return replace(archive, source=archive.source + location.extras, extras=location.extras)

    def of_commit(
        self, repository: str | Path, reference: str, subdirectory: str = "", date: datetime | None = None
    ) -> Archive:
        """`repository` is an address or a path. If today's build tools fail, those of `date` are tried."""
        repository = str(repository)
        commit = self.git.commit_of(repository, reference)

        def fill(tree: Path) -> Path:
            self.git.check_out(repository, commit or reference, tree)
            if not (tree / subdirectory).resolve().is_relative_to(tree.resolve()):
                raise InputError(f"The subdirectory {subdirectory} lies outside the repository.")
            return tree / subdirectory

        if commit is None:
            with self._workshop() as workshop:
                commit = self.git.check_out(repository, reference, workshop / "tree")
        source = f"{commit}:{subdirectory}" if subdirectory else commit
        return self._built(source, f"{redact(repository)} at {commit[:10]}", fill, date)

    def of_folder(self, folder: Path) -> Archive:
        """With its uncommitted changes."""
        folder = folder.resolve()
        _require_project(folder, str(folder), InputError)
        return self.of_files(folder, [file.relative_to(folder).as_posix() for file in self.git.working_files(folder)])

    def of_files(self, folder: Path, names: Iterable[str], requires_python: str = "") -> Archive:
        """Of a folder as if it held only those files."""
        files = {name: folder / name for name in names}
        head = self.git.ask("-C", folder, "rev-parse", "HEAD") if (folder / ".git").exists() else None

        def fill(tree: Path) -> Path:
            if head:
                self.git.clone(str(folder), tree)
                self.git.require("-C", tree, "reset", "--quiet", head.strip())
            for name, file in files.items():
                (tree / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, tree / name)
            return tree

        source = "files:" + digest_of([head, {name: _hash(file) for name, file in files.items()}])
        python = self._python or next((minor for minor in MINORS if python_fits(requires_python, minor)), None)
        return self._built(source, str(folder), fill, None, python)

    def _of_file(self, file: Path) -> Archive:
        if not file.is_file():
            raise InputError(f"There is no file or folder {file}.")
        try:
            name = (parse_wheel_filename if file.suffix == ".whl" else parse_sdist_filename)(file.name)[0]
        except (InvalidWheelFilename, InvalidSdistFilename):
            raise InputError(f"{file} is not named like a wheel or an sdist.") from None
        source = f"file:{_hash(file)[:24]}"
        kept = self._kept(digest_of([source, file.name]), lambda workshop: shutil.copy(file, workshop / "out"))
        return Archive(name, source, kept)

    def _built(
        self, source: str, shown: str, fill: Callable[[Path], Path], date: datetime | None, minor: str | None = None
    ) -> Archive:
        minor = minor or self._python or MINORS[0]

        def build(workshop: Path) -> None:
            self._observer(Remark(f"Building {shown}."))
            project = fill(workshop / "tree")
            _require_project(project, shown, BuildFailed)
            python = f"--python={self._pythons.get(minor).path}"
            command = ("build", "--wheel", "--no-sources", "--no-create-gitignore", python, "-o", workshop / "out")
            answer = self._uv.run(*command, project)
            if isinstance(answer, Refusal) and date and not self._uv.settings.dates_from:
                answer = self._uv.run(*command, *cutoff_arguments(max(date, BUILD_TOOLS_DATE), {}), project)
            if isinstance(answer, Refusal) and date:
                oldest = self._uv.run(*command, OLDEST_TOOLS, project)
                # If these fail too, the error of the newer tools is the more telling.
                answer = answer if isinstance(oldest, Refusal) else oldest
            if isinstance(answer, Refusal):
                raise BuildFailed(f"{shown} does not build: {answer.summary}")

        wheel = self._kept(digest_of([source, minor, sysconfig.get_platform()]), build)
        return Archive(parse_wheel_filename(wheel.name)[0], source, wheel)

    def _kept(self, key: str, make: Callable[[Path], object]) -> Path:
        """`make` puts one file into `out` in the folder that it is given."""
        place = self._folder / key
        if not any(place.glob("*")):
            with self._workshop() as workshop:
                (workshop / "out").mkdir()
                make(workshop)
                with suppress(OSError):  # Another process got there first.
                    (workshop / "out").replace(place)
        return next(place.iterdir())

    @contextmanager
    def _workshop(self) -> Iterator[Path]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="building-", dir=self._folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder)


def _require_project(folder: Path, shown: str, error: type[InputError]) -> None:
    if not any((folder / name).is_file() for name in ("pyproject.toml", "setup.py")):
        raise error(f"{shown} has no pyproject.toml or setup.py.", "To give a script plain files, use --include.")


def _hash(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
