from pathlib import Path

import click

from repro.cli.options import cases_option, reporting
from repro.cli.probing import Probing, ProbingCommand, host_options
from repro.cli.report.check import check_report
from repro.cli.report.model import Report
from repro.registry.catalog import Catalog
from repro.registry.checking import check_upgrade
from repro.registry.checking.ignore import parse_ignored, project_file, read_ignored
from repro.registry.knowledge import existing_store
from repro.registry.lookup import load_profiles
from repro.registry.stated import read_environment


@click.command("check", cls=ProbingCommand)
@click.argument("more", nargs=-1, metavar="[--to REQ... | --to-env ENV]")
@click.option("--env", "source", metavar="ENV", help="A venv, freeze, lock file or report. Default: the current one.")
@click.option(
    "--to", "requirements_to", metavar="REQ", multiple=True, help="Like peft==0.20.0, or peft for the newest."
)
@click.option("--to-env", "target", metavar="ENV", help="The whole environment after the upgrade.")
@click.option("--strict", is_flag=True, help="Exit 3 if no result covers a case on the new release.")
@click.option("--ignore", "ignored", metavar="ID=REASON", multiple=True, help="Set a case aside. Repeatable.")
@click.option("--config", metavar="FILE", help="Read [tool.repro.ignore] here, not in the nearest pyproject.toml.")
@click.option("--verify", is_flag=True, help="Run the relevant cases in the exact environments before and after.")
@click.option("--script", "scripts", metavar="PATH", multiple=True, help="Run this too. Implies --verify. Repeatable.")
@host_options
@cases_option
@reporting
def command(
    more: tuple[str, ...],
    source: str | None,
    requirements_to: tuple[str, ...],
    target: str | None,
    strict: bool,
    ignored: tuple[str, ...],
    config: str | None,
    verify: bool,
    scripts: tuple[str, ...],
    probing: Probing,
    catalog: Catalog,
) -> Report:
    """Exits 1 if it newly hits a known case, so it can gate a pull request. Nothing is run without --verify."""
    if bool(requirements_to) == (target is not None) or (more and not requirements_to):
        raise click.UsageError("Give either --to REQ... or --to-env ENV.")
    if probing.arguments and not scripts:
        raise click.UsageError("What follows `--` is for a --script.")
    settings = Path(config) if config is not None else project_file(Path.cwd())
    ignore = (read_ignored(settings) if settings else {}) | parse_ignored(ignored)
    own_scripts = [catalog.target(name) for name in scripts]
    before = read_environment(source)
    to = (*requirements_to, *more) if target is None else read_environment(target)
    with existing_store() as store:
        check = check_upgrade(load_profiles(catalog.cases.values(), store), before, to, probing.device, ignore)
    if verify or scripts:
        from repro.runner.verify import verify_upgrade

        with probing.session() as session:
            check = verify_upgrade(session, check, own_scripts, probing.options())
    return check_report(check, strict)
