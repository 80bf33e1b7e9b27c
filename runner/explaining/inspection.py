"""Asking an installed release about itself. It all goes through probes, so it works on every backend."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from importlib.util import decode_source

from repro.registry.errors import Inconclusive
from repro.registry.model import Script
from repro.registry.verdict import Outcome, Reading
from repro.runner.experiment import DEFAULT_TIMEOUT_SECONDS, Experiment
from repro.runner.explaining import inside
from repro.runner.measure import Probe, Prober
from repro.runner.planning import Resolved

_HELPER = "_repro_inside"
_PROFILER = "_repro_profiler"
_FILES_PER_READ = 150
_TRACING_SLOWDOWN = 4


@dataclass(frozen=True)
class Trace:
    lines: dict[str, dict[int, int]]
    """For each file, the lines that ran, each with its place in the order in which lines first ran."""
    reading: Reading


@dataclass(frozen=True)
class Installed:
    """One release of `experiment.package`, in one environment."""

    prober: Prober
    experiment: Experiment
    version: str
    plan: Resolved
    outcome: Outcome

    def file_digests(self) -> dict[str, str]:
        return self._ask("survey", self.experiment.package, "listing the files of")

    def sources(self, paths: Sequence[str]) -> dict[str, str]:
        contents: dict[str, str] = {}
        for start in range(0, len(paths), _FILES_PER_READ):
            contents |= self._ask("read", paths[start : start + _FILES_PER_READ], "reading")
        return {path: decode_source(content.encode("latin-1")) for path, content in contents.items()}

    def trace(self, paths: Sequence[str]) -> Trace:
        experiment = self._with_prelude("trace", self.experiment.package)
        if experiment.measured:  # One run shows which lines run.
            experiment = replace(experiment, symptoms=(), baseline=None)
        if not any(symptom.timeout for symptom in experiment.symptoms):
            limits = experiment.limits.model_copy(update={"seconds": experiment.limits.seconds * _TRACING_SLOWDOWN})
            experiment = replace(experiment, limits=limits)
        reading = self._read(experiment, "tracing")
        path_of = {inside.file_id(path): path for path in paths}
        lines: dict[str, dict[int, int]] = {}
        artifact = (reading.evidence and reading.evidence.artifact) or ""
        for place, (file_id, line) in enumerate(re.findall(r"(?m)^(\w+) (\d+)$", artifact)):
            if file_id in path_of:
                lines.setdefault(path_of[file_id], {}).setdefault(int(line), place)
        return Trace(lines, reading)

    def profile(self) -> str:
        """What the profiler wrote in one run."""
        files = {f"{_PROFILER}.py": _own_source("profiler.py")}
        experiment = _starting_with(self.experiment, f"__import__({_PROFILER!r}).profile()", files)
        limits = experiment.limits.model_copy(update={"seconds": experiment.limits.seconds * _TRACING_SLOWDOWN})
        experiment = replace(experiment, symptoms=(), baseline=None, measure="time", limits=limits)
        reading = self.prober.run(Probe(experiment, self.plan), f"profiling {experiment.package} {self.version}")
        if reading.outcome is not Outcome.PASS or not (reading.evidence and reading.evidence.artifact):
            why = reading.verdict.detail or "it ends without running its exit handlers"
            raise Inconclusive(f"The script cannot be profiled at {experiment.package} {self.version}: {why}.")
        return reading.evidence.artifact

    def grafted(self, files: Mapping[str, str | None]) -> Probe:
        """With `files` in place of the release's own."""
        return Probe(self._with_prelude("graft", files), self.plan)

    def _ask(self, function: str, orders: object, doing: str) -> dict[str, str]:
        script = Script("inspect_release.py", _call(function), _helper_files(orders))
        limits = self.experiment.limits.model_copy(update={"seconds": DEFAULT_TIMEOUT_SECONDS})
        experiment = replace(self.experiment, script=script, symptoms=(), baseline=None, arguments=(), limits=limits)
        reading = self._read(replace(experiment, needs_device=False), doing)
        if reading.verdict.outcome is not Outcome.PASS or not reading.evidence or not reading.evidence.artifact:
            why = reading.verdict.detail or "they are too large"
            raise Inconclusive(f"The files of {experiment.package} {self.version} cannot be read: {why}.")
        return dict(inside.unpacked(reading.evidence.artifact))

    def _with_prelude(self, function: str, orders: object) -> Experiment:
        shared = f"__import__({_HELPER!r}).SITE_PACKAGES = __import__('_repro_settings').SHARED[0]\n"
        return _starting_with(self.experiment, _call(function), _helper_files(orders), shared)

    def _read(self, experiment: Experiment, doing: str) -> Reading:
        return self.prober.read(Probe(experiment, self.plan), f"{doing} {self.experiment.package} {self.version}")


def _starting_with(
    experiment: Experiment, statement: str, helpers: Mapping[str, bytes], if_command: str = ""
) -> Experiment:
    source, files = experiment.script.source, {**experiment.script.files, **helpers}
    if "_repro_startup.py" in files:  # A command: each Python that it starts loads this, and shares packages.
        files["_repro_prelude.py"] = f"{if_command}{statement}\n".encode()
    else:
        source = with_first_statement(source, statement)
    return replace(experiment, script=replace(experiment.script, source=source, files=files))


def with_first_statement(source: str, statement: str) -> str:
    """The script stays the main module, with its docstring, and no frame is added to its tracebacks."""
    lines = source.split("\n")
    try:
        body = ast.parse(source).body
    except SyntaxError:  # It may be written for a newer Python than ours.
        futures = [number + 1 for number, line in enumerate(lines) if line.startswith("from __future__ ")]
        comments = next((number for number, line in enumerate(lines) if not line.startswith("#")), len(lines))
        lines.insert(max([comments, *futures]), statement)
        return "\n".join(lines)
    preamble: list[ast.stmt] = [
        node for node in body if isinstance(node, ast.ImportFrom) and node.module == "__future__"
    ]
    preamble = preamble or [node for node in body[:1] if ast.get_docstring(ast.Module(body, [])) is not None]
    if preamble:
        row, column = (preamble[-1].end_lineno or 1) - 1, preamble[-1].end_col_offset
        line = lines[row].encode()
        lines[row] = f"{line[:column].decode()}; {statement}{line[column:].decode()}"
    else:
        lines.insert(next((number for number, line in enumerate(lines) if not line.startswith("#")), 0), statement)
    return "\n".join(lines)


def _call(function: str) -> str:
    return f"__import__({_HELPER!r}).{function}()"


def _own_source(name: str) -> bytes:
    return (resources.files("repro.runner.explaining") / name).read_bytes()


def _helper_files(orders: object) -> dict[str, bytes]:
    return {f"{_HELPER}.py": _own_source("inside.py"), inside.ORDERS_FILE: json.dumps(orders, sort_keys=True).encode()}
