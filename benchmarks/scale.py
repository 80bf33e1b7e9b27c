"""Time and peak memory of `site`, `check` and `list` as the store grows.

    python benchmarks/scale.py [--sizes 10000 100000] [--repeats 3] [--json]

The results are synthetic but of real size: 500 to a case (125 releases, on each two runs of the case and one of each
of two workarounds), with 45 packages to an environment and a traceback and output for each failure.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from repro.registry.model import Attempt, Ending, Environment, Evidence, Host, Limits, Placement, Raised, Run
from repro.registry.model.evidence import Frame

RELEASES = [f"1.{minor}.0" for minor in range(125)]
RUNS = ((), (), ("first",), ("second",))
RESULTS_PER_CASE = len(RELEASES) * len(RUNS)
MOST_TIME_RATIO = 12
MOST_MEGABYTES = 500

CASE = """\
# /// script
# dependencies = ["library", "companion-0"]
# [tool.repro]
# title = "Operation {number} of the library goes wrong"
# package = "library"
# symptoms = [{{ raises = "RuntimeError", match = "operation {number} went wrong" }}]
# workarounds = {{ first = "Do it differently.", second = "Do not do it." }}
# ///
import library
library.operation({number})
"""


@dataclass(frozen=True)
class Figure:
    command: str
    results: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure_scale(sizes: Sequence[int] = (10_000, 100_000), repeats: int = 3) -> list[Figure]:
    """For each size and command, the fastest of `repeats` runs, each in a new process."""
    figures = []
    for size in sizes:
        with tempfile.TemporaryDirectory(prefix="repro-scale-") as scratch:
            folder = Path(scratch)
            # A child's peak memory starts from its parent's, so this process must stay small.
            builder = multiprocessing.get_context("spawn").Process(target=build_store, args=(folder, size))
            builder.start()
            builder.join()
            if builder.exitcode:
                raise RuntimeError("The store could not be built.")
            (folder / "freeze.txt").write_text(f"library=={RELEASES[10]}\ncompanion-0==1.0\n")
            commands = {"site": [], "check": ["--env", "freeze.txt", "--to", f"library=={RELEASES[60]}"], "list": []}
            for command, arguments in commands.items():
                runs = [timed(folder, size, command, arguments, REPRO_CASES="cases") for _ in range(repeats)]
                figures.append(min(runs, key=lambda figure: figure.seconds))
    return figures


def build_store(folder: Path, size: int) -> None:
    from repro.registry.case import load_case
    from repro.registry.model import Release, ReleaseList
    from repro.registry.records import Records
    from repro.registry.store import Store

    now = datetime.now(UTC)
    host = Host(platform="linux-x86_64", processor="avx2", backend="local", device="cpu")
    limits = Limits(seconds=300, memory_bytes=2**33)
    frames = tuple(Frame(file=f"library/layer_{n}.py", line=n, function=f"step_{n}") for n in range(12))
    listed = ReleaseList(package="library", fetched=now, releases=tuple(Release(version=each) for each in RELEASES))
    passing = Evidence(ending=Ending.EXITED, exit_code=0, seconds=4)
    (folder / "cases").mkdir()
    with Store(folder / "home" / "results.sqlite") as store:
        for number in range(size // RESULTS_PER_CASE):
            path = folder / "cases" / f"case-{number}.py"
            path.write_text(CASE.format(number=number))
            case = load_case(path)
            raised = Raised(types=("RuntimeError",), message=f"operation {number} went wrong", frames=frames)
            output = "".join(f'  File "{each.file}", line {each.line}\n    {"x = y " * 15}\n' for each in frames)
            failing = Evidence(ending=Ending.EXITED, exit_code=1, exceptions=(raised,), output=output, seconds=4)
            first = number * 7 % 80
            question = {"code": case.script.digest, "host": host}
            place = question | {"recipe": case.recipe().digest, "package": "library"}
            records = Records(release_lists=[listed])
            for position, release in enumerate(RELEASES):
                companions = {f"companion-{n}": f"{number % 20}.{position // (n + 1)}" for n in range(44)}
                environment = Environment(python="3.11", packages={"library": release} | companions)
                for repeat, arguments in enumerate(RUNS):
                    run = Run(**question, arguments=arguments, environment=environment)
                    evidence = failing if not arguments and first <= position < first + 40 else passing
                    finished = now - timedelta(seconds=repeat)
                    records.attempts.append(Attempt(run=run, limits=limits, evidence=evidence, finished=finished))
                    records.placements.append(Placement(**place, arguments=arguments, release=release, run=run.digest))
            store.merge(records)


def report(figures: Sequence[Figure]) -> str:
    lines = ["| Command | Results | Time | CPU time | Peak memory | Against the smallest |", "|---" * 6 + "|"]
    for figure in sorted(figures, key=lambda each: each.command):
        smallest = min((each for each in figures if each.command == figure.command), key=lambda each: each.results)
        ratio = figure.seconds / smallest.seconds
        met = ratio <= MOST_TIME_RATIO * figure.results / smallest.results / 10 and figure.megabytes < MOST_MEGABYTES
        against = "" if figure is smallest else f"{ratio:.1f} times, target {'met' if met else 'missed'}"
        times = f"{figure.seconds:.1f} s | {figure.cpu_seconds:.1f} s"
        lines.append(f"| `{figure.command}` | {figure.results:,} | {times} | {figure.megabytes:.0f} MB | {against} |")
    return "\n".join(lines)


def timed(folder: Path, size: int, command: str, arguments: Sequence[str], **more_variables: str) -> Figure:
    variables = os.environ | {"REPRO_HOME": str(folder / "home")} | more_variables
    began = time.monotonic()
    line = [sys.executable, "-m", "repro.cli", command, *arguments, "--json"]
    with subprocess.Popen(line, cwd=folder, env=variables, stdout=subprocess.PIPE) as process:
        answer = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.monotonic() - began
    if process.returncode not in (0, 1) or not answer:  # `check` exits 1 for a newly hit case.
        raise RuntimeError(f"repro {command} failed with exit status {process.returncode}.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Figure(command, size, seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    figures = measure_scale(given.sizes, given.repeats)
    print(json.dumps([asdict(figure) for figure in figures], indent=2) if given.json else report(figures))


if __name__ == "__main__":
    main()
