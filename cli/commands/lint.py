from functools import partial

import click

from repro.cli.options import cases_option, reporting
from repro.cli.report.model import Report
from repro.cli.report.upkeep import lint_report
from repro.registry.catalog import Catalog
from repro.registry.lint import lint
from repro.runner.planning import RUNGS


@click.command("lint")
@click.argument("names", metavar="[CASE...]", nargs=-1)
@click.option("--require-results", is_flag=True, help="A case with no published results is a problem too.")
@partial(cases_option, warn_of_malformed=False)
@reporting
def command(names: tuple[str, ...], require_results: bool, catalog: Catalog) -> Report:
    checked = len(names) or len(catalog.cases) + len(catalog.malformed)
    return lint_report(lint(catalog, RUNGS, require_results, names), checked)
