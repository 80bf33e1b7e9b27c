"""The answers of `repro show` and `repro list`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from repro.cli.report.model import Block, Item, Paragraph, Report, Section, command_span, pin_item
from repro.cli.report.remedies import advice_blocks, code_blocks
from repro.cli.report.strip import strip
from repro.cli.terminal import Span, Style
from repro.registry.case import Case
from repro.registry.errors import ReproError
from repro.registry.history import Histories, History, Profile, profile_of, verdict_sentence
from repro.registry.util import counted, one_line


def show_report(case: Case, known: Histories, stale: Sequence[str]) -> Report:
    table, histories, advice = case.table, list(known.values()), profile_of(known).advice
    facts = {
        "Kind": table.kind.replace("-", " "),
        "Source": table.source,
        "Cause": table.cause,
        "Reported": ", ".join(f"{name} {version}" for name, version in table.reported.items()),
        "Repository": table.repository and f"{table.repository.url}, reported at {table.repository.reported}",
        "Held": ", ".join(f"{name} {version}" for name, version in table.hold.items()),
        "Applies with": ", ".join(table.applies),
        "Not with": " or ".join(table.unless),
        "Related": ", ".join(table.related),
    }
    lines = [f"{label}: {value}" for label, value in facts.items() if value]
    lines += [f"Symptom: {symptom}" for symptom in table.symptoms]
    lines += [f"Unlike the report: {departure}" for departure in table.departures]
    lines += map(_stale, stale)
    blocks: list[Block] = [*map(Item, lines)]
    # Where upgrading the package is all there is to say, the pin under its verdict says it.
    is_plain = not advice.remedies or advice.remedies[0].kind == "upgrade"
    if advice.headline and not (is_plain and advice.upgrade_helps):
        blocks.append(Section(f"{advice.headline}. {advice.reason}", advice_blocks(advice)))
    advised = set() if is_plain else {remedy.workaround for remedy in advice.remedies}
    blocks += [_history(history, is_plain, history.variant not in advised) for history in histories]
    for name in sorted(case.variants.keys() - {history.variant for history in histories}):
        code = [] if name in advised else _code(case, name)
        blocks.append(Section([*_variant(case, name), (" Not measured yet.", Style.FAINT)], code))
    blocks.append(Paragraph([["Run it: ", command_span("run", case.id)]]))
    data = _data(case, histories) | {"stale": stale, "advice": advice.plain()}
    return Report(f"{case.id}: {table.title}", blocks, data=data)


def list_report(
    profiles: Sequence[Profile], malformed: Mapping[str, ReproError], stale: Mapping[str, Sequence[str]]
) -> Report:
    """`stale` says, by case, why the results that it once had no longer count."""
    rows, items = [], []
    for profile in profiles:
        case, title, verdict = profile.case, profile.case.table.title, str(profile.verdict)
        reasons = stale.get(case.id, ())
        rows.append({"id": case.id, "package": case.package, "title": title, "verdict": verdict, "stale": reasons})
        items.append(
            Item(
                [(case.id, Style.CODE), f"  {case.package}: {verdict}"],
                [[(one_line(title), Style.FAINT)], *map(_stale, reasons)],
            )
        )
    data = {"cases": rows, "malformed": {case_id: str(error) for case_id, error in malformed.items()}}
    return Report(f"repro knows {counted(len(rows), 'case')}.", items, data=data)


def _stale(reason: str) -> str:
    return f"Its earlier results do not count: {reason}."


def _history(history: History, with_pin: bool, with_code: bool) -> Section:
    case, on_gpu = history.case, " on a GPU" if history.device == "cuda" else ""
    blocks = _code(case, history.variant) if history.variant and with_code else []
    if history.variant is None and with_pin and (pin := history.pin):
        blocks.append(pin_item(pin))
    if history.measured:
        blocks.append(strip(history.releases, history.verdicts, history.states))
    blocks += [Item(f"The symptom changes at {change.at}: {change.new}") for change in history.symptom_changes]
    blocks += [Item(f"{boundary.package}: {boundary.headline}: {boundary.subject}") for boundary in history.commits]
    blocks += [Item(f"Explained: {explanation.headline}.") for explanation in history.explanations]
    if history.last_measured:
        blocks.append(Item([(f"Last measured {history.last_measured:%Y-%m-%d}.", Style.FAINT)]))
    if history.variant is None:
        return Section(f"{case.package}{on_gpu}: {verdict_sentence(history)}", blocks)
    return Section(_variant(case, history.variant, on_gpu), blocks)


def _code(case: Case, name: str) -> list[Block]:
    return code_blocks(case.variants[name].code, case.variants[name].instead_of)


def _variant(case: Case, name: str, on_gpu: str = "") -> list[Span]:
    kind = "Workaround" if name in case.table.workarounds else "Variant"
    return [(f"{kind} {name}{on_gpu}: ", Style.STRONG), case.variants[name].description]


def _data(case: Case, histories: Sequence[History]) -> dict[str, Any]:
    results = [
        {
            "variant": history.variant,
            "device": history.device,
            "verdict": verdict_sentence(history),
            "transitions": [asdict(transition) for transition in history.transitions],
            "symptom_changes": [asdict(change) for change in history.symptom_changes],
            "measured": {version: reading.verdict.outcome for version, reading in history.measured.items()},
            "inferred": history.inferred,
            "commits": [found.model_dump(mode="json", exclude={"question", "attempts"}) for found in history.commits],
        }
        for history in histories
    ]
    return {"id": case.id, **case.table.model_dump(mode="json"), "results": results}
