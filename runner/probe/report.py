"""From how a probe ended and what its hook wrote, to evidence that is fit to store."""

import ast
import base64
import json
import os
import re
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from pydantic import ValidationError

from repro.registry.errors import HostOutOfMemory
from repro.registry.model import Chain, Ending, Evidence, FailedTest, Raised, Results, SuiteResults, line_matching
from repro.registry.util import MIB, TRIMMED, PatternTooSlow, printable, redact, trim
from repro.runner.probe.job import Job

MAX_REPORT_BYTES = 8 * MIB
"""For each of the files that a probe leaves."""
MAX_OUTPUT_CHARACTERS = 16_000

_TEST_RUN = re.compile(r"(pytest|unittest)\.main|.*[Rr]unner.*\.run")
_LAST_TRACEBACK = re.compile(r"(?m)^Traceback \(most recent call last\):\n(?:  .*\n)+([A-Za-z_][\w.]*)(?:: (.*))?\n*\Z")


@dataclass(frozen=True)
class Exit:
    status: int
    """Negative for a signal."""
    output: str
    seconds: float
    peak_memory_bytes: int
    killed_for: Ending | None = None
    is_whole: bool = True
    """Whether `output` is."""
    streams: Mapping[str, str | None] = field(default_factory=dict)
    saved: Mapping[str, str | None] = field(default_factory=dict)
    """Files in base64. Here and in `streams`, None stands for one that is too large."""

    @classmethod
    def parse(cls, message: Mapping[str, Any], starved: bool = False) -> Self:
        """From the line of JSON that the supervisor prints."""
        if starved or message["killed_for"] == "starved":
            raise HostOutOfMemory("The host ran out of memory during a probe.", "Close programs, or lower --memory.")
        killed_for = message["killed_for"] and Ending(message["killed_for"])
        kept = (message[key] for key in ("is_whole", "streams", "saved"))
        return cls(message["status"], message["output"], message["seconds"], message["peak"], killed_for, *kept)


@dataclass(frozen=True)
class Layout:
    """Where things were while the probe ran."""

    scratch: str
    site_packages: str
    prefix: str
    stdlib: str
    modules: Mapping[str, Sequence[str]]
    """Each installed package's top-level modules."""
    base: Sequence[str] = ()
    """The folders of the base's packages."""


class Written(NamedTuple):
    """The files that a probe left."""

    report: bytes | None
    artifact: bytes | None
    tests: bytes | None
    gpu_use: bytes | None = None

    @classmethod
    def decoded(cls, answer: Mapping[str, Any]) -> Self:
        """From what `carry_out` answers."""
        return cls(*(None if answer[name] is None else base64.b64decode(answer[name]) for name in cls._fields))


def evidence_from(ended: Exit, written: Written, layout: Layout, job: Job) -> Evidence:
    clean = _cleaner(layout, job.secrets)
    reported, artifact = _parsed(written.report), written.artifact
    printed = clean(ended.output)
    output = trim(printed, MAX_OUTPUT_CHARACTERS)
    sought = _sought(job.sought, printed, ended.is_whole) if TRIMMED in output else {}
    facts = {"python": str(reported["python"])} if "python" in reported else {}
    if TRIMMED in output and len(sought) < len(set(job.sought)):
        facts["overflowed"] = "yes"
    if job.on_gpu:
        facts["gpu_used"] = "yes" if _used_the_gpu(written.gpu_use or b"") else "no"
    ending = ended.killed_for or (Ending.SIGNALLED if ended.status < 0 else Ending.EXITED)
    # Python exits 1 on an uncaught exception. With any other status, the last one seen did not end the script.
    raised = ending is Ending.EXITED and ended.status == 1
    return Evidence(
        ending=ending,
        exit_code=ended.status if ending is Ending.EXITED else None,
        signal=_signal_name(-ended.status) if ending is Ending.SIGNALLED else None,
        exceptions=(_chain(reported.get("exceptions", []), clean) or _printed_exception(output)) if raised else (),
        grouped_exceptions=_chains(reported.get("grouped_exceptions"), clean) if raised else (),
        thread_exceptions=_chains(reported.get("thread_exceptions"), clean),
        unchecked_tests=ended.status == 0 and _drops_test_result(job.script.source),
        output=output,
        seconds=round(ended.seconds, 6 if job.measure else 2),
        peak_memory_bytes=ended.peak_memory_bytes,
        shadowed={name: clean(file) for name, file in _shadowed(reported.get("imports", {}), layout).items()},
        facts=facts,
        artifact=None if artifact is None else clean(artifact.decode(errors="replace")),
        tests=None if written.tests is None else _suite(map(_parsed, written.tests.splitlines()), clean),
        sought=sought,
        gpu_memory_bytes=gpu if isinstance(gpu := reported.get("gpu_memory"), int) else 0,
        results=_results(ended, clean) if job.measure else None,
    )


def _used_the_gpu(notes: bytes) -> bool:
    """By each process's last note. One that started CUDA and never got to say more, as after a crash, counts."""
    return bool(set(dict(re.findall(rb"(?m)^(\d+) (\w+)$", notes)).values()) - {b"idle"})


def _sought(patterns: Sequence[str], printed: str, is_whole: bool) -> dict[str, str]:
    """Without the patterns of which it cannot be told."""
    found = {}
    for pattern in patterns:
        with suppress(PatternTooSlow):
            if (line := line_matching(pattern, printed)) or is_whole:
                found[pattern] = line
    return found


def _results(ended: Exit, clean: Callable[[str], str]) -> Results:
    def kept(name: str, content: str) -> str:
        return clean(base64.b64decode(content).decode(errors="replace")) if ".json" in name[-6:] else content

    return Results(
        stdout=clean(ended.streams["stdout"] or ""),
        stderr=clean(ended.streams["stderr"] or ""),
        files={clean(name): kept(name, content) for name, content in ended.saved.items() if content is not None},
        too_large=tuple(clean(name) for name, content in {**ended.streams, **ended.saved}.items() if content is None),
    )


def _cleaner(layout: Layout, secrets: Sequence[str]) -> Callable[[str], str]:
    replacements = [
        *((secret, "<secret>") for secret in secrets if len(secret) >= 4),
        *((folder, "<site-packages>") for folder in (layout.site_packages, *sorted(layout.base, key=len)[::-1])),
        (layout.prefix, "<environment>"),
        (layout.stdlib, "<stdlib>"),
        (layout.scratch, "<probe>"),
    ]
    # torch is linked in from an environment beside this one, and logs its real path.
    beside, inside = os.path.dirname(layout.prefix), layout.site_packages.removeprefix(layout.prefix)  # noqa: PTH120
    layer = re.compile(rf"{re.escape(beside)}[/\\][\w-]+{re.escape(inside)}")

    def clean(text: str) -> str:
        for found, replacement in replacements:
            text = text.replace(found, replacement) if found else text
        text = layer.sub("<site-packages>", text) if beside and inside else text
        return redact(printable(text))

    return clean


def _parsed(report: bytes | None) -> dict[str, Any]:
    try:
        parsed = json.loads(report or b"{}")
    except ValueError:  # The probe died while writing it.
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _chains(reported: Any, clean: Callable[[str], str]) -> tuple[Chain, ...]:
    return tuple(chain for links in reported if (chain := _chain(links, clean))) if isinstance(reported, list) else ()


def _chain(links: Any, clean: Callable[[str], str]) -> Chain:
    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        return clean(value) if isinstance(value, str) else value

    try:
        return tuple(Raised.model_validate(link) for link in cleaned(links))
    except (ValidationError, TypeError):
        return ()


def _suite(events: Iterable[Mapping[str, Any]], clean: Callable[[str], str]) -> SuiteResults:
    """From the lines that our pytest plugin wrote. A test that ran twice, as a retry does, has its last result."""
    latest: dict[str, Mapping[str, Any]] = {}
    unset: set[str] = set()
    for event in events:
        unset.update(map(str, event.get("unset", ())))
        if "test" in event:
            latest[clean(str(event["test"]))] = event

    def having(state: str) -> dict[str, Mapping[str, Any]]:
        return {test: event for test, event in latest.items() if event.get("state") == state}

    def failure(event: Mapping[str, Any]) -> FailedTest:
        files = tuple(clean(str(file)) for file in event.get("files", ()))
        return FailedTest(chain=_chain(event.get("chain", []), clean), place=clean(event.get("place", "")), files=files)

    return SuiteResults(
        passed=tuple(having("passed")),
        failed={test: failure(event) for test, event in having("failed").items()},
        skipped={test: clean(str(event.get("reason"))) for test, event in having("skipped").items()},
        unfinished=tuple(having("started")),
        unset_variables=tuple(sorted(map(clean, unset))),
    )


def _printed_exception(output: str) -> tuple[Raised, ...]:
    """For a script that printed a traceback, its own or a child's, and then exited by itself."""
    found = _LAST_TRACEBACK.search(output)
    return (Raised(types=(found[1].rpartition(".")[2],), message=found[2] or ""),) if found else ()


def _drops_test_result(source: str) -> bool:
    """As a bare `pytest.main([...])` does. A script that looks at the result may well expect a test to fail."""
    if "pytest" not in source and "unittest" not in source:
        return False
    try:
        dropped = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Expr)]
    except SyntaxError:  # It may be written for a newer Python than ours.
        return False
    return any(isinstance(call, ast.Call) and _TEST_RUN.fullmatch(ast.unparse(call.func)) for call in dropped)


def _shadowed(imports: Mapping[str, str], layout: Layout) -> dict[str, str]:
    shadowed = {}
    for package, modules in layout.modules.items():
        files = {module: str(imports[module]) for module in modules if module in imports}
        foreign = [module for module, file in files.items() if not file.startswith(layout.site_packages)]
        # Packages ship stray modules such as `tests`; a user's own of that name shadows nothing that matters.
        if foreign and (len(foreign) == len(files) or package.replace("-", "_") in foreign):
            shadowed[package] = files[foreign[0]]
    return shadowed


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")
