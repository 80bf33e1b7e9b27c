"""What is known of a grid before anything runs: its releases, what they require of each other, and import in vain."""

from collections.abc import Iterator, Sequence
from itertools import groupby, permutations, product
from pathlib import Path
from typing import Annotated, Literal

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import Field, ValidationError

from repro.registry.case.table import PackageName, SpecifierText, VersionText
from repro.registry.errors import InputError
from repro.registry.model import Release
from repro.registry.util import MIB, Value, read_text, write_atomically

_MAX_BYTES = 16 * MIB


class MissingName(Value):
    """Each of those releases of `package` imports the name, and each of the `lacking` ones of the other lacks it."""

    name: str
    package: PackageName
    importing: tuple[VersionText, ...]
    lacking: tuple[VersionText, ...]


class Survey(Value):
    format: Literal["repro-grid"]
    version: Literal[1]
    code: str
    """The digest of the workload, whose imports decide which names matter."""
    releases: dict[PackageName, Annotated[tuple[Release, ...], Field(min_length=1)]]
    requires: dict[PackageName, dict[VersionText, SpecifierText]] = {}
    """What each release declares of the other package."""
    missing: tuple[MissingName, ...] = ()

    def refusals(self) -> Iterator[tuple[dict[str, str], str]]:
        """Each pair of versions that cannot be installed together, with the reason."""
        for package, other in permutations(self.releases):
            declared = self.requires.get(package, {})
            others = {release.version: Version(release.version) for release in self.releases[other]}
            refused = {
                text: [name for name, version in others.items() if not allowed.contains(version, prereleases=True)]
                for text, allowed in ((text, SpecifierSet(text)) for text in set(declared.values()))
            }
            for version, text in declared.items():
                for unfit in refused[text]:
                    yield {package: version, other: unfit}, f"{package} {version} requires {other}{text}"

    def missing_in_stretches(self) -> Iterator[MissingName]:
        """A name that came and went is missing from two separate regions."""
        for missing in self.missing:
            [other] = self.releases.keys() - {missing.package}
            sides = self._stretches(missing.package, missing.importing), self._stretches(other, missing.lacking)
            for importing, lacking in product(*sides):
                yield missing.model_copy(update={"importing": importing, "lacking": lacking})

    def _stretches(self, package: str, among: Sequence[str]) -> list[tuple[str, ...]]:
        versions = (release.version for release in self.releases[package])
        return [tuple(run) for is_among, run in groupby(versions, among.__contains__) if is_among]

    def pairs_missing(self, missing: MissingName) -> Iterator[dict[str, str]]:
        [other] = self.releases.keys() - {missing.package}
        return ({missing.package: one, other: two} for one, two in product(missing.importing, missing.lacking))


def joined(surveys: Sequence[Survey]) -> Survey:
    """Of one workload. Where they differ about a release, the last counts."""
    releases, requires = {}, {}
    for package in surveys[0].releases:
        listed = {Version(release.version): release for survey in surveys for release in survey.releases[package]}
        releases[package] = tuple(listed[version] for version in sorted(listed))
        requires[package] = {key: text for survey in surveys for key, text in survey.requires.get(package, {}).items()}
    missing = tuple(dict.fromkeys(name for survey in surveys for name in survey.missing))
    return surveys[-1].model_copy(update={"releases": releases, "requires": requires, "missing": missing})


def read_survey(path: Path) -> Survey | None:
    if not path.is_file():
        return None
    try:
        survey = Survey.model_validate_json(read_text(path, _MAX_BYTES))
        for release in (release for releases in survey.releases.values() for release in releases):
            Version(release.version)
    except ValueError as error:
        problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
        remedy = "Upgrade repro, or delete the file: `repro grid --run` writes it again."
        raise InputError(f"{path} is not a grid that this repro can read: {problem}.", remedy) from None
    return survey


def write_survey(survey: Survey, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, survey.model_dump_json(exclude_defaults=True, indent=1) + "\n")
