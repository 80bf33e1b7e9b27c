"""Saying what long work will cost, before it starts."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from repro.registry.model import PYTHON_UNIT, Change, Release
from repro.registry.util import counted, format_size, some_of, span
from repro.registry.verdict import Outcome
from repro.runner.experiment import Experiment
from repro.runner.index.releases import ReleaseFinder
from repro.runner.measure.within import releases_between
from repro.runner.planning import Planner, Request
from repro.runner.search.confirm import RERUNS_WITH_BUG, RERUNS_WITHOUT
from repro.runner.search.isolate import expected_trials
from repro.runner.search.steps import ChangeGraph


def search_estimate(
    experiment: Experiment,
    releases: Sequence[Release],
    stored: int,
    exhaustive: bool,
    expected: Mapping[str, Outcome],
) -> str:
    if exhaustive:
        probes = len(releases) + RERUNS_WITH_BUG + RERUNS_WITHOUT
    elif expected:
        probes = 2 * len(expected) + 2
    else:
        probes = min(len(releases), 3 * len(releases).bit_length()) + RERUNS_WITH_BUG + RERUNS_WITHOUT
    versions = [release.version for release in releases]
    searched = f"{counted(len(releases), 'release')} of {experiment.package}, {span(versions)}"
    guided = ", published boundaries first" if expected and not exhaustive else ""
    known = f"; {counted(stored, 'release')} {'is' if stored == 1 else 'are'} stored" if stored else ""
    return f"{experiment.name}: {searched}. About {probes} probes{guided}{known}; finding a cause takes more."


def culprit_estimate(
    finder: ReleaseFinder, changes: Sequence[Change], graph: ChangeGraph, suspects: Sequence[str]
) -> str:
    steps = len(graph.steps())
    joined = f", in {counted(steps, 'step')} since some must move together" if steps < len(changes) else ""
    first = f" Tried first, from the error: {some_of(suspects, 3)}." if suspects and len(changes) > 1 else ""
    moved = [(change.package, change.old, change.new) for change in changes if change.package != PYTHON_UNIT]
    spans = [len(releases_between(finder, name, old, new)) for name, old, new in moved if old and new]
    halvings = round(fmean((releases - 2).bit_length() for releases in spans)) if spans else 0
    probes = expected_trials(graph) + halvings + RERUNS_WITH_BUG + RERUNS_WITHOUT + 1
    return f"{counted(len(changes), 'change')} between them{joined}.{first} About {probes} more probes for one culprit."


def disk_estimate(planner: Planner, cache: Path, work: Iterable[tuple[Experiment, Sequence[Release]]]) -> str:
    builds: dict[str, None] = {}
    for experiment, releases in () if planner.base or planner.releases.settings.bundle else work:
        if experiment.package == "torch":
            builds["at each release tried"] = None
        elif "torch" in experiment.recipe.held:
            builds[experiment.recipe.held["torch"]] = None
        elif "torch" in experiment.recipe.names:
            for cutoff in filter(None, (release.cutoff for release in releases)):
                rung = planner.rungs(Request(experiment.recipe, cutoff))[0]
                builds[rung.version if rung else "of each release's day"] = None
    torch = f"Needs torch {', '.join(builds)}: about 3 GB to download and 5 GB of disk each, unless cached. "
    folder = next(folder for folder in (cache, *cache.parents) if folder.exists())
    return f"{torch if builds else ''}{format_size(shutil.disk_usage(folder).free)} of disk is free."
