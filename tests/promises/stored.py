"""What format version 1 stored and printed. `version_1/` holds it, as commit 1fdfebe wrote it.

To write those files again, copy this module into `tests/promises/` of that commit, install the commit, and run
`python -m tests.promises.stored FOLDER`.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.index import BEHAVIOURS, Index
from tests.repositories import Repo
from tests.workbench import Workbench

HOST = {"platform_name": "linux-x86_64-glibc2.36", "processor_name": "avx2"}
CASES = ("--cases", "cases")
# Between them they store a plan on each rung, a refusal, a swap, a learned symptom, a graft and a commit's checkout.
QUESTIONS = {
    "bisect": ("bisect", "bent", "--pkg", "widget", *CASES),
    "bisect-script": ("bisect", "script.py", "--pkg", "widget", "--bad", "1.2", "--", "an argument"),
    "bisect-online": ("bisect", "online", "--pkg", "widget", *CASES),
    "bisect-variable": ("bisect", "moody", "--pkg", "widget", "--pass-env", "MOOD", *CASES),
    "culprit": ("culprit", "script.py", "--good", "good.txt", "--bad", "bad.txt"),
    "explain": ("explain", "bent", "--pkg", "widget", "--from", "1.0", "--to", "1.1", *CASES),
    "matrix": ("matrix", "bent", *CASES),
}
LOOKUPS = {
    "list": ("list", *CASES),
    "check": ("check", "--env", "good.txt", "--to", "widget==1.2", *CASES),
    "find": ("find", "--text", "ValueError: the widget is bent", *CASES),
}
SHOWN = ("bent", "online", "moody", "unreleased")


def shown(repro):
    return {case: [repro("show", case, *CASES).stdout, repro("show", case, *CASES, "--json").json] for case in SHOWN}


def site_files(repro):
    repro("site", *CASES)
    return json.loads((repro.folder / "repro-site/.repro-site.json").read_text())["files"]


def _fill(index):
    for version, date in (("2.3.1", "2020-01-01"), ("2.5.1", "2024-10-29")):
        index.add("torch", version, date=date)
    index.add("gear", "1.0", "def turn(): raise ValueError('the widget is bent')")
    index.add("gear", "2.0", "def turn(): pass", date="2021-01-07")
    bodies = [
        *(BEHAVIOURS[letter] for letter in "pbbe"),
        "return 1",
        "import torch, gear; assert torch.__version__ == '2.5.1'; gear.turn()",
        "import gear; gear.turn()",
        "return 1",
    ]
    for number, body in enumerate(bodies):
        requires = ["absent"] if number == 4 else ["gear", "torch"]
        index.add("widget", f"1.{number}", f"def work():\n    {body}", date=f"2021-01-0{number + 1}", requires=requires)


def _write(out):
    from repro.runner import machine

    for name, value in HOST.items():
        setattr(machine, name, lambda value=value: value)
    index, scratch = Index(), Path(tempfile.mkdtemp())
    _fill(index)
    os.environ.update(UV_DEFAULT_INDEX=index.url, UV_NO_CONFIG="1", MOOD="grim", REPRO_HOME=str(scratch / "home"))
    repro = Workbench(scratch / "work")
    repro.script()
    os.chdir(repro.folder)
    repro.script("widget==1.0\ngear==1.0\ntorch==2.3.1\n", "good.txt")
    repro.script("widget==1.2\ngear==2.0\ntorch==2.3.1\n", "bad.txt")
    table = 'reported = { widget = "1.1" }\n[tool.repro.workarounds]\nskip = "Skip it."'
    repro.case(
        table, 'import sys\n\nimport widget\n\nif sys.argv[1:] != ["skip"]:\n    widget.work()\n', "cases/bent.py"
    )
    repro.case("needs = { network = true }", "import widget\n\nassert widget.work() or True\n", "cases/online.py")
    repro.case(code="import widget as moody\n\nmoody.work()\n", name="cases/moody.py")
    table = (
        '[tool.repro.repository]\nurl = "https://example.org/w"\nimport_path = "src"\nreported = "old"\nfirst = "old"'
    )
    repro.case(table, name="cases/unreleased.py", dependencies=())
    shutil.copytree(repro.folder, out / "work")

    clone = Repo(scratch / "clone").graph("old=b fix=p new=p").path
    printed = {"index": index.url, "run": repro("run", "bent", *CASES, "--json").json}
    printed["commits"] = repro("bisect", "unreleased", "--pkg", "widget", "--repo", clone, *CASES, "--json").json
    for command in QUESTIONS.values():
        repro(*command)
    for name, (command, *arguments) in (QUESTIONS | LOOKUPS).items():
        printed[name] = repro(command, "--json", *arguments, status=None).json
    printed |= {"show": shown(repro), "site": site_files(repro)}
    with closing(sqlite3.connect(scratch / "home/results.sqlite")) as database:
        (out / "results.sql").write_text("\n".join([*database.iterdump(), "PRAGMA user_version = 1;\n"]))
    repro("export", "-o", out / "export.jsonl")

    os.environ["REPRO_HOME"] = str(scratch / "another")
    repro("import", out / "export.jsonl")
    printed["show-imported"] = shown(repro)
    (out / "printed.json").write_text(json.dumps(printed, indent=1) + "\n")


if __name__ == "__main__":
    _write(Path(sys.argv[1]).resolve())
