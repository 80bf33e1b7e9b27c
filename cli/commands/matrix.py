from typing import Any

import click

from repro.cli.options import cases_option, range_options, reporting
from repro.cli.probing import Probing, fresh_option, host_options, offline_options
from repro.cli.report.base import on_base
from repro.cli.report.matrix import matrix_report
from repro.cli.report.model import Report
from repro.registry.catalog import Catalog
from repro.runner.matrix import Coverage, matrix, select_cases


@click.command("matrix")
@click.argument("names", metavar="[TARGET...]", nargs=-1)
@click.option("--pkg", "package", metavar="P", help="Only the cases about this package.")
@range_options
@click.option(
    "--sample",
    type=click.Choice(["all", "minors", "live", "new"]),
    default="all",
    help="Every release (the default); the last patch of each minor; those while the bug is live; or new releases.",
)
@click.option(
    "--variants",
    type=click.Choice(["workarounds", "all", "none"]),
    default="workarounds",
    help="Which variants to run too. Workarounds (the default) run only where the bug is.",
)
@click.option("--publish", is_flag=True, help="Also write the results beside the cases, in results/.")
@fresh_option
@offline_options
@host_options
@cases_option
@reporting
def command(
    names: tuple[str, ...], package: str | None, publish: bool, probing: Probing, catalog: Catalog, **wanted: Any
) -> Report:
    coverage = Coverage(**wanted)
    cases = select_cases(catalog, names, package, coverage)
    with probing.session() as session:
        result = matrix(session, cases, coverage, probing.options(), keep_going=True, publish=publish)
    return on_base(matrix_report(result, publish), session.planner, cases)
