from collections.abc import Iterable, Iterator

import click

from repro.cli.options import cases_option, reporting, repository_options
from repro.cli.probing import (
    Probing,
    ProbingCommand,
    command_options,
    env_option,
    offline_options,
    probing_options,
    variant_option,
)
from repro.cli.report.base import on_base
from repro.cli.report.model import Report
from repro.cli.report.run import run_report
from repro.registry.catalog import Catalog
from repro.runner.commits.bisecting import Source
from repro.runner.repeating import Spot, repeat
from repro.runner.running import RunResult
from repro.runner.targets import run_targets


@click.command("run", cls=ProbingCommand)
@click.argument("names", metavar="[TARGET...] [-- SCRIPT ARGUMENTS]", nargs=-1)
@command_options
@variant_option
@repository_options
@click.option("--pkg", "package", metavar="P", help="With --at: run it as a search of this package does.")
@click.option("--at", "revision", metavar="V|REV", help="The release of --pkg, or the commit of a repository.")
@click.option("--rung", metavar="V", help="With --pkg: use this build of the torch ladder.")
@click.option("--probe", metavar="ID", help="Use the environment of this stored probe.")
@env_option
@offline_options
@probing_options
@cases_option
@reporting
def command(
    names: tuple[str, ...],
    repository: str | None,
    subdirectory: str,
    package: str | None,
    revision: str | None,
    rung: str | None,
    probe: str | None,
    probing: Probing,
    catalog: Catalog,
) -> Iterator[Report]:
    """TARGET is a case id, a script, a notebook, a report with code, or tests. --with tries other versions. With --env
    and a virtual environment or an interpreter, it runs right there.
    """
    if not (asked := probing.targets(catalog, names, package)):
        raise click.UsageError("Give a TARGET or --command.")
    with probing.session() as session:
        results: Iterable[RunResult]
        source, options = Source(repository, subdirectory), probing.options()
        targets = [session.target(target, options) for target in asked]
        if package or rung or probe:
            results = (
                repeat(session, target, Spot(package, revision, rung, probe), source, options) for target in targets
            )
        else:
            results = run_targets(session, targets, source, revision, options)
        for result, target, name in zip(results, targets, [*names, ""], strict=False):
            yield on_base(
                run_report(result, target, name, probing.offline_words()), session.planner, [target], probing.variant
            )
