"""The part of `repro check`'s answer that says which versions to install."""

import shlex
from dataclasses import asdict

from repro.cli.report.model import Block, Item, Paragraph, Section
from repro.cli.terminal import Style
from repro.registry.checking.installable import ChosenVersion, VersionSet
from repro.registry.util import some_of


def sections(install: VersionSet | None) -> list[Block]:
    """Nothing where the versions are just those that were asked for."""
    if install is None or not any(choice.because for choice in install.chosen):
        return []
    command = shlex.join(["pip", "install", *(choice.requirement for choice in install.chosen)])
    doubts = [f"These newly hit {some_of(install.newly_hit, 4)}."] if install.newly_hit else []
    doubts += [f"Not known to work together: {some_of(install.unproven, 3)}."] if install.unproven else []
    reasons = [_reason(choice) for choice in install.chosen if choice.because or choice.downgrade]
    return [Section("Versions to install", [Paragraph([[(command, Style.CODE)], *doubts]), *reasons])]


def data(install: VersionSet | None) -> dict[str, object]:
    return {"install": install and asdict(install)}


def _reason(choice: ChosenVersion) -> Item:
    downgrade = f" (a downgrade from {choice.before})" if choice.downgrade else ""
    return Item(f"{choice.requirement}{downgrade}{f', since {choice.because}' if choice.because else ''}")
