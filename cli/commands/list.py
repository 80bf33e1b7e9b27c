import click

from repro.cli.inputs import without_damaged_cases
from repro.cli.options import cases_option, reporting
from repro.cli.report.model import Report
from repro.cli.report.show import list_report
from repro.registry.cache import LookupCache
from repro.registry.catalog import Catalog
from repro.registry.knowledge import existing_store, why_unmeasured
from repro.registry.lookup import load_profiles


@click.command("list")
@click.option("--pkg", "package", metavar="P", help="Only the cases about this package.")
@cases_option
@reporting
def command(package: str | None, catalog: Catalog) -> Report:
    def report(catalog: Catalog) -> Report:
        with existing_store() as store:
            cases = catalog.about(package) if package else catalog.cases.values()
            profiles = load_profiles(cases, store, LookupCache.locate())
            unmeasured = [profile.case for profile in profiles if profile.last_measured is None]
            stale = {case.id: why_unmeasured(case, store) for case in unmeasured}
        return list_report(profiles, catalog.malformed, stale)

    return without_damaged_cases(catalog, report)
