"""The answer of `repro bisect --commits`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from repro.cli.report.appendix import failure_and_script, readings_table
from repro.cli.report.bisect import bisect_data, boundaries_in_words
from repro.cli.report.comparisons import comparison_facts, comparisons_data, differences_shown, step_data, step_in_words
from repro.cli.report.model import Block, Report
from repro.cli.report.repeat import repeat_item, rerun, stored_probe
from repro.cli.report.search import gap, how_often, search_data, search_report
from repro.registry.case import Target
from repro.registry.commit_boundary import short
from repro.registry.util import option_words, some_of
from repro.runner.commits.bisecting import CommitBisection, Source


def commits_report(
    result: CommitBisection, target: Target, source: Source, words: Sequence[str], measure_words: Sequence[str] = ()
) -> Report:
    """`words` are the options, other than those of the search, with which someone else gets the same answer."""
    appendix = readings_table("Commit", {short(commit): reading for commit, reading in result.readings.items()})
    appendix += failure_and_script(result.readings.values(), target)
    for found in result.boundaries:
        search = ["--pkg", result.package, "--commits", "--repo", ".", "--from", found.first, "--to", found.last]
        if measure_words:
            good, bad = (found.last, found.first) if found.kind == "fixed" else (found.first, found.last)
            search = [*search[:-4], "--good", good, "--bad", bad, *measure_words]
        appendix += rerun("bisect", target, [*search, *words], ", in a clone")
    answer = " and ".join(("was " if found.kind == "fixed" else "") + found.headline for found in result.boundaries)
    clone = option_words(("--repo", source.repository), ("--subdirectory", source.subdirectory))
    repeats: list[Block] = [
        repeat_item(
            short(side),
            target,
            ["--pkg", result.package, "--at", side, *clone, *stored_probe(result.readings[side]), *words],
        )
        for found in result.boundaries
        for side in ([] if result.comparisons else found.transition.sides)
    ]
    if compared := result.comparisons:
        repeats = differences_shown({short(commit): step for commit, step in compared.steps.items()})
    return search_report(result, answer, _facts(result), _data(result), appendix, picture=repeats)


def _facts(result: CommitBisection) -> Iterator[str]:
    if result.releases and not result.releases.inconclusive:
        yield f"In releases, it {boundaries_in_words(result.releases)}."
    for found in result.boundaries:
        yield f"{found.at} {found.subject} ({found.committed:%Y-%m-%d})"
        if found.merged_by:
            yield f"It was merged by {short(found.merged_by)}."
        if result.comparisons:
            yield step_in_words(result.comparisons, found.at, short(found.at))
        else:
            yield how_often({short(side): result.readings[side] for side in found.transition.sides})
        if found.untestable:
            yield gap({short(commit): result.readings[commit] for commit in found.untestable})
        if found.not_run:
            yield f"{some_of([short(commit) for commit in found.not_run], 8)} did not run, and may be the one too."
    if result.flaky:
        yield f"It is flaky at {', '.join(map(short, result.flaky))}."
    yield from result.notes
    yield from comparison_facts(result.comparisons)


def _data(result: CommitBisection) -> dict[str, object]:
    described = {"subject", "committed", "pull_request", "merged_by"}
    return search_data(result) | {
        "package": result.package,
        "transitions": [
            asdict(found.transition)
            | {"cause": [result.package]}
            | found.model_dump(mode="json", include=described)
            | step_data(result.comparisons, found.at)
            for found in result.boundaries
        ],
        **comparisons_data(result.comparisons),
        "symptom_changes": [],
        "flaky": result.flaky,
        "notes": result.notes,
        "commits": [
            {"commit": commit, "outcome": read.outcome, "runs": len(read.attempts), "detail": read.verdict.detail}
            for commit, read in result.readings.items()
        ],
        "release_search": result.releases and bisect_data(result.releases),
    }
