import click

from repro.cli.options import cases_option, reporting
from repro.cli.probing import Probing, ProbingCommand, fresh_option, probing_options, variant_option
from repro.cli.report.culprit import culprit_report
from repro.cli.report.model import Report
from repro.registry.catalog import Catalog
from repro.registry.stated import read_environment
from repro.runner.culprit.finding import find_culprit
from repro.runner.culprit.sides import read_good


@click.command("culprit", cls=ProbingCommand)
@click.argument("name", metavar="TARGET [-- SCRIPT ARGUMENTS]")
@click.option(
    "--good", metavar="ENV|DATE", required=True, help="Where it worked, or a day on which it did: 2024-06-30."
)
@click.option("--bad", metavar="ENV", help="Where it fails. Default: your current environment.")
@fresh_option
@variant_option
@probing_options
@cases_option
@reporting
def command(name: str, good: str, bad: str | None, probing: Probing, catalog: Catalog) -> Report:
    """ENV is a virtual environment, an interpreter, a lock file, or a file with the output of `pip freeze`, `pip list`,
    `conda list` or `transformers env`, even in the middle of a bug report.
    """
    target = catalog.target(name)
    working, failing = read_good(good, probing.python), read_environment(bad, probing.python)
    with probing.session() as session:
        result = find_culprit(session, target, working, failing, probing.options())
    return culprit_report(result, target, probing.words())
