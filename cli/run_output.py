"""What `repro run` prints."""

import shlex
from typing import Any

from repro.cli.status import Status
from repro.cli.terminal import OUTCOME_STYLE, OUTCOME_WORDS, say
from repro.registry.case import Case, Target
from repro.registry.commit_boundary import short
from repro.registry.model.evidence import Environment
from repro.registry.verdict import Outcome
from repro.runner.running import RunResult

_OUTPUT_LINES = 12
_ALWAYS_SHOWN = ("torch", "transformers", "peft", "accelerate", "bitsandbytes")


def run_status(result: RunResult) -> Status:
    outcome = result.verdict.outcome
    if outcome is result.expected:
        return Status.ANSWERED
    if outcome is Outcome.UNAVAILABLE:
        return Status.INCONCLUSIVE
    if result.expected is not None:
        return Status.UNEXPECTED
    return Status.ANSWERED if outcome.decisive else Status.INCONCLUSIVE


def run_json(result: RunResult) -> dict[str, Any]:
    environment = result.reading.environment if result.reading else None
    evidence = result.reading.evidence if result.reading else None
    return {
        "case": result.case,
        "variant": result.variant,
        "outcome": result.verdict.outcome,
        "expected": result.expected,
        "detail": result.verdict.detail,
        "packages": environment.packages if environment else {},
        "commit": result.commit,
        "python": environment.python if environment else None,
        "backend": result.host.backend,
        "device": result.host.device,
        "platform": result.host.platform,
        "processor": result.host.processor,
        "evidence": evidence.model_dump(mode="json") if evidence else None,
    }


def print_run(result: RunResult, target: Target, name: str) -> None:
    outcome = result.verdict.outcome
    title = f"{result.case} [{result.variant}]" if result.variant else result.case
    title += f" at {short(result.commit)}" if result.commit else ""
    has_symptoms = isinstance(target, Case) or result.expected is None
    words = "fails" if outcome is Outcome.OTHER_ERROR and not has_symptoms else OUTCOME_WORDS[outcome]
    say((f"{title}: ", "bold"), (words, f"bold {OUTCOME_STYLE[outcome]}"), _judgement(result, target))
    if result.verdict.detail:
        say(f"  {result.verdict.detail}")
    if result.reading and result.reading.environment:
        say((f"  {_versions(result.reading.environment, target)}; {result.host.backend}, {result.host.device}", "dim"))
    evidence = result.reading.evidence if result.reading else None
    if evidence and evidence.output.strip() and run_status(result) is not Status.ANSWERED:
        for line in evidence.output.strip().split("\n")[-_OUTPUT_LINES:]:
            say((f"  | {line}", "dim"))
    if outcome is Outcome.BUG or (outcome is Outcome.OTHER_ERROR and not has_symptoms):
        package = target.package if isinstance(target, Case) else "PACKAGE"
        say(f"  Next: repro bisect {shlex.quote(name)} --pkg {package}")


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
