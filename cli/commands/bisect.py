from collections.abc import Iterator
from typing import Any

import click

from repro.cli.options import cases_option, range_options, reporting, repository_options
from repro.cli.probing import (
    Probing,
    ProbingCommand,
    command_options,
    env_option,
    fresh_option,
    measure_options,
    offline_options,
    probing_options,
    variant_option,
)
from repro.cli.report.base import on_base
from repro.cli.report.bisect import bisect_report
from repro.cli.report.commits import commits_report
from repro.cli.report.model import Report
from repro.registry.catalog import Catalog
from repro.runner.bisecting import Bisection, Scope
from repro.runner.commits.bisecting import Source
from repro.runner.targets import bisect_targets


@click.command("bisect", cls=ProbingCommand)
@click.argument("names", metavar="[TARGET...] [-- SCRIPT ARGUMENTS]", nargs=-1)
@click.option("--pkg", "package", metavar="P", required=True, help="The package whose releases are searched.")
@click.option("--bad", metavar="V", help="A release where it fails. The search starts, and learns the symptom, there.")
@click.option("--good", metavar="V", help="With --measure, the release that --bad differs from. It may be newer.")
@measure_options
@command_options
@range_options
@click.option("--exhaustive", is_flag=True, help="Try every release, which finds a bug that came and went twice.")
@click.option("--commits", is_flag=True, help="Search commits: from --from to --to, or on from each release boundary.")
@repository_options
@click.option("--publish", is_flag=True, help="With --commits, also write the answer beside the case, in results/.")
@fresh_option
@variant_option
@env_option
@offline_options
@probing_options
@cases_option
@reporting
def command(
    names: tuple[str, ...],
    commits: bool,
    repository: str | None,
    subdirectory: str,
    publish: bool,
    probing: Probing,
    catalog: Catalog,
    **searched: Any,
) -> Iterator[Report]:
    """With no TARGET, it takes every case that is about --pkg."""
    scope, source = Scope(**searched), Source(repository, subdirectory)
    if publish and probing.command is not None:
        raise click.UsageError("--publish is for cases.")
    asked = list(map(catalog.case_or_file, names)) if publish else probing.targets(catalog, names, scope.package)
    with probing.session() as session:
        options = probing.options()
        targets = [session.target(target, options) for target in asked or catalog.about(scope.package)]
        for target, result in bisect_targets(session, targets, scope, source, options, commits, publish):
            if isinstance(result, Bisection):
                report = bisect_report(result, target, scope, probing.words(), probing.measure_words())
            else:
                report = commits_report(result, target, source, probing.words(), probing.measure_words())
            yield on_base(report, session.planner, [target], probing.variant)
