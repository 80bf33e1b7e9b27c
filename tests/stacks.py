"""The made-up stack of stack_vectors.toml, and the terminal's answers for it."""

import tomllib
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from repro.registry.api.library import ApiHistory
from repro.registry.catalog import load_catalog
from repro.registry.checking.project import check_project
from repro.registry.lookup import load_profiles
from repro.registry.published import publish
from repro.registry.stated import StatedEnvironment
from repro.runner.reading.extending import read_releases
from tests.grids import publish_grid
from tests.histories import results, write_case
from tests.index import Index

STACK = tomllib.loads(Path(__file__).with_name("stack_vectors.toml").read_text(encoding="utf-8"))


class MadeUpStack:
    def __init__(self, folder):
        self.history = ApiHistory([folder / "history"])
        with closing(Index()) as index, pytest.MonkeyPatch.context() as patch:
            settings = {"UV_DEFAULT_INDEX": index.url, "UV_NO_CONFIG": "1", "REPRO_HOME": str(folder / "home")}
            for name, value in (settings | {"REPRO_CACHE": str(folder / "cache")}).items():
                patch.setenv(name, value)
            for name, releases in STACK["packages"].items():
                for minor, release in enumerate(releases):
                    index.add(name, f"1.{minor}", date=f"2024-01-0{minor + 1}", **release)
                read_releases(self.history, name)
        for case_id, given in STACK["cases"].items():
            table = {key: value for key, value in given.items() if key not in ("strip", "yanked")}
            case = write_case(folder / "cases", case_id, **table)
            publish(case, results(case, given["strip"], yanked=given.get("yanked", ())))
        self.grids = [
            publish_grid(folder / "cases", packages=(name, "lib"), **given) for name, given in STACK["grids"].items()
        ]
        self.catalog = load_catalog([folder / "cases"])
        self.profiles = load_profiles(self.catalog.cases.values())

    def check(self, before, to, python=None):
        targets = [name if version == "latest" else f"{name}=={version}" for name, version in to.items()]
        stated = StatedEnvironment("before", dict(sorted(before.items())), python)
        return check_project(self.profiles, stated, targets, self.history, grids=self.grids)


def in_full(check):
    """What the browser must give word for word."""
    return {
        "forced": [asdict(move) for move in check.forced],
        "forced_hits": [impact.profile.case.id for impact in check.forced_hits],
        "unmet": list(map(str, check.unmet)),
        "pairs": [
            [[[found.name, found.at_import, found.new] for found in pair.conflicts], pair.nearest]
            for pair in check.pairs
        ],
        "grids": [
            [list(found.change.after.stated), found.change.after.cell.state, found.change.is_newly_failing]
            for found in check.grids
        ],
        "unknown_before": [found.change.unknown_before for found in check.grids],
        "undecided": [found.change.is_newly_undecided for found in check.grids],
        "for_another_python": check.for_another_python,
        "nearest": [found.nearest for found in check.grids if found.change.after.cell.state.affected],
        "moved_with": [check.cases.moved_with("lib", version) for version in ("1.0", "1.4")],
        "install": check.install and asdict(check.install),
        "held_back": list(map(asdict, check.held_back)),
        "unchecked": check.unchecked,
        "conditional_crashes": [found.profile.case.id for found in check.cases.upgrade.conditional if found.crash],
    }


def in_brief(answer):
    """From `in_full`, what a vector states besides the cases."""
    chosen = answer["install"]["chosen"]
    return {
        "forced": {move["package"]: move["after"] or "" for move in answer["forced"]},
        "unmet": answer["unmet"],
        "conflicts": [name for conflicts, _ in answer["pairs"] for name, _, _ in conflicts],
        "failing": [pair for pair, _, is_new in answer["grids"] if is_new],
        "install": [choice["requirement"] for choice in chosen],
        "downgrades": [choice["package"] for choice in chosen if choice["downgrade"]],
        "yanked": [choice["package"] for choice in chosen if choice["yanked"]],
        "held_back": {held["package"]: held["version"] for held in answer["held_back"]},
        "conditional_crashes": answer["conditional_crashes"],
    }


def expected_of(vector, keys):
    return {key: vector.get(key, {} if key in ("forced", "held_back") else []) for key in keys}
