"""An existing environment that probes are layered over. Reading it imports none of its packages and writes nothing."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from email.parser import HeaderParser
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from repro.registry.errors import InputError
from repro.registry.model import Base
from repro.registry.stated import StatedEnvironment
from repro.registry.stated.installed import interpreter_in
from repro.registry.util import digest_of, package_name, write_atomically
from repro.runner.host.process import Stop, run_program
from repro.runner.index.stubs import stub_wheel
from repro.runner.uv import MINORS, Interpreter

_DESCRIBE = (
    "import sys; del sys.path[0]; import json, os;"
    "print(json.dumps([sys.implementation.name, '%d.%d' % sys.version_info[:2], sys.version,"
    " os.path.realpath(getattr(sys, '_base_executable', sys.executable)), os.path.dirname(os.__file__), sys.path]))"
)
_OLDEST_PYTHON = Version("3.8")
"""An older one cannot keep its bytecode elsewhere, and would write it into the base."""


class InstalledBase(Base):
    requirements: dict[str, tuple[str, ...]] = {}
    """Of each package."""
    commands: dict[str, str] = {}
    """Console scripts, each as `module:function`."""
    folders: tuple[str, ...] = ()
    """Where it imports from, beyond the standard library."""
    path_files: dict[str, str] = {}
    """Its .pth files, each with the package that it belongs to, if any."""
    interpreter: Interpreter | None = None
    """None for a mere list of versions, which is enough to make a bundle for it."""

    def stubs(self, cache: Path) -> dict[str, str]:
        """For each package, a requirement by which a resolver takes the base's build, which no index need have."""
        folder = cache / "bases" / self.fingerprint
        folder.mkdir(parents=True, exist_ok=True)
        stubs = {}
        for name, version in self.packages.items():
            path = folder / f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
            if not path.exists():
                needs = "".join(f"Requires-Dist: {text}\n" for text in self._binding(name))
                fields = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
                write_atomically(path, stub_wheel(path.name, fields))
            stubs[name] = f"{name} @ {path.as_uri()}"
        return stubs

    def _binding(self, package: str) -> Iterator[str]:
        """Vendors' images often break their own requirements, and work all the same."""
        for text in self.requirements.get(package, ()):
            with suppress(InvalidRequirement):
                wanted = Requirement(text)
                version = self.packages.get(package_name(wanted.name))
                is_met = version is not None and wanted.specifier.contains(version, prereleases=True)
                if not wanted.url and (is_met or "extra" in str(wanted.marker)):
                    yield str(wanted)


def read_base(given: str, stop: Stop) -> InstalledBase:
    """`given` is an interpreter, its name on the PATH, or an environment's folder."""
    program = find_python(given)
    if program is None:
        raise InputError(f"--base {given}: there is no such Python.", "Give an interpreter or a virtual environment.")
    try:
        # With its variables, since a cluster's module may put its packages on PYTHONPATH.
        answer = run_program([program, "-B", "-c", _DESCRIBE], stop).stdout
        implementation, python, build, executable, stdlib, path = json.loads(answer.splitlines()[-1])
    except (OSError, ValueError, IndexError) as error:
        raise InputError(f"--base {given} does not run as a Python.") from error
    if implementation != "cpython" or python not in MINORS or Version(python) < _OLDEST_PYTHON:
        raise InputError(
            f"--base {given} is {implementation} {python}.", f"It must be CPython {_OLDEST_PYTHON} or later."
        )
    standard = (Path(stdlib), Path(stdlib, "lib-dynload"))
    folders = [
        str(folder) for folder in map(Path.absolute, map(Path, path)) if folder.is_dir() and folder not in standard
    ]
    found = _distributions(folders)
    packages = {name: str(Version(one.version)) for name, one in found.items()}
    scripts = (entry for one in found.values() for entry in one.entry_points.select(group="console_scripts"))
    return InstalledBase(
        origin=given,
        python=python,
        packages=packages,
        fingerprint=digest_of([build, packages, sorted(_code_in([*folders, *_editable_folders(found)]))]),
        requirements={name: tuple(one.requires or ()) for name, one in found.items()},
        commands={entry.name: f"{entry.module}:{entry.attr}" for entry in scripts},
        path_files=_path_files(folders, found),
        folders=tuple(dict.fromkeys(folders)),
        interpreter=Interpreter(Path(executable), build, stdlib),
    )


def find_python(given: str) -> Path | None:
    path = Path(given).expanduser().absolute()  # Not resolved: the link is what makes it a virtual environment's.
    if found := interpreter_in(path) if path.is_dir() else None:
        return found
    return Path(program) if (program := shutil.which(path) or shutil.which(given)) else None


def stated_base(stated: StatedEnvironment) -> InstalledBase:
    if stated.python is None:
        raise InputError(f"{stated.origin} does not say which Python it is for.", "Give that with --python.")
    if "torch" in {line.package for line in stated.uncertain}:
        remedy = "Write the list with `pip list --format=freeze`, which gives every version."
        raise InputError(f"{stated.origin} does not say which version its torch is.", remedy)
    packages = dict(stated.packages)
    return InstalledBase(origin=stated.origin, python=stated.python, packages=packages, fingerprint=digest_of(packages))


def _distributions(folders: list[str]) -> Mapping[str, metadata.Distribution]:
    """The first of each name, as Python would find it. One without a valid name and version cannot be required."""
    found: dict[str, metadata.Distribution] = {}
    for distribution in metadata.distributions(path=folders):
        fields = HeaderParser().parsestr(distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or "")
        with suppress(InputError, ValueError):
            Version(fields["Version"] or "")
            found.setdefault(package_name(fields["Name"] or ""), distribution)
    return found


def _path_files(folders: list[str], found: Mapping[str, metadata.Distribution]) -> dict[str, str]:
    records = {name: one.read_text("RECORD") or "" for name, one in found.items()}
    owners = {file: name for name, record in records.items() for file in re.findall(r"(?m)^([^/,]+\.pth),", record)}
    files = (path for folder in folders for path in sorted(Path(folder).glob("[!.]*.pth")))
    # Python reads them only in site-packages. Elsewhere, such a name is more likely a model's weights.
    return {str(path): owners.get(path.name, "") for path in files if path.parent.name.endswith("-packages")}


def _editable_folders(found: Mapping[str, metadata.Distribution]) -> Iterator[str]:
    for distribution in found.values():
        with suppress(ValueError, KeyError, TypeError):
            origin = json.loads(distribution.read_text("direct_url.json") or "")
            if origin["dir_info"]["editable"]:
                project = unquote(urlsplit(origin["url"]).path)
                yield from (project, f"{project}/src")


def _holds_code(folder: Path) -> bool:
    return folder.name == "lib" or (folder / "__init__.py").exists()


def _code_in(folders: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    """A patched or rebuilt package keeps its version, so the size and the time of each module stand for it."""
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith((".py", ".so")):
                    with suppress(OSError):
                        yield entry.name, entry.stat().st_size, int(entry.stat().st_mtime)
                elif entry.is_dir(follow_symlinks=False) and _holds_code(Path(entry)):
                    yield from _code_in([entry.path])
