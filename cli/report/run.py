"""The answer of `repro run`."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from repro.cli.report.model import Block, Item, Report, Verbatim, command_span
from repro.cli.status import Status
from repro.cli.terminal import Style, outcome_span
from repro.registry.case import Case, Target
from repro.registry.commit_boundary import short
from repro.registry.model import Environment, of_one_test
from repro.registry.verdict import Outcome, describe
from repro.runner.projects import CommandTarget
from repro.runner.running import RunResult

_OUTPUT_LINES = 12
_TESTS_SHOWN = 20
_ALWAYS_SHOWN = ("torch", "transformers", "peft", "accelerate", "bitsandbytes")


def _status(result: RunResult) -> Status:
    outcome = result.verdict.outcome
    if outcome is result.expected:
        return Status.ANSWERED
    if outcome is Outcome.UNAVAILABLE:
        return Status.INCONCLUSIVE
    if result.expected is not None:
        return Status.UNEXPECTED
    return Status.ANSWERED if outcome.decisive else Status.INCONCLUSIVE


def _failed_tests(result: RunResult) -> dict[str, str]:
    evidence = result.reading.evidence if result.reading else None
    if not (evidence and evidence.tests):
        return {}
    return {test: describe(of_one_test(evidence, test)) for test in evidence.tests.not_passing}


def _data(result: RunResult) -> dict[str, Any]:
    environment = result.reading.environment if result.reading else None
    evidence = result.reading.evidence if result.reading else None
    return {
        "case": result.case,
        "variant": result.variant,
        "outcome": result.verdict.outcome,
        "expected": result.expected,
        "detail": result.verdict.detail,
        "advice": result.advice,
        "failed_tests": _failed_tests(result),
        "packages": environment.packages if environment else {},
        "commit": result.commit,
        "python": environment.python if environment else None,
        "backend": result.host.backend,
        "device": result.device,
        "platform": result.host.platform,
        "processor": result.host.processor,
        "evidence": evidence.model_dump(mode="json") if evidence else None,
    }


def run_report(result: RunResult, target: Target, name: str, words: Sequence[str]) -> Report:
    """`name` is the target as the user gave it, and `words` are the options that a search of it needs too."""
    outcome, status = result.verdict.outcome, _status(result)
    title = f"{result.case} [{result.variant}]" if result.variant else result.case
    title += f" at {short(result.commit)}" if result.commit else ""
    has_symptoms = isinstance(target, Case) or result.expected is None
    blocks: list[Block] = [Item(result.verdict.detail)] if result.verdict.detail else []
    if len(failed := _failed_tests(result)) > 1:
        blocks = [Item(f"{test}: {detail}") for test, detail in islice(failed.items(), _TESTS_SHOWN)]
        blocks += [Item(f"and {len(failed) - _TESTS_SHOWN} more")] if len(failed) > _TESTS_SHOWN else []
    if result.reading and result.reading.environment and result.reading.evidence:
        where = f"{_versions(result.reading.environment, target)}; {result.host.backend}, {result.device}"
        blocks.append(Item([(where, Style.FAINT)]))
        if (output := result.reading.evidence.output.strip()) and (
            outcome is Outcome.PASS or status is not Status.ANSWERED
        ):
            blocks.append(Verbatim([[(line, Style.FAINT)] for line in output.split("\n")[-_OUTPUT_LINES:]]))
    if result.advice:
        blocks.append(Item(result.advice))
    is_mistaken = isinstance(target, CommandTarget) and result.advice
    if outcome is Outcome.BUG or (outcome is Outcome.OTHER_ERROR and not has_symptoms and not is_mistaken):
        package = target.package if isinstance(target, Case) else "PACKAGE"
        named = target.asked.words if isinstance(target, CommandTarget) and not name else [name]
        blocks.append(Item(["Next: ", command_span("bisect", *named, "--pkg", package, *words)]))
    answer = [(f"{title}: ", Style.STRONG), outcome_span(outcome, has_symptoms), _judgement(result, target)]
    return Report(answer, blocks, data=_data(result), status=status)


def _judgement(result: RunResult, target: Target) -> str:
    if not isinstance(target, Case):
        return "."
    outcome = result.verdict.outcome
    if result.variant in target.table.workarounds and outcome.decisive:
        return ", so this workaround does not help here." if outcome is Outcome.BUG else " with this workaround."
    if result.expected is None or outcome is Outcome.UNAVAILABLE:
        return "."
    return ", as the case expects." if outcome is result.expected else f", but the case expects: {result.expected}."


def _versions(environment: Environment, target: Target) -> str:
    reported = [target.package, *target.table.reported] if isinstance(target, Case) else []
    names = dict.fromkeys([*reported, *_ALWAYS_SHOWN, *sorted(target.dependencies.names)])
    shown = [name for name in names if name in environment.packages] or list(environment.packages)[:6]
    return ", ".join([*(f"{name} {environment.packages[name]}" for name in shown), f"Python {environment.python}"])
