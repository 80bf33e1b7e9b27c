import click

from repro.cli.options import reporting, version_range_options
from repro.cli.progress import Progress
from repro.cli.report.api import api_report
from repro.cli.report.model import Report
from repro.runner.reading.choosing import Wanted
from repro.runner.reading.on_demand import history_of_name


@click.command("api")
@click.argument("name")
@click.option("--pkg", "package", metavar="NAME", help="The package, if it is not named like its module.")
@version_range_options
@reporting
def command(name: str, package: str | None, first: str | None, last: str | None) -> Report:
    """NAME is like transformers.Trainer.log, 'trl.SFTTrainer(tokenizer)', a command, a model type or a package.

    The answer is read from the releases' files, and nothing is run. A package that repro has not read yet is read
    from the index first. --from and --to widen what is read.
    """
    with Progress() as progress:
        return api_report(history_of_name(name, package, Wanted(first, last), observer=progress))
