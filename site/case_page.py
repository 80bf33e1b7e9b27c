"""What a case's page shows."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup
from packaging.version import Version
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from repro.registry.case import Case
from repro.registry.history import Histories, History, Profile, Summary, Workaround, summarise, symptom_stretches
from repro.registry.model import Device, Release
from repro.registry.util import printable
from repro.registry.verdict import State, Stretch
from repro.site import paths
from repro.site.evidence_page import CommitSide, commit_sides
from repro.site.plot import Plot, plot_of
from repro.site.timeline import Timeline, Track, timeline_of


@dataclass(frozen=True)
class DeviceSection:
    device: Device
    verdict: Summary
    timeline: Timeline
    series: list[tuple[str, list[tuple[Release, State]]]]
    """Every release, by major version."""
    plot: Plot | None


@dataclass(frozen=True)
class CasePage:
    profile: Profile
    devices: list[DeviceSection]
    """Those with results."""
    symptoms: list[tuple[Stretch, str]]
    """The affected stretches, split where the symptom changes, each with its error."""
    commit_errors: list[CommitSide]
    """For a case that lives in a repository, the commits at which its error was kept."""
    below_release: list[History]
    """Those with a commit boundary or an explanation."""
    related: list[Case]
    script: Markup
    rerun: str

    @property
    def unhelpful(self) -> list[Workaround]:
        """The workarounds that are no remedy."""
        advised = {remedy.workaround for remedy in self.profile.advice.remedies}
        return [way for way in self.profile.workarounds if way.name not in advised]


def case_page(profile: Profile, histories: Histories, cases: Mapping[str, Case]) -> CasePage:
    case, main = profile.case, histories[None, profile.device]
    return CasePage(
        profile=profile,
        devices=[
            _device_section(history, histories)
            for (variant, device), history in histories.items()
            if variant is None and any(other.measured for other in histories.values() if other.device == device)
        ],
        symptoms=symptom_stretches(main),
        commit_errors=[
            side
            for boundary in (main.commits if case.table.repository else ())
            for side in commit_sides(main, boundary)
            if side.run and side.state.affected
        ],
        below_release=[history for history in histories.values() if history.commits or history.explanations],
        related=[cases[name] for name in case.table.related if name in cases],
        script=Markup(highlight(printable(case.script.source), PythonLexer(), HtmlFormatter(nowrap=True))),
        rerun=shlex.join(["repro", "run", case.id, *(["--device", "cuda"] if case.table.needs.gpu else [])]),
    )


def _device_section(plain: History, histories: Histories) -> DeviceSection:
    here = [history for history in histories.values() if history.device == plain.device]
    releases = {release.version: release for history in here for release in history.releases}
    axis = sorted(releases.values(), key=lambda release: Version(release.version))
    series = [
        (f"{major}.x", [(release, plain.states[release.version]) for release in group])
        for major, group in groupby(plain.releases, lambda release: Version(release.version).major)
    ]
    return DeviceSection(
        plain.device, summarise(plain), timeline_of(axis, list(map(_track, here))), series, plot_of(plain)
    )


def _track(history: History) -> Track:
    case, variant = history.case, history.variant
    return Track(
        title=variant or "The case itself",
        note="" if variant is None else "workaround" if variant in case.table.workarounds else "variant",
        href=None,
        evidence=paths.evidence(case.id, history.device, variant),
        states=history.states,
    )
