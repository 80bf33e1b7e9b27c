from typing import Literal

import click

from repro.cli.options import cases_option, format_option, json_option
from repro.cli.probing import Probing, fresh_option, host_options, range_options
from repro.registry.errors import Inconclusive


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
@format_option
@json_option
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
    as_json: bool,
) -> None:
    """Measure cases across releases, running only what is missing."""
    from repro.cli.matrix_output import matrix_json, matrix_markdown, print_matrix
    from repro.cli.terminal import open_catalog, say, say_json
    from repro.runner.matrix import Coverage, matrix, publish_results, select_cases

    coverage = Coverage(sample=sample, first=first, last=last, variants=variants, prereleases=prereleases)
    cases = select_cases(open_catalog(case_folders), names, package, coverage)
    with probing.session() as session:
        result = matrix(session, cases, coverage, probing.options(), keep_going=True)
        if publish:
            publish_results(session, [case for case in cases if case.id not in result.withheld])
    if as_json or output_format == "json":
        say_json(matrix_json(result))
    elif output_format == "markdown":
        say(matrix_markdown(result))
    else:
        print_matrix(result)
    for error in result.withheld.values():
        # A boundary in doubt is no reason to fail a run that was only to measure.
        if publish or not isinstance(error, Inconclusive):
            raise error
