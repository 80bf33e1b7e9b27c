import click

from repro.cli.options import cases_option, output_options, repository_options
from repro.cli.probing import Probing, ProbingCommand, env_option, probing_options, variant_option
from repro.cli.status import Status


@click.command("run", cls=ProbingCommand)
@click.argument("names", metavar="TARGET... [-- SCRIPT ARGUMENTS]", nargs=-1, required=True)
@variant_option
@repository_options
@click.option("--at", "revision", metavar="REV", help="For a case that names a repository: run this commit.")
@env_option
@probing_options
@cases_option
@output_options
def command(
    names: tuple[str, ...],
    repository: str | None,
    subdirectory: str,
    revision: str | None,
    probing: Probing,
    case_folders: tuple[str, ...],
    output_format: str,
) -> Status:
    """Run cases or scripts in the reported environment.

    TARGET is a case id, the path of a script, or a pytest node id. --with tries other versions. With --env and a
    virtual environment or an interpreter, it runs right there.
    """
    from repro.cli.report.emit import emit_all
    from repro.cli.report.run import run_report
    from repro.registry.catalog import load_catalog
    from repro.runner.commits.bisecting import Source
    from repro.runner.targets import run_targets

    targets = list(map(load_catalog(case_folders).target, names))
    with probing.session() as session:
        results = run_targets(session, targets, Source(repository, subdirectory), revision, probing.options())
        return emit_all(map(run_report, results, targets, names), output_format)
