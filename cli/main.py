"""The `repro` command."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from inspect import cleandoc
from keyword import iskeyword
from typing import Any

import click

from repro.cli.status import Status, reporting_errors

# Each is the function `command` in the module of that name in `commands`.
COMMANDS = {
    "run": "Run cases or scripts in the reported environment.",
    "bisect": "Find the releases, or the commits, that broke and fixed a case or script.",
    "culprit": "Find which upgrade broke a script, and at which release.",
    "explain": "Find the function whose change between two releases flips the outcome.",
    "matrix": "Measure cases across releases, running only what is missing.",
    "grid": "Say which releases of two packages work together.",
    "list": "List the cases, and what is known of each.",
    "show": "Show a case: its cause, affected releases and workarounds.",
    "check": "Say what an upgrade starts breaking, and what it fixes.",
    "upgrade": "Find the newest versions with which your project's tests still pass.",
    "gate": "Check the upgrade that a commit or a pull request makes.",
    "find": "Explain a traceback or bug report, by known cases and by what releases changed.",
    "api": "Say when a name was added, changed, deprecated and removed.",
    "read": "Read releases into the API history, without running them.",
    "site": "Build the static site: search, upgrade view, timelines and evidence.",
    "export": "Write your stored results as text, for `repro import`.",
    "import": "Merge results from `repro export` into your store.",
    "new": "Turn a script into a case, having seen it fail.",
    "lint": "Check cases and their published results.",
    "doctor": "Check uv, Pythons, the index, disk, Docker and GPUs.",
    "bundle": "Gather what a run or a search needs, for a machine without a network.",
    "selftest": "Try the whole path on this host, and write a report to send.",
    "dates": "Save upload dates for --dates-from.",
    "gc": "Free disk, least recently used environments first. Results are kept.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = import_module(f"repro.cli.commands.{module}").command
        command.help = "\n\n".join([COMMANDS[cmd_name], cleandoc(command.callback.__doc__ or "")]).strip()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Importing every command, and all that it needs, would take a second."""
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_errors(debug=ctx.params["debug"]):
            ctx.exit(super().invoke(ctx) or Status.ANSWERED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="repro-registry")
@click.option("--debug", is_flag=True, envvar="REPRO_DEBUG", help="Show a traceback with errors.")
def cli(debug: bool) -> None:
    """Reproduce bugs of the Python ML stack, and find the releases that broke and fixed them."""


def main() -> None:
    # Imports and results make many objects and few cycles. At the default threshold, collecting slows a look-up.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Nor is it worth a last collection as the process ends.
    # A scheduler's or CI's request to stop gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if os.name == "posix" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    cli(prog_name="repro")
