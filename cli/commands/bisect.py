import click

from repro.cli.options import cases_option, option_words, output_options, range_options, repository_options
from repro.cli.probing import Probing, ProbingCommand, env_option, fresh_option, probing_options, variant_option
from repro.cli.status import Status


@click.command("bisect", cls=ProbingCommand)
@click.argument("names", metavar="[TARGET...] [-- SCRIPT ARGUMENTS]", nargs=-1)
@click.option("--pkg", "package", metavar="P", required=True, help="The package whose releases are searched.")
@click.option("--bad", metavar="V", help="A release where it fails. The search starts, and learns the symptom, there.")
@range_options
@click.option("--exhaustive", is_flag=True, help="Try every release, which finds a bug that came and went twice.")
@click.option("--commits", is_flag=True, help="Search commits: from --from to --to, or on from each release boundary.")
@repository_options
@click.option("--publish", is_flag=True, help="With --commits, also write the answer beside the case, in results/.")
@fresh_option
@variant_option
@env_option
@probing_options
@cases_option
@output_options
def command(
    names: tuple[str, ...],
    package: str,
    bad: str | None,
    first: str | None,
    last: str | None,
    prereleases: bool,
    exhaustive: bool,
    commits: bool,
    repository: str | None,
    subdirectory: str,
    publish: bool,
    probing: Probing,
    case_folders: tuple[str, ...],
    output_format: str,
) -> Status:
    """Find the releases, or the commits, that broke and fixed a case or script.

    With no TARGET, it takes every case that is about --pkg.
    """
    from repro.cli.inputs import open_catalog
    from repro.cli.report.bisect import bisect_report
    from repro.cli.report.commits import commits_report
    from repro.cli.report.emit import emit_all
    from repro.registry.catalog import load_catalog
    from repro.runner.bisecting import Bisection, Scope
    from repro.runner.commits.bisecting import Source
    from repro.runner.targets import bisect_targets

    catalog = load_catalog(case_folders) if names else open_catalog(case_folders)
    targets = [(catalog.case_or_file if publish else catalog.target)(name) for name in names] or [
        *catalog.about(package)
    ]
    scope = Scope(package=package, bad=bad, first=first, last=last, exhaustive=exhaustive, prereleases=prereleases)
    searched = option_words(("--pkg", package), ("--bad", bad), ("--from", first), ("--to", last))
    searched += option_words(("--exhaustive", exhaustive), ("--pre", prereleases))
    with probing.session() as session:
        results = bisect_targets(
            session, targets, scope, Source(repository, subdirectory), probing.options(), commits, publish
        )
        reports = (
            bisect_report(result, target, [*searched, *probing.words()])
            if isinstance(result, Bisection)
            else commits_report(result, target, probing.words())
            for result, target in zip(results, targets, strict=True)
        )
        return emit_all(reports, output_format)
