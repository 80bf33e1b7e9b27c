"""`repro selftest`: the whole path on this host, from `doctor` to a bisection, as a record that is fit to send."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from importlib import metadata
from typing import Any

from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.errors import HostFault, ReproError
from repro.registry.model import Host
from repro.registry.util import redact, trim
from repro.registry.verdict import Outcome, Reading
from repro.runner.bisecting import Scope, bisect
from repro.runner.doctor import Diagnosis, examine
from repro.runner.events import Observer, ignore
from repro.runner.experiment import ProbeOptions
from repro.runner.host.gpus import Card
from repro.runner.running import run
from repro.runner.session import Session, Settings

CASES = ("gemma2-static-cache", "falcon-int8-adapter", "llama31-pad-list", "bf16-cache-drift")
"""Each uses a GPU if it has one. The first is also bisected."""
SEARCH = Scope(package="transformers", first="4.55.2", last="4.56.2", bad="4.55.4")
_FIXED_IN = "4.56.0"

_ALSO_LISTED = ("triton", "accelerate", "numpy")
"""Beside a case's own packages. A base's others may be private."""
_ABOUT_THE_SITE = ("index", "disk")
"""Of these diagnoses only the health is kept, since they are mostly addresses and folders."""
_OUTPUT_CHARACTERS = 3000
_ADDRESS = re.compile(
    r"\w+://\S+|\b\d{1,3}(\.\d{1,3}){3}:\d+|(?<=[Ww]orker )\S+(?=: | was lost)|[\w.-]+@[\w.-]+"
    r"|(?<=host=')[^']+|(?<=connect to host )\S+|(?<=resolve hostname )[^\s:]+|(?<=closed by )\S+"
)
_PATH = re.compile(r"""(?<![\w.>)/-])(~|[A-Za-z]:)?([/\\][^\s/\\"'`:,]+)+""")


@dataclass(frozen=True)
class SelfTestStep:
    """One run, or the search."""

    name: str
    is_as_expected: bool
    detail: str
    probes: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class SelfTest:
    settings: Settings
    diagnoses: list[Diagnosis]
    host: Host | None = None
    card: Card | None = None
    steps: list[SelfTestStep] = field(default_factory=list)
    fault: HostFault | None = None
    """Set if no probe could start."""

    @property
    def passed(self) -> bool:
        return self.fault is None and all(step.is_as_expected for step in self.steps)

    def record(self) -> dict[str, Any]:
        """It names no folder, address, worker or card's UUID, and holds no secret."""
        where, card = self.settings.where, self.card
        record = {
            "repro": metadata.version("repro-registry"),
            "date": datetime.now(UTC).date().isoformat(),
            "passed": self.passed,
            "asked": {
                "backend": where.backend,
                "device": where.device,
                "cluster": where.scheduler is not None,
                "base": where.base is not None,
                "bundle": self.settings.bundle is not None,
                "torch_backend": self.settings.torch_backend,
            },
            "host": self.host and self.host.plain(),
            "gpu": card and {"model": card.model, "driver": card.driver, "capability": card.capability},
            "doctor": [
                {"subject": one.subject, "health": one.health}
                | ({} if one.subject in _ABOUT_THE_SITE else {"detail": one.detail})
                for one in self.diagnoses
            ],
            "fault": self.fault and self.fault.message,
            "steps": [
                {"name": one.name, "as_expected": one.is_as_expected, "detail": one.detail, "probes": one.probes}
                for one in self.steps
            ],
        }
        return dict(_anonymous(record))


def self_test(
    catalog: Catalog, settings: Settings, options: ProbeOptions | None = None, observer: Observer = ignore
) -> SelfTest:
    """Everything runs now, whatever is stored. A step that fails does not keep the next from running."""
    cases, options = [catalog.case(name) for name in CASES], options or ProbeOptions()
    result = SelfTest(settings, list(examine(settings.where, settings.home)))
    try:
        session = Session(replace(settings, fresh=True), observer)
    except HostFault as fault:
        result.fault = fault
        return result
    with session:
        result.host, result.card = session.prober.host, session.backend.card()
        work = [(f"run {case.id}", partial(_run, session, case, options)) for case in cases]
        work.append((f"bisect {cases[0].id}", partial(_search, session, cases[0], options)))
        result.steps = [_attempted(name, step) for name, step in work]
    return result


def _attempted(name: str, step: Callable[[str], SelfTestStep]) -> SelfTestStep:
    try:
        return step(name)
    except ReproError as error:
        return SelfTestStep(name, False, f"{error.message} {error.remedy or ''}".strip())


def _run(session: Session, case: Case, options: ProbeOptions, name: str) -> SelfTestStep:
    held = None if session.base else case.recipe().held.get("torch")
    if other := held and session.planner.ladder.stand_in_for(held):
        options, name = replace(options, requirements=[f"torch=={other}"]), f"{name} --with torch=={other}"
    result = run(session, case, options)
    verdict, is_on_device = result.verdict, result.device == result.host.device
    detail = f"{verdict.outcome}{'' if is_on_device else ', without using the GPU'}: {verdict.detail}".rstrip(": ")
    probes = list(_probes(case, result.reading)) if result.reading else []
    return SelfTestStep(name, verdict.outcome is Outcome(case.table.expect) and is_on_device, detail, probes)


def _search(session: Session, case: Case, options: ProbeOptions, name: str) -> SelfTestStep:
    result = bisect(session, case, SEARCH, options)
    changes = [boundary.transition for boundary in result.boundaries if boundary.transition.before]
    found = [f"{change.kind} in {change.at}" for change in changes]
    detail = result.inconclusive.message if result.inconclusive else ", ".join(found) or "no boundary"
    probes = [probe for reading in result.readings.values() for probe in _probes(case, reading)]
    return SelfTestStep(name, found == [f"fixed in {_FIXED_IN}"], detail, probes)


def _probes(case: Case, reading: Reading) -> Iterator[dict[str, Any]]:
    listed = {*case.dependencies.names, *_ALSO_LISTED}
    for attempt, verdict in reading.runs:
        environment, evidence = attempt.run.environment, attempt.evidence
        yield {
            "python": environment.python,
            "packages": {name: version for name, version in environment.packages.items() if name in listed},
            "outcome": verdict.outcome,
            "detail": verdict.detail,
            "seconds": evidence.seconds,
            "gpu_memory_bytes": evidence.gpu_memory_bytes,
            "facts": evidence.facts,
            "output": "" if verdict.outcome.decisive else trim(evidence.output, _OUTPUT_CHARACTERS),
        }


def _anonymous(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _anonymous(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_anonymous, value))
    return _PATH.sub("<path>", _ADDRESS.sub("<address>", redact(value))) if isinstance(value, str) else value
