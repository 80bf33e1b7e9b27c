"""How look-ups and publishing grow with the number of cases.

    python benchmarks/catalogue.py

The cases are 37 of those that ship, and those ten times over. Each copy has its own name, script, symptom patterns
and results. Every figure is the median of three, and every look-up is a new process.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from repro.registry.case import Case, load_case
from repro.registry.catalog import load_catalog
from repro.registry.published import publish, published_records
from repro.registry.records import Records

FEW, COPIES, REPEATS = 37, 10, 3
PUBLISHED_EVERY = 4
"""Publishing is timed on every fourth case, to keep the benchmark short."""
ENVIRONMENT = "transformers==4.41.2\ntorch==2.3.1\npeft==0.11.1\naccelerate==0.31.0\ndatasets==2.20.0\n"
LOOKUPS = {
    "list": ("list",),
    "check": ("check", "--env", "freeze.txt", "--to", "transformers==4.57.6"),
    "find, a case's error": (
        "find",
        "--text",
        "RuntimeError: Index put requires the source and destination dtypes match",
    ),
    "find, another measured error": (
        "find",
        "--text",
        "AttributeError: module 'torch' has no attribute 'float8_e8m0fnu'",
    ),
    "find, words": ("find", "--text", "tokenizer drops spaces"),
}


def figures() -> Iterator[str]:
    shipped = [(case, published_records(case)) for case in load_catalog().cases.values()]
    originals = [(case, records) for case, records in shipped if records.placements][:FEW]
    with tempfile.TemporaryDirectory(prefix="repro-catalogue-") as scratch:
        folder = Path(scratch)
        (folder / "freeze.txt").write_text(ENVIRONMENT)
        for name, copies in (("few", 1), ("many", COPIES)):
            _publish_all(list(_copied(originals, copies, folder / name)))
        yield from _lookup_figures(folder)
        yield _publishing_figure(originals[::PUBLISHED_EVERY], folder / "published")


def _lookup_figures(folder: Path) -> Iterator[str]:
    def first_list(cases: str) -> float:
        shutil.rmtree(folder / f"{cases}-home", ignore_errors=True)
        return _run(folder, cases, LOOKUPS["list"])

    _run(folder, "few", LOOKUPS["list"])  # Python writes its bytecode.
    yield _compared("The first look-up, which fills the cache (list)", first_list)
    for name, arguments in LOOKUPS.items():
        yield _compared(f"After that, {name}", partial(_run, folder, arguments=arguments))


def _compared(name: str, seconds_with: Callable[[str], float]) -> str:
    runs = [(seconds_with("few"), seconds_with("many")) for _ in range(REPEATS)]
    few, many = map(statistics.median, zip(*runs, strict=True))
    return f"{name}: {few:.2f} s with {FEW} cases, {many:.2f} s with {FEW * COPIES} ({many / few:.1f}x)"


def _run(folder: Path, cases: str, arguments: Sequence[str]) -> float:
    unset = ("REPRO_CACHE", "PYTHONDONTWRITEBYTECODE")
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    variables |= {"REPRO_HOME": str(folder / f"{cases}-home"), "REPRO_CASES": cases}
    began = time.monotonic()
    line = [sys.executable, "-m", "repro.cli", *arguments]
    done = subprocess.run(line, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode not in (0, 1) or done.stderr:  # `check` exits 1 for a newly hit case.
        raise RuntimeError(f"repro {arguments[0]} ended with exit status {done.returncode}: {done.stderr}")
    return time.monotonic() - began


def _publishing_figure(originals: Sequence[tuple[Case, Records]], folder: Path) -> str:
    def seconds_for(copies: int) -> float:
        cases, runs = list(_copied(originals, copies, folder)), []
        for _ in range(REPEATS):
            shutil.rmtree(folder / "results", ignore_errors=True)
            runs.append(_publish_all(cases))
        return statistics.median(runs)

    few, many = seconds_for(1), seconds_for(COPIES)
    count = len(originals)
    return f"Publishing: {few:.2f} s for {count} cases, {many:.2f} s for {count * COPIES} ({many / few:.1f}x)"


def _publish_all(cases: Sequence[tuple[Case, Records]]) -> float:
    began = time.monotonic()
    for case, records in cases:
        publish(case, records)
    return time.monotonic() - began


def _copied(originals: Sequence[tuple[Case, Records]], copies: int, folder: Path) -> Iterator[tuple[Case, Records]]:
    folder.mkdir(exist_ok=True)
    for number in range(copies):
        for original, records in originals:
            # An empty group changes no match, but keeps the copies from sharing one compiled pattern.
            source = re.sub(
                r"""\b(?:match|prints) = ['"]+(?:\(\?\w+\))?""", rf"\g<0>{'(?:)' * number}", original.script.source
            )
            path = folder / f"{original.id}-{number}.py"
            path.write_text(f"{source}COPY = {number}\n", encoding="utf-8")
            case = load_case(path)
            yield case, _of_code(records, case.script.digest)


def _of_code(records: Records, code: str) -> Records:
    runs = {attempt.run.digest: attempt.run.model_copy(update={"code": code}) for attempt in records.attempts}
    attempts = [attempt.model_copy(update={"run": runs[attempt.run.digest]}) for attempt in records.attempts]
    placements = [
        placed.model_copy(update={"code": code, "run": placed.run and runs[placed.run].digest})
        for placed in records.placements
    ]
    return replace(records, attempts=attempts, placements=placements)


if __name__ == "__main__":
    for figure in figures():
        print(figure, flush=True)
