import click

from repro.cli.options import cases_option, output_options
from repro.cli.status import Status


@click.command("lint")
@click.argument("names", metavar="[CASE...]", nargs=-1)
@click.option("--require-results", is_flag=True, help="A case with no published results is a problem too.")
@cases_option
@output_options
def command(names: tuple[str, ...], require_results: bool, case_folders: tuple[str, ...], output_format: str) -> Status:
    """Check cases and their published results."""
    from repro.cli.report.emit import emit
    from repro.cli.report.upkeep import lint_report
    from repro.registry.catalog import load_catalog
    from repro.registry.lint import lint
    from repro.runner.planning.ladder import RUNGS

    catalog = load_catalog(case_folders)
    checked = len(names) or len(catalog.cases) + len(catalog.malformed)
    return emit(lint_report(lint(catalog, RUNGS, require_results, names), checked), output_format)
