from pathlib import Path

import click

from repro.cli.options import cases_option
from repro.cli.terminal import note
from repro.registry.catalog import Catalog
from repro.registry.knowledge import existing_store
from repro.registry.transfer import export_results, save_export
from repro.registry.util import counted


@click.command("export")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--out", "-o", type=click.Path(dir_okay=False), help="Write this file, not standard output.")
@cases_option
def command(targets: tuple[str, ...], out: str | None, catalog: Catalog) -> None:
    """With TARGETs, only the results of those cases or scripts."""
    codes = [target.script.digest for target in map(catalog.target, targets)] if targets else None
    with existing_store() as store:
        export = export_results(store, codes)
    if out in (None, "-"):
        click.echo(export.text, nl=False)
    else:
        save_export(export, Path(str(out)))
    note(f"Exported {counted(export.attempts, 'result')}.")
