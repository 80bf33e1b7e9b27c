"""Commands to paste, which repeat a search or one of its probes."""

import os
import shlex
from collections.abc import Sequence

from repro.cli.report.model import Block, Item, Paragraph, Verbatim
from repro.cli.terminal import Style
from repro.registry.case import BareScript, Target
from repro.registry.catalog import builtin_folder
from repro.registry.util import redact
from repro.registry.util.secrets import shown_arguments
from repro.registry.verdict import Reading
from repro.runner.projects import CommandTarget

_PROBE_ID_LENGTH = 12


def rerun(command: str, target: Target, words: Sequence[str], where: str = "") -> list[Block]:
    """For someone else's machine, so it names the script by its file name alone."""
    is_test = isinstance(target, BareScript) and target.selector is not None
    path = target.relative_path if isinstance(target, BareScript) and is_test else target.path.name
    return [Paragraph([f"To run it again{where}:"]), Verbatim([_command(command, target, path, words)], "sh")]


def repeat_item(what: str, target: Target, words: Sequence[str]) -> Item:
    """The `repro run` that repeats one probe, from the folder where repro was started."""
    return Item([f"To repeat {what}: ", (_command("run", target, os.path.relpath(target.path), words), Style.CODE)])


def stored_probe(reading: Reading) -> list[str]:
    return ["--probe", reading.attempts[0].run.digest[:_PROBE_ID_LENGTH]]


def _command(command: str, target: Target, path: str, words: Sequence[str]) -> str:
    selector = target.selector if isinstance(target, BareScript) else None
    named = [target.id if target.path.parent == builtin_folder() else path + (selector or "")]
    named = target.asked.words if isinstance(target, CommandTarget) else named
    own = words.index("--") if "--" in words else len(words)  # The script's arguments follow.
    return redact(shlex.join(["repro", command, *named, *words[:own], *shown_arguments(words[own:])]))
