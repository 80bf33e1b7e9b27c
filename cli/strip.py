"""Releases by outcome, as a strip of symbols and as stretches."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

from repro.cli.terminal import OUTCOME_STYLE, OUTCOME_WORDS, Span
from repro.registry.model.release import Release
from repro.registry.util.text import shorten
from repro.registry.util.words import span
from repro.registry.verdict import Outcome, Verdict
from repro.registry.verdict.transitions import infer

_MEASURED = {Outcome.BUG: "X", Outcome.PASS: "O", Outcome.OTHER_ERROR: "!", Outcome.UNAVAILABLE: "?"}
_INFERRED = {Outcome.BUG: "x", Outcome.PASS: "o"}
_STRIP_WIDTH = 100


def strip_lines(releases: Sequence[Release], verdicts: Mapping[str, Verdict]) -> list[list[Span]]:
    versions = [release.version for release in releases]
    inferred = infer(versions, verdicts)
    outcomes = {version: verdict.outcome for version, verdict in verdicts.items()} | inferred

    def symbol(version: str) -> Span:
        if version not in outcomes:
            return (".", "dim")
        return ((_INFERRED if version in inferred else _MEASURED)[outcomes[version]], OUTCOME_STYLE[outcomes[version]])

    rows = (versions[start : start + _STRIP_WIDTH] for start in range(0, len(versions), _STRIP_WIDTH))
    lines: list[list[Span]] = [[f"{row[0]} ", *map(symbol, row), f" {row[-1]}"] for row in rows]
    groups = [
        (outcome, list(group)) for outcome, group in groupby(versions, (outcomes | _skipped(versions, verdicts)).get)
    ]
    width = max(len(span(group)) for _, group in groups)
    yanked = {release.version for release in releases if release.yanked}
    for outcome, group in groups:
        guessed = sum(version in inferred for version in group)
        remarks = (
            [f"{len(group) - guessed} measured, {guessed} inferred ({_INFERRED[outcome]})"]
            if outcome and guessed
            else []
        )
        if outcome and (skipped := sum(version not in outcomes for version in group)):
            remarks.append(f"{len(group) - skipped} tried, {skipped} not run (.)")
        remarks += [f"yanked: {', '.join(found)}"] if (found := [each for each in group if each in yanked]) else []
        remarks += [shorten(verdicts[group[-1]].detail, 90)] if outcome and not outcome.decisive else []
        words = (
            (f"{_MEASURED[outcome]} {OUTCOME_WORDS[outcome]}", OUTCOME_STYLE[outcome])
            if outcome
            else (". not run", "dim")
        )
        lines.append([f"{span(group):<{width}}  ", words, (f"  {'; '.join(remarks)}".rstrip(), "dim")])
    return lines


def _skipped(versions: Sequence[str], verdicts: Mapping[str, Verdict]) -> dict[str, Outcome]:
    """Releases not run between two that are untestable in the same way, so that a sampled stretch takes one line."""
    tried = [(index, verdicts[version]) for index, version in enumerate(versions) if version in verdicts]
    return {
        version: first.outcome
        for (start, first), (end, last) in pairwise(tried)
        if first.outcome is last.outcome and not first.outcome.decisive
        for version in versions[start + 1 : end]
    }
