from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from repro.cli.options import cases_option, reporting_with_annotations
from repro.cli.probing import Probing, ProbingCommand, access_options, command_options, host_options
from repro.cli.progress import Progress
from repro.cli.report.check import check_report
from repro.cli.report.model import Report
from repro.registry.api.library import ApiHistory
from repro.registry.cache import LookupCache
from repro.registry.catalog import Catalog
from repro.registry.checking.ignore import is_project, parse_ignored, project_file, read_ignored
from repro.registry.checking.project import check_project, read_project
from repro.registry.grids import load_grids
from repro.registry.knowledge import existing_store
from repro.registry.lookup import load_profiles
from repro.registry.stated import read_environment
from repro.runner.reading.for_upgrade import checked_after_reading


@click.command("check", cls=ProbingCommand)
@click.argument("more", nargs=-1, metavar="[--to REQ... | --to-env ENV]")
@click.option("--env", "source", metavar="ENV", help="A venv, freeze, lock file or report. Default: the current one.")
@click.option(
    "--to", "requirements_to", metavar="REQ", multiple=True, help="Like peft==0.20.0, or peft for the newest."
)
@click.option("--to-env", "target", metavar="ENV", help="The whole environment after the upgrade.")
@click.option("--code", "paths", metavar="PATH", multiple=True, help="Your files, folders or notebooks. Repeatable.")
@click.option("--exclude", "patterns", metavar="PATTERN", multiple=True, help="Leave these out of --code. Repeatable.")
@click.option(
    "--read/--no-read",
    default=None,
    help="For --code, read every package that it imports from the index, or none. Default: what is new or small.",
)
@click.option("--strict", is_flag=True, help="Exit 3 if no result covers a case on the new release.")
@click.option("--ignore", "ignored", metavar="ID=REASON", multiple=True, help="Set a case aside. Repeatable.")
@click.option("--config", metavar="FILE", help="Read [tool.repro] here, not in the nearest pyproject.toml.")
@click.option("--verify", is_flag=True, help="Run the relevant cases in the exact environments before and after.")
@click.option("--script", "scripts", metavar="PATH", multiple=True, help="Run this too. Implies --verify. Repeatable.")
@command_options
@access_options
@host_options
@cases_option
@reporting_with_annotations
def command(
    more: tuple[str, ...],
    source: str | None,
    requirements_to: tuple[str, ...],
    target: str | None,
    paths: tuple[str, ...],
    patterns: tuple[str, ...],
    read: bool | None,
    strict: bool,
    ignored: tuple[str, ...],
    config: str | None,
    verify: bool,
    scripts: tuple[str, ...],
    probing: Probing,
    catalog: Catalog,
) -> Report:
    """Exits 1 if it newly hits a known case, or breaks a pair of a grid or your --code, so it can gate a change.

    Nothing is run without --verify.
    """
    if bool(requirements_to) == (target is not None) or (more and not requirements_to):
        raise click.UsageError("Give either --to REQ... or --to-env ENV.")
    runs_own = bool(scripts) or probing.command is not None
    if probing.arguments and not runs_own:
        raise click.UsageError("What follows `--` is for a --script.")
    if (probing.includes or probing.variables or probing.hub or probing.extras or probing.omitted) and not runs_own:
        raise click.UsageError("--include, --pass-env, --hub, --extra and --omit are for --script or --command.")
    if (patterns or read) and not paths:
        raise click.UsageError("--exclude and --read are for --code.")
    settings = Path(config) if config is not None else project_file(Path.cwd())
    ignore = (read_ignored(settings) if settings else {}) | parse_ignored(ignored)
    asked = probing.targets(catalog, scripts) if runs_own else []
    before = read_environment(source)
    to = (*requirements_to, *more) if target is None else read_environment(target)
    history = ApiHistory.locate()
    code = read_project(paths, before, history, patterns, settings) if paths else None
    with existing_store() as store:
        profiles = load_profiles(catalog.cases.values(), store, LookupCache.locate())
        grids = load_grids(catalog.folders, store, LookupCache.locate(), probing.device)
    with Progress() as progress:
        look_up = partial(check_project, profiles, before, to, history, code, probing.device, ignore, grids)
        check = checked_after_reading(look_up, history, read, progress)
    if verify or runs_own:
        from repro.runner.verify import verify_upgrade

        with probing.session() as session:
            options = probing.options()
            own = [session.target(target, options, [check.cases.before, check.cases.after]) for target in asked]
            check = replace(check, cases=verify_upgrade(session, check.cases, own, options))
    return check_report(check, strict, in_project=is_project(Path.cwd()))
