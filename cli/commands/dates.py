import shlex
from pathlib import Path

import click

from repro.cli.progress import Progress
from repro.cli.terminal import say
from repro.registry.stated import read_environment
from repro.registry.util import counted
from repro.runner.saving_dates import save_dates
from repro.runner.session import Session


@click.command("dates")
@click.argument("packages", metavar="[PACKAGE...]", nargs=-1)
@click.option("--env", "environments", metavar="ENV", multiple=True, help="Also every package of this environment.")
@click.option("--out", required=True, type=click.Path(path_type=Path, dir_okay=False), help="The file to add them to.")
def command(packages: tuple[str, ...], environments: tuple[str, ...], out: Path) -> None:
    """Run it where the index has dates. It covers the packages named and what they have depended on."""
    if not packages and not environments and not out.exists():
        raise click.UsageError("Name a package, or give --env.")
    listed = [name for source in environments for name in read_environment(source).packages]
    with Progress() as progress, Session(observer=progress) as session:
        saved = save_dates(session, packages, out, listed)
    say(f"{out} holds the dates of {counted(len(saved), 'package')}. Use it with --dates-from {shlex.quote(str(out))}.")
