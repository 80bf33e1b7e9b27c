from pathlib import Path

import click

from repro.cli.options import reporting
from repro.cli.probing import Probing, ProbingCommand, env_option, probing_options
from repro.cli.report.model import Report
from repro.cli.report.upkeep import new_report
from repro.registry.case import load_target
from repro.runner.authoring import Draft, new_case


@click.command("new", cls=ProbingCommand)
@click.argument("script", type=click.Path(path_type=Path))
@click.option("--pkg", "package", metavar="P", help="The package that the case is about.")
@click.option(
    "--bad", metavar="V", help="A release where it fails. Default: the pinned one, else the newest that does."
)
@click.option("--title", help="One line that says what goes wrong.")
@click.option("--source", metavar="URL", help="The public report.")
@click.option("--out", type=click.Path(path_type=Path), help="The file or folder to write. Default: cases/.")
@env_option
@probing_options
@reporting
def command(script: Path, out: Path | None, probing: Probing, **draft: str | None) -> Report:
    target, filename = load_target(script), f"{script.stem.lower().replace('_', '-')}.py"
    destination = out if out and out.suffix == ".py" else (out or Path("cases")) / filename
    with probing.session() as session:
        case = new_case(session, target, destination, Draft(**draft), probing.options())
    return new_report(case)
