"""What installing a project adds to its files. It is learned from one wheel, so that any build backend works."""

import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path, PurePosixPath

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from repro.registry.stated.declared import Declaration
from repro.registry.util import parse_requirement
from repro.runner.projects.tree import WorkingTree

_INSTALLED = "_repro_installed/"
"""The probe moves what lies here into its site-packages."""
_KEPT_METADATA = ("METADATA", "entry_points.txt", "top_level.txt")
_FOR_AN_EXTRA = re.compile(r'extra == "([^"]*)"')
_BESIDE_THE_CODE = re.compile("tests?|testing|conftest|examples?|scripts|benchmarks?|docs?")
_ALWAYS = 'python_version != "0"'


@dataclass(frozen=True)
class Installation:
    declaration: Declaration
    files: dict[str, bytes] = field(default_factory=dict)
    """Its metadata, and what the build generated."""
    roots: dict[str, str] = field(default_factory=dict)
    """For each top-level module, the folder of the project that holds it."""
    scripts: dict[str, str] = field(default_factory=dict)
    """The code of each command."""


def without_a_build(declaration: Declaration, tree: Mapping[str, bytes]) -> Installation:
    """A project that is no package is usually run from its top, or has a `src` folder."""
    paths = (PurePosixPath(name) for name in tree if name.endswith(".py"))
    tops = (("src", path.parts[1]) if path.parts[0] == "src" else (".", path.parts[0]) for path in paths)
    roots = {"": "."} | {top.removesuffix(".py"): root for root, top in tops if root != "."}
    name, version = declaration.name, declaration.version
    # Its code may ask for its own version.
    info = f"{_INSTALLED}{name.replace('-', '_')}-0.dist-info/METADATA"
    files = {info: f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode()} if name and version else {}
    return Installation(declaration, files, roots)


def without_own_code(installation: Installation, tree: WorkingTree) -> tuple[Installation, WorkingTree]:
    """For a run in which a release or a commit of the project takes the working tree's place."""
    roots = {installation.declaration.name.replace("-", "_"): "."} | installation.roots
    # A careless build packages these too.
    own = [PurePosixPath(root, top) for top, root in roots.items() if top and not _BESIDE_THE_CODE.fullmatch(top)]
    prefixes = tuple(f"{path}{end}" for path in own for end in ("/", ".py"))
    kept = {name: content for name, content in tree.copied.items() if not name.startswith(prefixes)}
    return Installation(installation.declaration, roots={"": "."}), replace(
        tree,
        copied=kept,
        executables=[name for name in tree.executables if name in kept],
        data={name: file for name, file in tree.data.items() if not name.startswith(prefixes)},
        empty=[name for name in tree.empty if not name.startswith(prefixes)],
    )


def from_wheel(wheel: Path, declaration: Declaration, tree: Mapping[str, bytes]) -> Installation:
    with zipfile.ZipFile(wheel) as archive:
        contents = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
        info = next(name for name in contents if name.endswith(".dist-info/METADATA")).removesuffix("METADATA")
        distribution = metadata.PathDistribution(zipfile.Path(archive, info))
        found = Installation(_with_metadata(declaration, distribution))
        for point in distribution.entry_points.select(group="console_scripts"):
            first = point.attr.partition(".")[0]
            found.scripts[point.name] = f"import sys\nfrom {point.module} import {first}\nsys.exit({point.attr}())\n"
    by_top: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for name, content in contents.items():
        if name.startswith(info):
            found.files.update({_INSTALLED + name: content} if name.removeprefix(info) in _KEPT_METADATA else {})
        elif script := re.fullmatch(r"[^/]+\.data/scripts/([^/]+)", name):
            found.scripts.update({script[1]: content.decode(errors="replace")} if content[:8] == b"#!python" else {})
        elif not re.match(r"[^/]+\.data/", name):
            by_top[name.partition("/")[0]][name] = content
    for top, files in by_top.items():
        root = _root_of(files, tree)
        if root is not None:
            found.roots[top.partition(".")[0]] = root or "."
        prefix = _INSTALLED if root is None else root
        found.files.update({prefix + name: content for name, content in files.items() if prefix + name not in tree})
    return found


def _root_of(files: Mapping[str, bytes], tree: Mapping[str, bytes]) -> str | None:
    """The folder that most of them were copied from, with a final slash. None if the build renamed them."""
    by_filename = defaultdict(list)
    for name in tree:
        by_filename[name.rpartition("/")[2]].append(name)
    roots = Counter(
        source.removesuffix(name)
        for name, content in files.items()
        for source in by_filename[name.rpartition("/")[2]]
        if f"/{source}".endswith(f"/{name}") and tree[source] == content
    )
    return min(roots, key=lambda root: (-roots[root], len(root)), default=None)


def _with_metadata(declaration: Declaration, distribution: metadata.Distribution) -> Declaration:
    required: list[str] = []
    optional = {name: list(texts) for name, texts in declaration.optional.items()}
    for wanted in map(parse_requirement, distribution.requires or ()):
        extras = _FOR_AN_EXTRA.findall(str(wanted.marker))
        if extras:
            marker = _FOR_AN_EXTRA.sub(_ALWAYS, str(wanted.marker)).removesuffix(f" and {_ALWAYS}")
            wanted.marker = None if marker == _ALWAYS else Marker(marker)
        for texts in [optional.setdefault(canonicalize_name(extra), []) for extra in extras] or [required]:
            texts.append(str(wanted))
    return replace(
        declaration,
        name=canonicalize_name(distribution.name),
        # A setup.py that declares nothing leaves that to requirements.txt.
        required=tuple(required) or declaration.required,
        optional={name: tuple(texts) for name, texts in optional.items()},
        requires_python=distribution.metadata["Requires-Python"] or declaration.requires_python,
    )
