import click

from repro.cli.options import cases_option, output_options
from repro.cli.probing import (
    Probing,
    ProbingCommand,
    command_options,
    fresh_option,
    measure_options,
    probing_options,
    variant_option,
)
from repro.cli.report.emit import emit
from repro.cli.report.explain import explain_report, nothing_to_explain
from repro.cli.status import Status
from repro.cli.terminal import note
from repro.registry.catalog import Catalog
from repro.registry.conclusions import publish_conclusion
from repro.registry.errors import Inconclusive
from repro.runner.explaining.explain import DEFAULT_TRIALS, Comparison, explain


@click.command("explain", cls=ProbingCommand)
@click.argument("name", metavar="[TARGET] [-- SCRIPT ARGUMENTS]", required=False)
@command_options
@click.option("--pkg", "package", metavar="P", required=True, help="The package whose code is compared.")
@click.option("--from", "old", metavar="V", required=True, help="The older release.")
@click.option("--to", "new", metavar="V", required=True, help="The newer release.")
@click.option(
    "--trials", type=click.IntRange(min=0), metavar="N", help="Grafts to try at most. Default: 60. With 0, only rank."
)
@click.option("--top", type=click.IntRange(min=0), default=5, metavar="N", help="Diffs to show if none is confirmed.")
@click.option("--publish", is_flag=True, help="Also write the explanation beside the case, in results/.")
@measure_options
@fresh_option
@variant_option
@probing_options
@cases_option
@output_options
def command(
    name: str | None,
    package: str,
    old: str,
    new: str,
    trials: int | None,
    top: int,
    publish: bool,
    probing: Probing,
    catalog: Catalog,
    output_format: str,
) -> Status:
    """The bug must show in one of the two, and the other must pass. No clone is needed."""
    asked = probing.target(catalog, name, package)
    if publish and name is None:
        raise click.UsageError("--publish is for cases.")
    case = catalog.case_or_file(name) if publish and name else None
    comparison = Comparison(package, old, new, DEFAULT_TRIALS if trials is None else trials)
    with probing.session() as session:
        options = probing.options()
        target = session.target(asked, options)
        try:
            explanation = explain(session, target, comparison, options)
        except Inconclusive as reason:
            return emit(nothing_to_explain(target.id, reason, session.prober.probes_run), output_format)
    status = emit(explain_report(explanation, target.id, session.prober.probes_run, top), output_format)
    if case:
        note(f"Published in {publish_conclusion(case, explanation)}")
    return status
