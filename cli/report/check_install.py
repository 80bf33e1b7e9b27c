"""The part of `repro check`'s answer that says which versions to install."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict

from repro.cli.report.model import Block, Item, Paragraph, Section
from repro.cli.terminal import Style
from repro.registry.checking.version_set import ChosenVersion, HeldBack, VersionSet
from repro.registry.util import some_of


def sections(install: VersionSet | None) -> list[Block]:
    """No command where the versions are just those that were asked for."""
    if install is None:
        return []
    unproven = [f"Not known to work together: {some_of(install.unproven, 3)}."] if install.unproven else []
    if not any(choice.because for choice in install.chosen):
        return [Paragraph(unproven)] if unproven else []
    command = shlex.join(["pip", "install", *(choice.requirement for choice in install.chosen)])
    doubts = [f"{pin.package} {pin.version} is yanked from the index." for pin in install.chosen if pin.yanked]
    doubts += [f"These newly hit {some_of(install.newly_hit, 4)}."] if install.newly_hit else []
    reasons = [_reason(choice) for choice in install.chosen if choice.because or choice.downgrade]
    return [Section("Versions to install", [Paragraph([[(command, Style.CODE)], *doubts, *unproven]), *reasons])]


def held_back(held: Sequence[HeldBack]) -> str:
    """A sentence for the answer. The reasons stand beside the versions to install."""
    versions = some_of([f"{entry.package} at {entry.version} (not {entry.newest})" for entry in held], 3)
    return f"The newest releases cannot be installed together, so this holds {versions}."


def data(install: VersionSet | None, held: Sequence[HeldBack]) -> dict[str, object]:
    return {"install": install and asdict(install), "held_back": list(map(asdict, held))}


def _reason(choice: ChosenVersion) -> Item:
    downgrade = f" (a downgrade from {choice.before})" if choice.downgrade else ""
    return Item(f"{choice.requirement}{downgrade}{f', since {choice.because}' if choice.because else ''}")
