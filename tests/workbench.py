"""A folder with its own home and index, in which tests use repro as a user would."""

import json
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from repro.cli.main import cli

COMMAND = [sys.executable, "-P", "-m", "repro.cli"]
WIDGET_SCRIPT = "import widget\nwidget.work()\n"
WIDGET_TABLE = """
title = "The widget is bent"
package = "widget"
symptoms = [{ raises = "ValueError", match = "is bent" }, { raises = "ValueError", match = "is crooked" }]
"""


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def result(self):
        (only,) = self.json["results"]
        return only

    @property
    def transitions(self):
        return [(each["kind"], each["at"]) for each in self.result["transitions"]]


@dataclass
class Workbench:
    folder: Path

    def __call__(self, *arguments, status=0):
        """Runs repro within this process, which is quick, and checks its exit status unless that is None."""
        # Each test has a cache of its own, and a site with the shipped API history would take many seconds to fill it.
        quick = {"site": {"api_history": False}}
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, default_map=quick)
        assert status in (None, result.exit_code), f"exit {result.exit_code}\n{result.stdout}\n{result.stderr}"
        return Finished(result.exit_code, result.stdout, result.stderr)

    def start(self, *arguments):
        """As a process of its own, for signals and races."""
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def script(self, code=WIDGET_SCRIPT, name="script.py"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(code))
        return name

    def case(self, more="", code=WIDGET_SCRIPT, name="bent.py", dependencies=("widget",), table=WIDGET_TABLE):
        toml = f"dependencies = {json.dumps(list(dependencies))}\n[tool.repro]{table}{textwrap.dedent(more)}"
        block = "".join(f"# {line}".rstrip() + "\n" for line in toml.splitlines())
        return self.script(f"# /// script\n{block}# ///\n{textwrap.dedent(code)}", name)


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
