"""A project's code against one upgrade: the lines that break, and the furthest versions that break nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from repro.registry.api.library import ApiHistory
from repro.registry.api.stack import ApiStack
from repro.registry.breakage.conflicts import ConflictFinder
from repro.registry.breakage.furthest import furthest_versions
from repro.registry.breakage.lines import LineFinding, ProjectLines, in_order, lines_without_package
from repro.registry.breakage.requirements import DeclaredRequirements, Unmet
from repro.registry.breakage.sides import Gap, ReadSides, Versions
from repro.registry.checking.check import Check, stated_versions
from repro.registry.checking.standing import CaseView, Impact
from repro.registry.code import ProjectCode
from repro.registry.model import Device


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
    furthest_needs: Sequence[Unmet]
    """What those versions require of the other packages, and the stated ones do not meet."""


@dataclass
class Examination:
    history: ApiHistory
    requirements: DeclaredRequirements
    finder: ConflictFinder
    check: Check
    sides: ReadSides
    code: ProjectCode
    device: Device

    def __post_init__(self) -> None:
        old = ApiStack(self.history, {**self.sides.after, **self.sides.before})
        self._lines = ProjectLines(self.code, old, set(self.sides.moving))
        self._packages = {top: name for top in self.code.imported if (name := self.history.package_of(top))}
        self._before, self._after = stated_versions(self.check.before), stated_versions(self.check.after)
        listed = self._before.keys() | self._after.keys()
        views = (CaseView(profile, self.device, listed) for profile in self.check.upgrade.concerned)
        self._unhit = [view for view in views if not view.standing(self._before).hit]

    def result(self, untouched: Sequence[Impact]) -> CodeCheck:
        code, sides, before = self.code, self.sides, self._before
        dropped = {top: name for top, name in self._packages.items() if name in before and name not in self._after}
        findings = in_order([*self._lines.findings(sides.after, sides.stood_in), *lines_without_package(code, dropped)])
        unstated = set(self._packages.values()).intersection(self.check.asked or ()) - before.keys()
        gaps = [*sides.gaps, *(Gap(name, f"{self.check.before.origin} does not have it") for name in sorted(unstated))]
        furthest = self._furthest() if not code.unparsed and all(gap.optional for gap in gaps) else {}
        needs = [unmet for unmet in self.requirements.unmet({**self._after, **furthest}) if unmet.package in furthest]
        return CodeCheck(code.files, code.unparsed, findings, gaps, untouched, furthest, needs)

    def _furthest(self) -> dict[str, str]:
        sides, asked, direct = self.sides, self.check.asked or (), self._packages.values()
        order = sorted(sides.moving, key=lambda name: (name not in asked, name not in direct))
        start = {**sides.as_stated, **sides.before}
        reached = furthest_versions(self.history, self.requirements, start, sides.as_stated, order, self._works)
        return {name: reached[name] for name in sides.moving}

    def _works(self, versions: Versions) -> bool:
        return (
            not any(view.may_hit(self._before, {**self._after, **versions}) for view in self._unhit)
            and not any(self.requirements.needs_another_python(*pin) for pin in versions.items() - self._before.items())
            and self.check.fits(versions)
            and self._lines.all_hold(versions)
            and not any(conflict.breaks for conflict in self.finder.conflicts(versions))
        )
