"""`repro lint`: whether a case is fit for a registry."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from packaging.specifiers import SpecifierSet

from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.commit_boundary import CommitBoundary
from repro.registry.conclusions import conclusions_for
from repro.registry.errors import InputError
from repro.registry.grids import load_grid, load_workload
from repro.registry.grids.loading import results_file
from repro.registry.grids.workload import workload_files
from repro.registry.history import history_of
from repro.registry.model import Device
from repro.registry.published import published_records, stale_published
from repro.registry.verdict import Outcome


def lint(
    catalog: Catalog, rungs: tuple[str, ...], require_results: bool = False, names: Sequence[str] = ()
) -> dict[str, list[str]]:
    """The problems of each case that has any. `rungs` are the torch versions that a case may hold."""
    problems = {name: [error.message] for name, error in catalog.malformed.items() if not names or name in names}
    cases = [catalog.case_or_file(name) for name in names if name not in problems] if names else catalog.cases.values()
    for case in cases:
        found = [*_form(case, catalog, rungs), *_script(case)]
        try:
            found += _results(case, require_results)
        except InputError as error:
            found.append(error.message)
        if found:
            problems[case.id] = found
    for folder in {case.path.parent for case in catalog.cases.values() if not names}:
        for path in folder.glob("results/[!._]*.jsonl"):
            if path.stem not in catalog.cases and path.stem not in catalog.malformed:
                problems[path.stem] = [f"{path} holds results of a case that no longer exists"]
    for path in () if names else workload_files(catalog.folders):
        if problem := _workload(path, require_results):
            problems[f"grids/{path.stem}"] = [problem]
    return dict(sorted(problems.items()))


def _workload(path: Path, require_results: bool) -> str | None:
    try:
        workload = load_workload(path)
        if any(load_grid(workload, device=device).last_measured for device in get_args(Device)):
            return None
    except InputError as error:
        return error.message
    if results_file(workload).exists():
        return "its published results belong to other code or dependencies: run `repro grid --run --publish`"
    return "it has no published results" if require_results else None


def _form(case: Case, catalog: Catalog, rungs: tuple[str, ...]) -> list[str]:
    table, problems = case.table, []
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", case.id):
        problems.append("the file name is its id: expected lower-case words joined by hyphens")
    reported = table.reported.get(case.package)
    if reported is None and not table.repository:
        problems.append(f"reported: expected a version of {case.package}")
    elif reported and not SpecifierSet(table.range).contains(reported, prereleases=True):
        problems.append(f"range: expected it to include the reported {case.package} {reported}")
    torches = {table.reported.get("torch"), *(case.recipe(name).held.get("torch") for name in (None, *case.variants))}
    if case.package != "torch":
        for version in sorted(filter(None, torches - set(rungs))):
            problems.append(f"torch {version} would cost everyone another 5 GB: expected one of {', '.join(rungs)}")
    problems += [f"related: there is no case {other}" for other in table.related if other not in catalog.cases]
    return problems


def _script(case: Case) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(case.script.source)))
    except SyntaxError as error:
        return [f"line {error.lineno}: {error.msg}"]
    except (RecursionError, MemoryError):
        return ["it is nested too deeply for Python to parse"]
    imported = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    ours = [name for name in imported if name.split(".")[0] == "repro"]
    problems = ["it imports repro, and a case must run without it"] if ours else []
    # One that changes the packages needs no help from the script.
    idle = [name for name in case.variants if case.recipe(name) == case.recipe()]
    if idle and not re.search("argv|argparse|click", case.script.source):
        problems.append(f"it declares {', '.join(idle)}, but never reads its argument")
    return problems


def _results(case: Case, required: bool) -> list[str]:
    if case.table.repository:
        missing = required and not conclusions_for(case, CommitBoundary)
        return ["it has no published results: run `repro bisect --commits --publish`"] if missing else []
    if stale := stale_published(case):
        return [f"{reason}: measure again with `repro matrix --publish`" for reason in stale]
    history = history_of(case, published_records(case))
    if history.measured and all(reading.verdict.outcome is not Outcome.BUG for reading in history.measured.values()):
        return ["no published result shows the bug"]
    return ["it has no published results"] if required and not history.measured and not case.table.needs.gpu else []
