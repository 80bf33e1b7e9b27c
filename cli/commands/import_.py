import click

from repro.cli.inputs import read_input
from repro.cli.options import cases_option, reporting
from repro.cli.report.model import Report
from repro.cli.report.upkeep import import_report
from repro.registry.catalog import Catalog
from repro.registry.exchange import MAX_FILE_BYTES
from repro.registry.filesystem import Home
from repro.registry.store import Store
from repro.registry.transfer import import_results


@click.command("import")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@cases_option
@reporting
def command(files: tuple[str, ...], catalog: Catalog) -> Report:
    """Reads standard input without a FILE. Nothing is replaced or stored twice, and a bad line imports nothing."""
    texts = [read_input(name, MAX_FILE_BYTES) for name in files or [None]]
    with Store(Home.locate().database) as store:
        return import_report(import_results(store, texts), catalog)
