from collections.abc import Iterator

import click

from repro.cli.options import cases_option, reporting, repository_options
from repro.cli.probing import Probing, ProbingCommand, env_option, probing_options, variant_option
from repro.cli.report.model import Report
from repro.cli.report.run import run_report
from repro.registry.catalog import Catalog
from repro.runner.commits.bisecting import Source
from repro.runner.targets import run_targets


@click.command("run", cls=ProbingCommand)
@click.argument("names", metavar="TARGET... [-- SCRIPT ARGUMENTS]", nargs=-1, required=True)
@variant_option
@repository_options
@click.option("--at", "revision", metavar="REV", help="For a case that names a repository: run this commit.")
@env_option
@probing_options
@cases_option
@reporting
def command(
    names: tuple[str, ...],
    repository: str | None,
    subdirectory: str,
    revision: str | None,
    probing: Probing,
    catalog: Catalog,
) -> Iterator[Report]:
    """TARGET is a case id, the path of a script, or a pytest node id. --with tries other versions. With --env and a
    virtual environment or an interpreter, it runs right there.
    """
    targets = list(map(catalog.target, names))
    with probing.session() as session:
        results = run_targets(session, targets, Source(repository, subdirectory), revision, probing.options())
        yield from map(run_report, results, targets, names)
