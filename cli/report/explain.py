"""The answer of `repro explain`."""

from repro.cli.report.model import Block, Item, Line, Report, Section, Verbatim
from repro.cli.report.search import probes_run, search_data, search_report
from repro.cli.terminal import Style
from repro.registry.errors import Inconclusive
from repro.registry.explanation import Candidate, Explanation
from repro.runner.measure import SearchResult

_LISTED = 15
_DIFF_STYLES = {"+": Style.GOOD, "-": Style.BAD, "@": Style.FAINT}


def explain_report(explanation: Explanation, case: str, probes: int, top: int) -> Report:
    """If nothing is confirmed, the `top` candidates are shown with their diffs."""
    candidates = explanation.candidates
    detailed = explanation.confirmed or candidates[:top]
    blocks: list[Block] = [*map(Item, explanation.findings), probes_run(probes), *map(_with_diff, detailed)]
    others = [Item(_title(candidate)) for candidate in candidates[len(detailed) : _LISTED]]
    if rest := len(candidates) - len(detailed) - len(others):
        others.append(Item(f"and {rest} more; --json has them, with their diffs."))
    blocks += [Section("Other changes that ran", others, folded=True)] if others else []
    data = {"case": case, "probes": probes, "inconclusive": None}
    answer = f"{case} {'was ' if explanation.kind == 'fixed' else ''}{explanation.headline}."
    return Report(answer, blocks, data=data | explanation.model_dump(mode="json", exclude={"question"}), took_long=True)


def _with_diff(candidate: Candidate) -> Section:
    guessed = candidate.reasons and not candidate.confirmed
    reasons = [Item(f"It ranks here because {'; '.join(candidate.reasons)}.")] if guessed else []
    lines = candidate.diff.split("\n")
    diff: list[Line] = [[(line, _DIFF_STYLES[line[0]])] if line[:1] in _DIFF_STYLES else line for line in lines]
    return Section(_title(candidate), [*reasons, *([Verbatim(diff, "diff")] if candidate.diff else [])])


def nothing_to_explain(case: str, reason: Inconclusive, probes: int) -> Report:
    result = SearchResult(case=case, probes=probes, inconclusive=reason)
    return search_report(result, "", (), search_data(result) | {"candidates": []})


def _title(candidate: Candidate) -> Line:
    mark = ("confirmed", Style.GOOD) if candidate.confirmed else ("not confirmed", Style.FAINT)
    return [(candidate.function, Style.CODE), f" in {candidate.file}, ", mark]
