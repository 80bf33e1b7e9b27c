"""Time and peak memory of the commands that answer from the API history.

    python benchmarks/lookups.py

Each figure is the median of five runs in new processes. It takes about two minutes on an idle machine.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from code_findings import BEFORE, uv
from scale import timed

PROJECTS = ("optimum-habana==1.19.1", "sentence-transformers==3.4.1")
QUESTIONS = (
    ("api", "transformers.Trainer.log"),
    ("api", "torch.load"),
    ("find", "--text", "ImportError: cannot import name 'AdamW' from 'transformers'"),
    ("find", "--text", "TypeError: Trainer.__init__() got an unexpected keyword argument 'tokenizer'"),
    ("find", "--text", "AttributeError: 'DynamicCache' object has no attribute 'seen_tokens'"),
    ("find", "--text", "ValueError: the widget could not be folded into any of the given shapes"),
    ("check", "--env", "before.txt", "--to", "transformers", "--no-read", "--code", "project"),
)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", folder / "project", *PROJECTS)
        (folder / "before.txt").write_text("".join(f"{name}=={version}\n" for name, version in BEFORE.items()))
        lines = sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))
        print(f"The project has {lines:,} lines.")
        for command, *arguments in QUESTIONS:
            runs = [timed(folder, 0, command, arguments) for _ in range(5)]
            seconds, megabytes = statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)
            print(f"{seconds:5.2f} s {megabytes:4.0f} MB  {command} {' '.join(arguments)}", flush=True)


if __name__ == "__main__":
    main()
