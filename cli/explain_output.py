"""What `repro explain` prints."""

from typing import Any

from repro.cli import markdown
from repro.cli.terminal import say
from repro.registry.explanation import Candidate, Explanation
from repro.registry.util.words import counted

_LISTED = 15
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def explanation_json(explanation: Explanation, case: str, probes: int) -> dict[str, Any]:
    fields = explanation.model_dump(mode="json", exclude={"question"})
    return {"case": case, **fields, "probes": probes, "inconclusive": None}


def print_explanation(explanation: Explanation, case: str, probes: int, top: int) -> None:
    say()
    say((f"{case}: {explanation.headline}.", "bold"))
    for line in explanation.findings:
        say(f"  {line}")
    detailed, listed = _selection(explanation, top)
    for number, candidate in enumerate([*detailed, *listed], 1):
        if number <= len(detailed) + 1:
            say()
        mark = (" confirmed", "bold green") if candidate.confirmed else (" not confirmed", "dim")
        say(f"  {number}. ", (candidate.function, "bold"), f" in {candidate.file}", mark)
        if number <= len(detailed):
            if candidate.reasons and not candidate.confirmed:
                say((f"     {'; '.join(candidate.reasons)}", "dim"))
            for line in candidate.diff.split("\n"):
                say((f"     {line}", _DIFF_STYLES.get(line[:1], "")))
    if rest := len(explanation.candidates) - len(detailed) - len(listed):
        say((f"  and {rest} more; --json has them, with their diffs.", "dim"))
    say((f"  {counted(probes, 'probe')} run now.", "dim"))
    say()


def explanation_markdown(explanation: Explanation, case: str, top: int) -> str:
    parts = [f"### {markdown.text(f'{case}: {explanation.headline}.')}"]
    parts.append("\n".join(f"- {markdown.text(line)}" for line in explanation.findings))
    detailed, listed = _selection(explanation, top)
    for candidate in detailed:
        parts += [_title(candidate), markdown.block(candidate.diff, "diff")]
    if listed:
        parts.append(markdown.details("Other changes that ran", "\n".join(f"- {_title(each)}" for each in listed)))
    return "\n\n".join(parts) + "\n"


def _title(candidate: Candidate) -> str:
    mark = "**confirmed**" if candidate.confirmed else "not confirmed"
    return f"{markdown.code(candidate.function)} in {markdown.code(candidate.file)}, {mark}"


def _selection(explanation: Explanation, top: int) -> tuple[list[Candidate], list[Candidate]]:
    """Those shown with their diffs, and those only named."""
    detailed = explanation.confirmed or list(explanation.candidates[:top])
    return detailed, list(explanation.candidates[len(detailed) : _LISTED])
