"""Where a search of releases looks first."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from repro.registry.api.library import ApiHistory
from repro.registry.case import Case, Target
from repro.registry.errors import InputError
from repro.registry.history import History, history_of
from repro.registry.published import published_records
from repro.registry.stated import StatedEnvironment
from repro.registry.verdict import Outcome, Reading, Transition
from repro.registry.verdict.transitions import SymptomChange
from repro.runner.events import Remark
from repro.runner.experiment import ProbeOptions
from repro.runner.measure.sampler import Sampler

if TYPE_CHECKING:
    from repro.registry.diagnosis import Blame

_SCANNED = 12


def published_outcomes(
    sampler: Sampler[str], target: Target, options: ProbeOptions, versions: Sequence[str]
) -> dict[str, Outcome]:
    """Both sides of each published change, if the question asked is the published one."""
    if not isinstance(target, Case) or options.match or sampler.experiment.question != target.question(options.variant):
        return {}
    history = history_of(target, published_records(target), options.variant, sampler.prober.host.device)
    # The newest boundary first: it is the one that people are waiting for.
    changes: list[Transition | SymptomChange] = [*reversed(history.transitions), *history.symptom_changes]
    sides = [side for change in changes for side in (change.before, change.at)]
    sides += _end_of_testable(history) if changes else ()
    return {side: history.measured[side].verdict.outcome for side in sides if side and side in versions}


def _end_of_testable(history: History) -> tuple[str, ...]:
    """The newest release that could tell and the next, if that one was tried."""
    versions = [release.version for release in history.releases]
    told = max(versions.index(version) for version, verdict in history.verdicts.items() if verdict.outcome.decisive)
    pair = tuple(versions[told : told + 2])
    return pair if len(pair) == 2 and pair[1] in history.measured else ()


def hinted_edges(sampler: Sampler[str], package: str, start: str, versions: Sequence[str]) -> list[tuple[str, str]]:
    """Where the API history says that the failure at `start` begins and ends, as `Strategy.hinted` takes it."""
    edges: dict[bool, tuple[str, str]] = {}
    for blame in _blames_by_reading(sampler.readings[start], package, start):
        before, at = blame.change.before, blame.change.at
        if blame.change.package == package and {before, at} <= set(versions):
            is_later = versions.index(start) <= versions.index(before)
            if is_later not in edges:
                edges[is_later] = (before, at) if is_later else (at, before)
                sampler.prober.observer(Remark(f"{blame.sentence} (read from its releases), so it is tried first."))
    return list(edges.values())


def _blames_by_reading(reading: Reading, package: str, version: str) -> Sequence["Blame"]:
    from repro.registry.diagnosis import diagnose  # Slow to import, and published boundaries need no hint.

    text = f"{reading.evidence.output if reading.evidence else ''}\n{reading.verdict.detail}"
    try:
        history = ApiHistory.locate()
        is_read = history.package(package).versions
        return diagnose(text, history, StatedEnvironment("the probe", {package: version})).blames if is_read else ()
    except InputError:
        return ()  # A damaged cache is no reason to stop a search that does not need it.


def scan_order(versions: Sequence[str], sampler: Sampler[str], exhaustive: bool) -> list[str]:
    """Where to look for a failure, newest first: the latest releases, a sample of the rest, and whatever is stored."""
    newest_first = list(reversed(versions))
    older = newest_first[_SCANNED:]
    sample = {*newest_first[:_SCANNED], *older[:: math.ceil(len(older) / _SCANNED) or 1], *sampler.readings}
    return [version for version in newest_first if exhaustive or version in sample]
