import click

from repro.cli.options import cases_option, output_options
from repro.cli.status import Status


@click.command("show")
@click.argument("name", metavar="CASE")
@click.option("--script", is_flag=True, help="Print only the case's file, to save or paste.")
@cases_option
@output_options
def command(name: str, script: bool, case_folders: tuple[str, ...], output_format: str) -> Status:
    """Show a case: its cause, affected releases and workarounds."""
    from repro.cli.report.emit import emit
    from repro.cli.report.show import show_report
    from repro.cli.terminal import say
    from repro.registry.catalog import load_catalog
    from repro.registry.history import histories_of
    from repro.registry.knowledge import existing_store, records_for

    case = load_catalog(case_folders).case_or_file(name)
    if script:
        say(case.script.source.rstrip("\n"))
        return Status.ANSWERED
    with existing_store() as store:
        histories = list(histories_of(case, records_for(case, store)).values())
    return emit(show_report(case, histories), output_format)
