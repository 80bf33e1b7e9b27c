"""Checks the certain findings of `repro check --code` against real imports and calls.

    python benchmarks/code_findings.py [--findings 100] [--seed N]

It reads the wheels of ten published projects, and checks the upgrade from transformers 4.57.6 to the newest release
that was read, with the moves that this forces. From the certain findings it draws some at random, taking no two that
say the same of one project. A finding holds if what its line asks for works in a real environment before the upgrade,
and fails in one after it. It also prints how long reading and checking each project took.

It exits 1 if fewer than 98% hold. It takes about five minutes and 7 GB of disk.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from claims_probe import MARK
from uv import find_uv_bin

from repro.registry.api.library import SHIPPED, ApiHistory
from repro.registry.breakage.lines import LineFinding
from repro.registry.checking.project import check_project, read_project
from repro.registry.stated import StatedEnvironment

PROJECTS = """adapters==1.2.0 coqui-tts==0.27.1 farm-haystack==1.26.4 llamafactory==0.9.3 ms-swift==3.9.0
optimum==1.27.0 optimum-habana==1.19.1 optimum-intel==1.26.0 sentence-transformers==3.4.1 simpletransformers==0.70.5"""
BEFORE = {"transformers": "4.57.6", "huggingface-hub": "0.36.2", "tokenizers": "0.22.2", "torch": "2.13.0"}
OPTIONAL = ["accelerate", "pillow", "protobuf", "sentencepiece", "torchvision"]
"""Without these, transformers puts stand-ins in the place of many classes."""
REQUIRED_SHARE = 0.98


def uv(*arguments: object) -> None:
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True)


def observed(versions: Mapping[str, str], findings: Sequence[LineFinding], folder: Path) -> list[str]:
    """For each finding, the error that its claim meets, or the empty text."""
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, *OPTIONAL, *(f"{name}=={version}" for name, version in versions.items()))
    claims = [found.claim._asdict() for found in findings]
    command = [folder / "bin/python", Path(__file__).with_name("findings_probe.py")]
    asked = json.dumps(claims, default=list)
    output = subprocess.run(command, input=asked, stdout=subprocess.PIPE, text=True, check=True).stdout
    return list(json.loads(output.rpartition(MARK)[2]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--findings", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    before, distinct = StatedEnvironment("before", BEFORE), {}
    with tempfile.TemporaryDirectory() as scratch:
        for project in PROJECTS.split():
            folder = Path(scratch, project)
            uv("pip", "install", "--python", sys.executable, "--no-deps", "--no-build", "--target", folder, project)
            began, history = time.perf_counter(), ApiHistory([SHIPPED])
            check = check_project([], before, ["transformers"], history, read_project([folder], before, history))
            seconds = time.perf_counter() - began
            certain = [finding for finding in check.code.findings if finding.certain]
            distinct |= {(project, finding.message): finding for finding in certain}
            lines = sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))
            print(f"{project}: {lines:,} lines in {seconds:.1f} s, {len(certain)} certain findings", flush=True)
        drawn = random.Random(given.seed).sample(list(distinct.values()), min(given.findings, len(distinct)))
        old = observed(BEFORE, drawn, Path(scratch, "before"))
        new = observed(check.cases.after.packages, drawn, Path(scratch, "after"))
    held = 0
    for finding, was, now in zip(drawn, old, new, strict=True):
        held += bool(now and not was)
        if was or not now:
            print(f"WRONG: {finding.message} (before: {was or 'works'}; after: {now or 'works'})")
    print(f"{held} of {len(drawn)} hold, drawn from {len(distinct)}; after: {dict(check.cases.after.packages)}")
    return held < REQUIRED_SHARE * len(drawn)


if __name__ == "__main__":
    sys.exit(main())
