from typing import Literal

import click

from repro.cli.options import cases_option, output_options, range_options
from repro.cli.probing import Probing, fresh_option, host_options
from repro.cli.status import Status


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
@host_options
@cases_option
@output_options
def command(
    names: tuple[str, ...],
    package: str | None,
    first: str | None,
    last: str | None,
    prereleases: bool,
    sample: Literal["all", "minors", "live", "new"],
    variants: Literal["all", "workarounds", "none"],
    publish: bool,
    probing: Probing,
    case_folders: tuple[str, ...],
    output_format: str,
) -> Status:
    """Measure cases across releases, running only what is missing."""
    from repro.cli.inputs import open_catalog
    from repro.cli.report.emit import emit
    from repro.cli.report.matrix import matrix_report
    from repro.runner.matrix import Coverage, matrix, select_cases

    coverage = Coverage(sample=sample, first=first, last=last, variants=variants, prereleases=prereleases)
    cases = select_cases(open_catalog(case_folders), names, package, coverage)
    with probing.session() as session:
        result = matrix(session, cases, coverage, probing.options(), keep_going=True, publish=publish)
    return emit(matrix_report(result, publish), output_format)
