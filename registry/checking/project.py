"""`repro check` with the API history: the moves that an upgrade forces, its conflicts, and the lines that it breaks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from repro.registry.api.library import ApiHistory, likely_package
from repro.registry.api.stack import ApiStack
from repro.registry.breakage.conflicts import ConflictFinder, ImportConflict
from repro.registry.breakage.furthest import furthest_versions
from repro.registry.breakage.lines import LineFinding, ProjectLines, in_order, lines_without_package
from repro.registry.breakage.requirements import DeclaredRequirements, ForcedMove
from repro.registry.breakage.sides import Gap, ReadSides, Versions, read_sides
from repro.registry.breakage.touching import CodeVocabulary
from repro.registry.checking.check import Check, check_upgrade, stated_versions
from repro.registry.checking.ignore import read_excluded
from repro.registry.checking.standing import CaseView, Impact
from repro.registry.checking.upgrade import known_releases
from repro.registry.code import ProjectCode, read_code
from repro.registry.code.files import patterns_in
from repro.registry.history import Profile
from repro.registry.model import Device
from repro.registry.stated import StatedEnvironment
from repro.registry.util import exact_version, parse_requirement


@dataclass(frozen=True)
class PairConflicts:
    """All that one release imports in vain from another."""

    versions: Mapping[str, str]
    conflicts: Sequence[ImportConflict]
    """The worst first."""
    nearest: Mapping[str, str]
    """For each of the two, the nearest release that fits the other, if there is one."""


@dataclass(frozen=True)
class CodeCheck:
    files: int
    unparsed: Mapping[Path, str]
    findings: Sequence[LineFinding]
    gaps: Sequence[Gap]
    untouched: Sequence[Impact]
    """Cases that the upgrade changes, and whose names the code never uses."""
    furthest: Mapping[str, str]
    """For each package that was read and that moves. Empty if something could not be checked."""


@dataclass(frozen=True)
class ProjectCheck:
    cases: Check
    """With `code` it includes the forced moves, and without it does not."""
    forced: Sequence[ForcedMove]
    forced_hits: Sequence[Impact]
    """Cases that only the forced moves newly hit."""
    pairs: Sequence[PairConflicts]
    code: CodeCheck | None


def read_project(
    paths: Sequence[str | Path],
    environment: StatedEnvironment,
    history: ApiHistory,
    exclude: Sequence[str] = (),
    settings: Path | None = None,
) -> ProjectCode:
    """`exclude` is relative to the working folder, and the patterns in the `settings` file to that file."""
    excluded = [
        *(patterns_in(settings.parent, read_excluded(settings)) if settings else ()),
        *patterns_in(Path.cwd(), exclude),
    ]
    return read_code(paths, excluded, lambda top: _package_of(top, history) in environment.packages)


def check_project(
    profiles: Sequence[Profile],
    before: StatedEnvironment,
    to: StatedEnvironment | Sequence[str],
    history: ApiHistory,
    code: ProjectCode | None = None,
    device: Device = "cpu",
    ignore: Mapping[str, str] | None = None,
) -> ProjectCheck:
    """`to` is a whole environment, or requirements to apply to `before`."""
    if isinstance(to, StatedEnvironment):
        requirements = DeclaredRequirements(history, before.packages, {*before.packages, *to.packages}, to.python)
    else:
        listed = {*before.packages, *(parse_requirement(text).name for text in to)}
        requirements = DeclaredRequirements(history, before.packages, listed, before.python)
        to = [_with_release(text, profiles, history, requirements) for text in to]
    old = ApiStack(history, read_sides(history, before.packages, {}).before)
    vocabulary = code and CodeVocabulary(code, old)
    untouched = {known.case.id for known in profiles if vocabulary and not vocabulary.touches(known.case)}
    set_aside = dict.fromkeys(untouched, "") | dict(ignore or {})

    check = whole = check_upgrade(profiles, before, to, device, set_aside)
    forced, unmet = requirements.settle(
        check.after.packages,
        check.asked or check.after.packages.keys(),
        lambda package: requirements.installable(package)[::-1],
    )
    if moved := {move.package: move.after for move in forced if move.after}:
        after = replace(check.after, packages={**check.after.packages, **moved})
        whole = replace(check, after=after, upgrade=check_upgrade(profiles, before, after, device, set_aside).upgrade)
    new_hits = set(whole.names("newly_hit")) - set(check.names("newly_hit"))
    forced_hits = [impact for impact in whole.upgrade.findings if impact.profile.case.id in new_hits]

    sides = read_sides(history, stated_versions(before), stated_versions(whole.after), code.imported if code else ())
    imported = [claim.name for claim in code.claims if claim.is_import and code.uses_of(claim)] if code else []
    finder = ConflictFinder(old, requirements, imported)
    pairs = list(_pairs(finder, {name: version for name, version in sides.after.items() if name not in sides.stood_in}))
    remarks = (
        *check.remarks,
        *(f"These versions cannot be installed together: {requirement}." for requirement in unmet),
    )
    if code is None:
        return ProjectCheck(replace(check, remarks=remarks), forced, forced_hits, pairs, None)

    ignored = whole.upgrade.ignored
    upgrade = replace(whole.upgrade, ignored=tuple(entry for entry in ignored if entry[1]))
    check = replace(whole, upgrade=upgrade, remarks=remarks, kept_still=())
    lines = ProjectLines(code, old.moved({**sides.after, **sides.before}), set(sides.moving))
    without_package = lines_without_package(code, _dropped(check, code, history))
    findings = in_order([*lines.findings(sides.after, sides.stood_in), *without_package])
    is_complete = not code.unparsed and all(gap.optional for gap in sides.gaps)
    furthest = _furthest(check, sides, code, lines, finder, requirements, history, device) if is_complete else {}
    folded = [impact for impact, reason in ignored if not reason]
    return ProjectCheck(
        check, forced, forced_hits, pairs, CodeCheck(code.files, code.unparsed, findings, sides.gaps, folded, furthest)
    )


def _with_release(text: str, profiles: Sequence[Profile], history: ApiHistory, declared: DeclaredRequirements) -> str:
    """The history knows the releases of packages that no case is about."""
    requirement = parse_requirement(text)
    if requirement.url or exact_version(requirement) or known_releases(profiles, requirement.name):
        return text
    fitting = list(requirement.specifier.filter(declared.installable(history.package(requirement.name))))
    return f"{requirement.name}=={fitting[-1]}" if fitting else text


def _pairs(finder: ConflictFinder, versions: Versions) -> Iterator[PairConflicts]:
    for pair, found in groupby(finder.conflicts(versions), lambda conflict: (conflict.package, conflict.needs)):
        worst_first = sorted(found, key=lambda item: (not item.breaks, not item.at_import, item.name))
        yield PairConflicts(
            {name: versions[name] for name in pair}, worst_first, finder.nearest_fitting(worst_first[0], versions)
        )


def _dropped(check: Check, code: ProjectCode, history: ApiHistory) -> dict[str, str]:
    gone = {move.package for move in check.upgrade.moves if move.after is None}
    return {top: name for top in code.imported if (name := _package_of(top, history)) and name in gone}


def _package_of(module: str, history: ApiHistory) -> str | None:
    return provider.name if (provider := history.providing(module)) else likely_package(module)


def _furthest(
    check: Check,
    sides: ReadSides,
    code: ProjectCode,
    lines: ProjectLines,
    finder: ConflictFinder,
    requirements: DeclaredRequirements,
    history: ApiHistory,
    device: Device,
) -> dict[str, str]:
    before, after = stated_versions(check.before), stated_versions(check.after)
    views = (CaseView(profile, device, before.keys() | after.keys()) for profile in check.upgrade.concerned)
    unhit = [view for view in views if not view.standing(before).hit]
    read = {name: version for name, version in sides.after.items() if name not in sides.stood_in}

    def hits(view: CaseView, versions: Versions) -> bool:
        standing, was = view.standing(versions), view.standing(before)
        is_new_release = standing.version is not None and standing.version != was.version
        return standing.hit or (not standing.clear and is_new_release and view.is_suspect(str(standing.version)))

    def works(versions: Versions) -> bool:
        return (
            not any(hits(view, {**after, **versions}) for view in unhit)
            and lines.all_hold(versions)
            and not any(conflict.breaks for conflict in finder.conflicts(versions))
        )

    direct = {package.name for package in map(history.providing, code.imported) if package}
    order = sorted(sides.moving, key=lambda name: (name not in (check.asked or ()), name not in direct))
    reached = furthest_versions(history, requirements, {**read, **sides.before}, read, order, works)
    return {name: reached[name] for name in sides.moving}
