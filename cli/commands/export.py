from pathlib import Path

import click

from repro.cli.options import cases_option
from repro.registry.util.words import counted


@click.command("export")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--out", "-o", type=click.Path(dir_okay=False), help="Write this file, not standard output.")
@cases_option
def command(targets: tuple[str, ...], out: str | None, case_folders: tuple[str, ...]) -> None:
    """Write your stored results as text, for `repro import`.

    With TARGETs, only the results of those cases or scripts.
    """
    from repro.cli.inputs import open_catalog
    from repro.cli.terminal import note
    from repro.registry.knowledge import existing_store
    from repro.registry.transfer import export_results, save_export

    codes = [target.script.digest for target in map(open_catalog(case_folders).target, targets)] if targets else None
    with existing_store() as store:
        export = export_results(store, codes)
    if out in (None, "-"):
        click.echo(export.text, nl=False)
    else:
        save_export(export, Path(str(out)))
    note(f"Exported {counted(export.attempts, 'result')}.")
