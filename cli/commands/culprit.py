from datetime import date
from functools import partial

import click

from repro.cli.options import cases_option, reporting
from repro.cli.probing import (
    Probing,
    ProbingCommand,
    command_options,
    fresh_option,
    measure_options,
    probing_options,
    variant_option,
)
from repro.cli.report.culprit import all_tests_report, culprit_report
from repro.cli.report.model import Report
from repro.registry.case import BareScript
from repro.registry.catalog import Catalog
from repro.registry.stated import read_environment
from repro.runner.culprit.finding import find_culprit
from repro.runner.culprit.sides import read_good
from repro.runner.measure import for_each_failing_test
from repro.runner.projects import NotebookCommand


@click.command("culprit", cls=ProbingCommand)
@click.argument("name", metavar="[TARGET] [-- SCRIPT ARGUMENTS]", required=False)
@command_options
@measure_options
@click.option(
    "--good", metavar="ENV|DATE", required=True, help="Where it worked, or a day on which it did: 2024-06-30."
)
@click.option(
    "--bad",
    metavar="ENV",
    help="Where it fails. Default: the versions that the target states, or your current environment.",
)
@fresh_option
@variant_option
@probing_options
@cases_option
@reporting
def command(name: str | None, good: str, bad: str | None, probing: Probing, catalog: Catalog) -> Report:
    """ENV is a virtual environment, an interpreter, a lock file, or a file with the output of `pip freeze`, `pip list`,
    `conda list` or `transformers env`, even in the middle of a bug report.
    """
    asked, working = probing.target(catalog, name), read_good(good, probing.python)
    own = asked.notebook if isinstance(asked, NotebookCommand) else asked
    stated = own.stated if isinstance(own, BareScript) and bad is None else None
    failing = stated or read_environment(bad, probing.python)
    with probing.session() as session:
        options = probing.options()
        target = session.target(asked, options, [failing, *([] if isinstance(working, date) else [working])])
        search = partial(find_culprit, session, good=working, bad=failing, options=options)
        results = list(for_each_failing_test(search, target, session.observer))
    return all_tests_report(
        [culprit_report(result, target, probing.words(), probing.measure_words()) for result in results]
    )
