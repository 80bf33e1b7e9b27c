"""The upgrade view, and its data. Each package has a script of its own, which is loaded when an upgrade lists it."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from repro.registry.api.facts import PYTHON_RANGE
from repro.registry.api.package import PackageApi
from repro.registry.breakage.tables import BreakageTables, breakage_tables
from repro.registry.checking.standing import packages_of
from repro.registry.checking.upgrade import known_releases
from repro.registry.grids import Grid
from repro.registry.grids.pairs import refuser_of
from repro.registry.history import Profile
from repro.registry.model import Release
from repro.registry.util import printable, timestamp
from repro.registry.util.runs import runs
from repro.site import paths
from repro.site.contents import SiteContents
from repro.site.data import Json
from repro.site.looks import KINDS, LOOKS
from repro.site.render import Renderer
from repro.site.stated_data import write_reader_data

_FOLDER = "data/upgrade"


def write_upgrade(renderer: Renderer, contents: SiteContents) -> None:
    renderer.page(paths.UPGRADE, "upgrade.html", packages=contents.packages, has_gpu=contents.has_gpu)
    # A case that lives in a repository is in no release.
    profiles = [profile for profile in contents.profiles if not profile.case.table.repository]
    with_cases = [profile.case.package for profile in profiles]
    grids = [grid for grid in contents.grids if grid.cells]
    in_grids = {name: grid.releases[name] for grid in reversed(grids) for name in grid.packages}
    read = _tables(contents, [*with_cases, *in_grids])
    relevant = {name for profile in profiles for name in packages_of(profile)} | in_grids.keys()
    choices, required = [], set()
    for name in sorted({*with_cases, *read.requires, *in_grids}, key=lambda name: (-with_cases.count(name), name)):
        measured = known_releases(profiles, name)
        versions = [release.version for release in measured]
        listed = _read_releases(contents.history.package(name)) if name in read.requires else []
        package: Json = {
            "releases": list(map(_release, measured)),
            "read": list(map(_release, listed)),
            "cases": [_case(known, n, versions) for n, known in enumerate(profiles) if known.case.package == name],
            "in_grids": list(map(_release, in_grids.get(name, ()))),
            "grids": [_grid(grid, n) for n, grid in enumerate(grids) if grid.packages[0] == name],
            "requires": read.requires.get(name, {}),
            "imports": read.imports.get(name, {}),
        }
        renderer.data(f"{_FOLDER}/packages/{name}.js", package, assign_to=f'window.reproPackages["{name}"]')
        choices.append(_choices(name, [*in_grids.get(name, ()), *listed, *measured]))
        required |= package["requires"].keys()
    index = {
        "relevant": sorted(relevant | read.requires.keys()),
        "required": sorted(required),
        "looks": {state: asdict(look) for state, look in LOOKS.items()},
    }
    renderer.data(f"{_FOLDER}/index.js", index, assign_to="window.reproUpgradeIndex")
    renderer.data(f"{_FOLDER}/releases.js", choices, assign_to="window.reproReleases")
    write_reader_data(renderer)


def _tables(contents: SiteContents, names: Sequence[str]) -> BreakageTables:
    """Nothing is taken from a history that has none of those packages, since it is another stack's."""
    history, cache = contents.history, contents.cache
    if not any(history.package(name).versions for name in names):
        return BreakageTables({}, {})
    work = partial(breakage_tables, history)
    return cache.remembered(BreakageTables, "site", history.inputs, work) if cache else work()


def _read_releases(package: PackageApi) -> list[Release]:
    pythons = {version: fact.text for version, fact in package.timeline(PYTHON_RANGE).items()}
    return [
        Release(version=version, yanked=package.releases[version].yanked, requires_python=pythons.get(version, ""))
        for version in package.versions
    ]


def _choices(name: str, releases: Sequence[Release]) -> Json:
    """All that a picker needs."""
    known = {Version(release.version): release for release in releases}
    ordered = [known[version] for version in sorted(known)]
    return {
        "name": name,
        "versions": [release.version for release in ordered],
        "yanked": [release.version for release in ordered if release.yanked],
        "early": [release.version for release in ordered if not release.is_final],
    }


def _release(release: Release) -> Json:
    try:
        python = sorted(map(str, SpecifierSet(release.requires_python)))
    except InvalidSpecifier:  # Installers ignore such a one.
        python = []
    return {"version": release.version, "yanked": release.yanked, "python": python}


def _grid(grid: Grid, position: int) -> Json:
    rows, columns = map(grid.versions, grid.packages)

    def cell(row: str, column: str) -> Json:
        found = grid.cells[row, column]
        error = "" if found.knowledge == "declared" else printable(found.error)
        return {"state": found.state, "knowledge": found.knowledge, "error": error, "refuser": refuser_of(found)}

    return {
        "position": position,
        "title": printable(grid.workload.table.title),
        "page": paths.link(paths.grid(grid.workload.id, grid.device)),
        "device": grid.device,
        "packages": grid.packages,
        "versions": [rows, columns],
        "cells": [runs(columns, partial(cell, row)) for row in rows],
    }


def _case(profile: Profile, position: int, versions: Sequence[str]) -> Json:
    case, table = profile.case, profile.case.table
    return {
        "id": case.id,
        "position": position,
        "title": printable(table.title),
        "package": case.package,
        "kind": KINDS[table.kind],
        "applies": table.applies,
        "unless": table.unless,
        "needs_gpu": table.needs.gpu,
        "device": profile.device,
        "verdict": profile.verdict.headline,
        "last_measured": timestamp(profile.last_measured),
        "page": paths.link(paths.case(case.id)),
        "evidence": {device: paths.link(paths.evidence(case.id, device)) for device in profile.states},
        "states": {device: runs(versions, states.get) for device, states in profile.states.items()},
        "errors": {
            device: runs(versions, {version: printable(error) for version, error in errors.items()}.get)
            for device, errors in profile.other_errors.items()
        },
        "flaky": profile.flaky,
        "advice": profile.advice.plain(),
        "trials": {
            way.name: {
                device: {version: trial.outcome for trial in trials for version in trial.measured}
                for device, trials in way.trials.items()
            }
            for way in profile.workarounds
        },
    }
