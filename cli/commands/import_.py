import click

from repro.cli.options import cases_option, output_options
from repro.cli.status import Status


@click.command("import")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@cases_option
@output_options
def command(files: tuple[str, ...], case_folders: tuple[str, ...], output_format: str) -> Status:
    """Merge results from `repro export` into your store.

    Reads standard input without a FILE. Nothing is replaced or stored twice, and a bad line imports nothing.
    """
    from repro.cli.inputs import open_catalog, read_input
    from repro.cli.report.emit import emit
    from repro.cli.report.upkeep import import_report
    from repro.registry.exchange import MAX_FILE_BYTES
    from repro.registry.filesystem import Home
    from repro.registry.store import Store
    from repro.registry.transfer import import_results

    catalog = open_catalog(case_folders)
    texts = [read_input(name, MAX_FILE_BYTES) for name in files or [None]]
    with Store(Home.locate().database) as store:
        return emit(import_report(import_results(store, texts), catalog), output_format)
