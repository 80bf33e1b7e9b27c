from pathlib import Path

import click

from repro.cli.options import output_options
from repro.cli.probing import Probing, ProbingCommand, env_option, probing_options
from repro.cli.status import Status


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
@output_options
def command(
    script: Path,
    package: str | None,
    bad: str | None,
    title: str | None,
    source: str | None,
    out: Path | None,
    probing: Probing,
    output_format: str,
) -> Status:
    """Turn a script into a case, having seen it fail."""
    from repro.cli.report.emit import emit
    from repro.cli.report.upkeep import new_report
    from repro.registry.case import load_target
    from repro.runner.authoring import Draft, new_case

    target, filename = load_target(script), f"{script.stem.lower().replace('_', '-')}.py"
    destination = out if out and out.suffix == ".py" else (out or Path("cases")) / filename
    draft = Draft(package=package, bad=bad, title=title, source=source)
    with probing.session() as session:
        case = new_case(session, target, destination, draft, probing.options())
    return emit(new_report(case), output_format)
