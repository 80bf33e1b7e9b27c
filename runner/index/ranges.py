"""The releases that a search or a matrix covers."""

from collections.abc import Sequence

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.errors import InputError
from repro.registry.model import Release
from repro.runner.index.releases import ReleaseFinder


def releases_in_range(
    finder: ReleaseFinder,
    package: str,
    declared: str = "",
    first: str | None = None,
    last: str | None = None,
    prereleases: bool = False,
    including: Sequence[str] = (),
) -> list[Release]:
    """`first` and `last` replace that side of the `declared` range. A pre-release that is named is included."""
    named = [finder.release(package, version).version for version in (first, last, *including) if version]
    if first and last and Version(first) > Version(last):
        raise InputError(f"--from {first} is newer than --to {last}.", "Swap them.")
    replaced = ((">", ">=") if first else ()) + (("<", "<=") if last else ())
    clauses = [str(clause) for clause in SpecifierSet(declared) if clause.operator not in replaced]
    wanted = SpecifierSet(",".join(clauses))
    releases = [
        release
        for release in finder.known(package).releases
        if (prereleases or release.version in named or release.is_final)
        and wanted.contains(release.version, prereleases=True)
        and (not first or Version(release.version) >= Version(first))
        and (not last or Version(release.version) <= Version(last))
    ]
    if not releases:
        raise InputError(f"{package} has no release in that range.", "Widen it with --from and --to, or add --pre.")
    for release in releases:
        finder.cutoff(package, release)
    return releases
