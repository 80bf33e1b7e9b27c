from pathlib import Path

import click

from repro.cli.options import reporting, version_range_options
from repro.cli.progress import Progress
from repro.cli.report.model import Report
from repro.cli.report.read import read_report
from repro.registry.api.library import ApiHistory
from repro.registry.errors import InputError
from repro.registry.util import package_name
from repro.runner.reading.choosing import Wanted
from repro.runner.reading.extending import read_releases


@click.command("read")
@click.argument("packages", metavar="[PACKAGE]...", nargs=-1)
@version_range_options
@click.option(
    "--into",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Add to the history in DIR alone, and not to your cache.",
)
@reporting
def command(packages: tuple[str, ...], first: str | None, last: str | None, folder: Path | None) -> Report:
    """Without a PACKAGE, it brings every package that was read before up to date."""
    if (first or last) and len(packages) != 1:
        raise click.UsageError("--from and --to need exactly one PACKAGE.")
    history = ApiHistory([folder]) if folder else ApiHistory.locate()
    names = list(dict.fromkeys(map(package_name, packages))) or [package.name for package in history.packages()]
    if not names:
        raise InputError(f"{folder} holds no API history yet.", "Name the packages to read.")
    with Progress() as progress:
        additions = [read_releases(history, name, Wanted(first, last, newest=not last), progress) for name in names]
    return read_report(additions, history)
