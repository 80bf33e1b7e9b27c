"""What `repro show` prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from repro.cli.strip import strip_lines
from repro.cli.terminal import say
from repro.registry.case import Case
from repro.registry.history import History
from repro.registry.history.summary import verdict_sentence
from repro.registry.verdict.pins import avoiding


def print_case(case: Case, histories: Sequence[History]) -> None:
    table = case.table
    say((f"{case.id}: {table.title}", "bold"))
    facts = {
        "Kind": table.kind.replace("-", " "),
        "Source": table.source,
        "Cause": table.cause,
        "Reported": ", ".join(f"{name} {version}" for name, version in table.reported.items()),
        "Repository": table.repository and f"{table.repository.url}, reported at {table.repository.reported}",
        "Held": ", ".join(f"{name} {version}" for name, version in table.hold.items()),
        "Applies with": ", ".join(table.applies),
        "Related": ", ".join(table.related),
    }
    lines = [f"{label}: {value}" for label, value in facts.items() if value]
    lines += [f"Symptom: {symptom}" for symptom in table.symptoms]
    for line in lines + [f"Unlike the report: {departure}" for departure in table.departures]:
        say(f"  {line}")
    for history in histories:
        say()
        _print_history(history)
    for name in sorted(case.variants.keys() - {history.variant for history in histories}):
        say()
        say((f"{_kind(case, name)} {name}: ", "bold"), case.variants[name].description, (" Not measured yet.", "dim"))
    say()
    say(f"Run it: repro run {case.id}")


def _print_history(history: History) -> None:
    case, on_gpu = history.case, " on a GPU" * (history.device == "cuda")
    if history.variant is None:
        say((f"{case.package}{on_gpu}: {verdict_sentence(history)}", "bold"))
        if requirement := avoiding(case.package, history.transitions, history.verdicts):
            say(f"  Pin: {requirement}")
    else:
        kind = _kind(case, history.variant)
        say((f"{kind} {history.variant}{on_gpu}: ", "bold"), case.variants[history.variant].description)
    if history.measured:
        for spans in strip_lines(
            history.releases, {version: each.verdict for version, each in history.measured.items()}
        ):
            say("    ", *spans)
    for change in history.symptom_changes:
        say(f"  The symptom changes at {change.at}: {change.new}")
    for boundary in history.commits:
        say(f"  {boundary.package}: {boundary.headline}: {boundary.subject}")
    for explanation in history.explanations:
        say(f"  Explained: {explanation.headline}.")
    if history.last_measured:
        say((f"  Last measured {history.last_measured:%Y-%m-%d}.", "dim"))


def _kind(case: Case, variant: str) -> str:
    return "Workaround" if variant in case.table.workarounds else "Variant"


def case_json(case: Case, histories: Sequence[History]) -> dict[str, Any]:
    results = [
        {
            "variant": history.variant,
            "device": history.device,
            "verdict": verdict_sentence(history),
            "transitions": [asdict(transition) for transition in history.transitions],
            "symptom_changes": [asdict(change) for change in history.symptom_changes],
            "measured": {version: each.verdict.outcome for version, each in history.measured.items()},
            "inferred": history.inferred,
            "commits": [each.model_dump(mode="json", exclude={"question"}) for each in history.commits],
        }
        for history in histories
    ]
    return {"id": case.id, **case.table.model_dump(mode="json"), "results": results}
