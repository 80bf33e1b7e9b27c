import click

from repro.cli.options import cases_option, output_options
from repro.cli.report.emit import emit
from repro.cli.report.show import show_report
from repro.cli.status import Status
from repro.cli.terminal import say
from repro.registry.catalog import Catalog
from repro.registry.knowledge import existing_store, known_histories, why_unmeasured


@click.command("show")
@click.argument("name", metavar="CASE")
@click.option("--script", is_flag=True, help="Print only the case's file, to save or paste.")
@cases_option
@output_options
def command(name: str, script: bool, catalog: Catalog, output_format: str) -> Status:
    case = catalog.case_or_file(name)
    if script:
        say(case.script.source.rstrip("\n"))
        return Status.ANSWERED
    with existing_store() as store:
        histories = known_histories(case, store)
        stale = [] if any(history.measured for history in histories.values()) else why_unmeasured(case, store)
    return emit(show_report(case, histories, stale), output_format)
