import click

from repro.cli.options import cases_option, output_options
from repro.cli.status import Status


@click.command("list")
@click.option("--pkg", "package", metavar="P", help="Only the cases about this package.")
@cases_option
@output_options
def command(package: str | None, case_folders: tuple[str, ...], output_format: str) -> Status:
    """List the cases, and what is known of each."""
    from repro.cli.inputs import open_catalog
    from repro.cli.report.emit import emit
    from repro.cli.report.show import list_report
    from repro.registry.knowledge import existing_store
    from repro.registry.lookup import load_profiles

    catalog = open_catalog(case_folders)
    with existing_store() as store:
        profiles = load_profiles(catalog.about(package) if package else catalog.cases.values(), store)
    return emit(list_report(profiles, catalog.malformed), output_format)
