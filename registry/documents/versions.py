"""The packages and versions that a document asks for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from repro.registry.documents.document import Extract, OmittedCode, Position
from repro.registry.documents.installs import Installs
from repro.registry.stated import StatedEnvironment
from repro.registry.stated.environment import Statements
from repro.registry.stated.labels import VERSION, WELL_KNOWN, known_as
from repro.registry.stated.listing import read_listing
from repro.registry.util import exact_version

# A module's name need not be that of its package, and anyone may publish under a name that is free.
_SAFE_TO_ASSUME = WELL_KNOWN | {"ipython", "matplotlib", "seaborn", "pillow", "pyyaml", "requests", "tqdm", "polars"}
# These name the versions that pip considered or removed.
_PIP_AT_WORK = re.compile(
    r"(?m)^[ \t]*(Requirement already|Collecting|Downloading|Using cached|Found existing|(Successfully u|U)ninstall).*"
)


def packages_of(modules: frozenset[str]) -> set[str]:
    return {known_as(module) for module in modules} & _SAFE_TO_ASSUME


def take_commands(found: Extract, installs: Installs) -> None:
    """Takes the commands that install packages out of the prose."""
    for number in range(len(found.prose)):
        end = number
        while found.prose[end].rstrip().endswith("\\") and end + 1 < len(found.prose) and end - number < 50:
            end += 1
        command = " ".join(line.rstrip().removesuffix("\\") for line in found.prose[number : end + 1])
        if " install " in command or " add " in command:
            is_taken = installs.take_from_prose(command, Position(number + 1))
            found.prose[number : end + 1] = [""] * (end + 1 - number) if is_taken else found.prose[number : end + 1]


def requirements_of(installs: Installs) -> list[str]:
    """An exact version is left to the stated environment, where it gives way to a search and to the user's options."""
    last: dict[str, Requirement] = {}
    for _, wanted in installs.asked:
        loose = Requirement(str(wanted))
        loose.specifier = SpecifierSet() if exact_version(wanted) and not wanted.marker else wanted.specifier
        loose.extras |= last[wanted.name].extras if wanted.name in last else set()
        last[wanted.name] = loose
    return sorted(map(str, last.values()))


def stated_in(
    found: Extract, installs: Installs, modules: Mapping[str, str], origin: str, is_notebook: bool
) -> StatedEnvironment | None:
    """`modules` gives the module behind each imported name.

    A notebook gets what it installs last. In a report, a command may be a workaround, so a list of versions wins.
    """
    statements = Statements()
    read_listing(statements, _PIP_AT_WORK.sub("", "\n".join(found.prose)), lambda name: False, is_report=True)
    for package, version, text in _printed_versions(found, modules):
        statements.pin(package, version, text)
    listed = statements.environment(origin)
    pins: defaultdict[str, dict[str, Position]] = defaultdict(dict)
    for place, wanted in installs.asked:
        if (exact := exact_version(wanted)) and not wanted.marker:
            pins[wanted.name] = {exact: place} if is_notebook else pins[wanted.name] | {exact: place}
    packages = dict(listed.packages)
    for name, versions in pins.items():
        if is_notebook or (name not in packages and len(versions) == 1):
            packages[name] = next(iter(versions)).partition("+")[0]
        found.omissions += _overruled(name, versions, packages.get(name))
    left_out = [line for line in listed.left_out if line.package not in packages]
    left_out = [replace(line, line=None) for line in left_out] if is_notebook else left_out
    if packages or any(line.requirement for line in left_out):
        return replace(listed, packages=packages, left_out=tuple(left_out))
    found.omissions += [
        OmittedCode(Position(line.line), line.text, line.reason) for line in left_out if line.doubtful and line.line
    ]
    return None


def _overruled(name: str, versions: Mapping[str, Position], taken: str | None) -> Sequence[OmittedCode]:
    reason = f"{name} is stated as {taken}" if taken else f"{name} is installed at several versions; choose with --with"
    others = {version: place for version, place in versions.items() if version.partition("+")[0] != taken}
    return [OmittedCode(place, f"{name}=={version}", reason) for version, place in others.items()]


def _printed_versions(found: Extract, modules: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """As `pd.__version__` shows one."""
    for piece in found.pieces:
        asked = re.search(r"(?:^|\n|; *)(?:print\()?(\w+)\.__version__\)?$", piece.text)
        shown = re.match(rf"\s*(?:Out ?\[\d+\]:\s*)?['\"]?({VERSION})['\"]?[ \t]*(\n|$)", piece.output)
        if asked and shown and asked[1] in modules:
            yield known_as(modules[asked[1]]), shown[1], f"{asked[0].strip()} {shown[1]}"
