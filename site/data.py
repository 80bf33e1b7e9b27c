"""The site's data as JSON. Within one version of it keys may be added, but none changes or goes."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from repro.registry.grids import Grid
from repro.registry.grids.data import cell_data, grid_data, region_data
from repro.registry.history import Histories, History, Profile
from repro.registry.util import printable, timestamp
from repro.site import paths
from repro.site.package_page import PackagePage

Json = dict[str, Any]
_HEADER = {"format": "repro-site", "version": paths.DATA_VERSION}


def index_data(packages: Sequence[PackagePage], profiles: Sequence[Profile]) -> Json:
    return _HEADER | {
        "packages": [
            {
                "name": package.name,
                "page": paths.link(paths.package(package.name)),
                "releases": [
                    {"version": release.version, "uploaded": timestamp(release.uploaded), "yanked": release.yanked}
                    for release in package.releases
                ],
            }
            for package in packages
        ],
        "cases": [_case(profile) for profile in profiles],
    }


def case_data(profile: Profile, histories: Histories) -> Json:
    return _HEADER | _case(profile) | {"histories": [_history(history) for history in histories.values()]}


def grids_data(grids: Sequence[Grid]) -> Json:
    return _HEADER | {"grids": [*map(_grid, grids)]}


def whole_grid_data(grid: Grid) -> Json:
    cells, regions = [cell_data(grid, pair) for pair in grid.cells], [region_data(grid, r) for r in grid.regions]
    return _HEADER | _grid(grid) | {"cells": cells, "regions": regions}


def _grid(grid: Grid) -> Json:
    return grid_data(grid) | {
        "releases": {package: grid.versions(package) for package in grid.packages},
        "page": paths.link(paths.grid(grid.workload.id, grid.device)),
        "data": paths.link(paths.grid_data(grid.workload.id, grid.device)),
    }


def _case(profile: Profile) -> Json:
    case, table = profile.case, profile.case.table
    return {
        "id": case.id,
        "title": printable(table.title),
        "package": case.package,
        "kind": table.kind,
        "source": table.source,
        "repository": table.repository and table.repository.url,
        "applies": table.applies,
        "unless": table.unless,
        "needs_gpu": table.needs.gpu,
        "device": profile.device,
        "verdict": profile.verdict.headline,
        "caveats": profile.verdict.caveats,
        "pin": profile.pin,
        "advice": profile.advice.plain(),
        "last_measured": timestamp(profile.last_measured),
        "page": paths.link(paths.case(case.id)),
        "data": paths.link(paths.case_data(case.id)),
        "evidence": {device: paths.link(paths.evidence(case.id, device)) for device in profile.states},
        "states": profile.states,
        "flaky": profile.flaky,
        "workarounds": [
            {
                "name": way.name,
                "description": printable(way.description),
                "code": printable(way.code),
                "instead_of": printable(way.instead_of),
                "trials": {
                    device: [{"outcome": t.outcome, "releases": t.measured, "text": str(t)} for t in trials]
                    for device, trials in way.trials.items()
                },
            }
            for way in profile.workarounds
        ],
    }


def _history(history: History) -> Json:
    return {
        "variant": history.variant,
        "device": history.device,
        "transitions": [asdict(change) for change in history.transitions],
        "symptom_changes": [asdict(change) for change in history.symptom_changes],
        "releases": [_release(history, release.version) for release in history.releases],
    }


def _release(history: History, version: str) -> Json:
    entry: Json = {"version": version, "state": history.states[version]}
    if measured := history.measured.get(version):
        entry |= {"detail": measured.verdict.detail, "flaky": measured.flaky}
        if measured.attempts:
            attempt = measured.attempts[0]
            entry |= {
                "measured": timestamp(attempt.finished),
                "python": attempt.run.environment.python,
                "packages": attempt.run.environment.packages,
                "host": attempt.run.host.plain(),
            }
            entry |= {"contrast": contrast.plain()} if (contrast := attempt.evidence.contrast) else {}
    return entry
