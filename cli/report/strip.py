"""Releases by outcome, as a strip of symbols and as stretches."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from repro.cli.report.model import Line, Verbatim
from repro.cli.terminal import OUTCOME_STYLE, OUTCOME_WORDS, Style
from repro.registry.model import Release
from repro.registry.util import shorten
from repro.registry.verdict import Outcome, State, Stretch, Verdict, states_of, stretches

_SYMBOLS = {Outcome.BUG: "X", Outcome.PASS: "O", Outcome.OTHER_ERROR: "!", Outcome.UNAVAILABLE: "?"}
_STRIP_WIDTH = 100


def strip(
    releases: Sequence[Release], verdicts: Mapping[str, Verdict], states: Mapping[str, State] | None = None
) -> Verbatim:
    """`states` are given where less is inferred than `verdicts` alone allow."""
    versions = [release.version for release in releases]
    states = states or states_of(releases, verdicts)
    rows = (versions[start : start + _STRIP_WIDTH] for start in range(0, len(versions), _STRIP_WIDTH))
    lines: list[Line] = [[f"{row[0]} ", *(_symbol(states[version]) for version in row), f" {row[-1]}"] for row in rows]
    skipped, yanked = _skipped(versions, verdicts), {release.version for release in releases if release.yanked}
    alike = stretches(states, lambda version: skipped.get(version, states[version].outcome))
    width = max(len(stretch.label) for stretch in alike)
    for stretch in alike:
        words = OUTCOME_WORDS[stretch.outcome] if stretch.outcome else "not run"
        symbol, style = _symbol(State(stretch.outcome or State.NOT_RUN))
        remarks = f"  {'; '.join(_remarks(stretch, verdicts, yanked))}".rstrip()
        lines.append([f"{stretch.label:<{width}}  ", (f"{symbol} {words}", style), (remarks, Style.FAINT)])
    return Verbatim(lines)


def _symbol(state: State) -> tuple[str, Style]:
    if state.outcome is None:
        return ".", Style.FAINT
    symbol = _SYMBOLS[state.outcome]
    return symbol.lower() if state.inferred else symbol, OUTCOME_STYLE[state.outcome]


def _remarks(stretch: Stretch, verdicts: Mapping[str, Verdict], yanked: set[str]) -> Iterator[str]:
    outcome, measured = stretch.outcome, len(stretch.measured)
    if outcome and stretch.inferred:
        yield f"{measured} measured, {stretch.inferred} inferred ({_SYMBOLS[outcome].lower()})"
    elif outcome and measured < len(stretch.releases):
        yield f"{measured} tried, {len(stretch.releases) - measured} not run (.)"
    if withdrawn := [version for version in stretch.releases if version in yanked]:
        yield f"yanked: {', '.join(withdrawn)}"
    if outcome and not outcome.decisive:
        yield shorten(verdicts[stretch.releases[-1]].detail, 90)


def _skipped(versions: Sequence[str], verdicts: Mapping[str, Verdict]) -> dict[str, Outcome]:
    """Releases not run between two that are untestable in the same way, so that a sampled stretch takes one line."""
    tried = [(index, verdicts[version]) for index, version in enumerate(versions) if version in verdicts]
    return {
        version: first.outcome
        for (start, first), (end, last) in pairwise(tried)
        if first.outcome is last.outcome and not first.outcome.decisive
        for version in versions[start + 1 : end]
    }
