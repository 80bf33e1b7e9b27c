"""The `repro run` commands that repeat the probes of a boundary."""

import os
import shlex
from collections.abc import Sequence

from repro.cli.report.model import Item
from repro.cli.terminal import Style
from repro.registry.case import BareScript, Target
from repro.registry.catalog import builtin_folder
from repro.registry.util import redact
from repro.registry.verdict import Reading

_PROBE_ID_LENGTH = 12


def repeat_item(what: str, target: Target, words: Sequence[str]) -> Item:
    """The `repro run` that repeats one probe."""
    return Item(
        [f"To repeat {what}: ", (redact(shlex.join(["repro", "run", _typed_name(target), *words])), Style.CODE)]
    )


def _typed_name(target: Target) -> str:
    """A name for it that holds in the folder where repro was started."""
    if target.path.parent == builtin_folder():
        return target.id
    selector = target.selector if isinstance(target, BareScript) else None
    return os.path.relpath(target.path) + (selector or "")


def stored_probe(reading: Reading) -> list[str]:
    return ["--probe", reading.attempts[0].run.digest[:_PROBE_ID_LENGTH]]
