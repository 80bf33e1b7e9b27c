import click

from repro.cli.options import cases_option, reporting
from repro.cli.report.model import Report
from repro.cli.report.show import list_report
from repro.registry.catalog import Catalog
from repro.registry.knowledge import existing_store
from repro.registry.lookup import load_profiles


@click.command("list")
@click.option("--pkg", "package", metavar="P", help="Only the cases about this package.")
@cases_option
@reporting
def command(package: str | None, catalog: Catalog) -> Report:
    with existing_store() as store:
        profiles = load_profiles(catalog.about(package) if package else catalog.cases.values(), store)
    return list_report(profiles, catalog.malformed)
