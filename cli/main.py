"""The `repro` command."""

import os
import signal
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from repro.cli.status import Status, reporting_errors

# Each is the function `command` in the module of that name in `commands`.
COMMANDS = (
    "run",
    "bisect",
    "culprit",
    "explain",
    "matrix",
    "list",
    "show",
    "check",
    "find",
    "site",
    "export",
    "import",
    "new",
    "lint",
    "doctor",
    "dates",
    "gc",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = import_module(f"repro.cli.commands.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_errors(debug=ctx.params["debug"]):
            ctx.exit(super().invoke(ctx) or Status.ANSWERED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="repro-registry")
@click.option("--debug", is_flag=True, envvar="REPRO_DEBUG", help="Show a traceback with errors.")
def cli(debug: bool) -> None:
    """Reproduce bugs of the Python ML stack, and find the releases that broke and fixed them."""


def main() -> None:
    # A scheduler's or CI's request to stop gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if os.name == "posix" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    cli(prog_name="repro")
