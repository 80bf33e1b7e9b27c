from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from repro.cli.options import cases_option, range_options, reporting
from repro.cli.probing import (
    Probing,
    access_options,
    base_option,
    command_options,
    env_option,
    host_options,
    package_options,
    variant_option,
)
from repro.cli.progress import Progress
from repro.cli.report.bundle import bundle_report
from repro.cli.report.model import Report
from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.util import package_name
from repro.runner.bisecting import Scope
from repro.runner.bundling import make_bundle


@click.command("bundle")
@click.argument("names", metavar="TARGET...", nargs=-1)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder to make, or to add to.")
@click.option("--pkg", "package", metavar="P", help="For a search of this package. Default with a range: the cases'.")
@range_options
@click.option("--platform", metavar="NAME", help="That of the other machine, like linux-x86_64-glibc2.35.")
@base_option
@command_options
@variant_option
@env_option
@package_options
@access_options
@host_options
@cases_option
@reporting
def command(
    names: tuple[str, ...],
    out: Path,
    package: str | None,
    platform: str | None,
    probing: Probing,
    catalog: Catalog,
    **searched: Any,
) -> Report:
    """Without --pkg or a range, it is for `repro run` alone. Here --base may also be the other machine's
    `pip list --format=freeze`, with --python.
    """
    if not (targets := probing.targets(catalog, names, package)):
        raise click.UsageError("Give a TARGET or --command.")
    if package is None and any(searched.values()):
        subjects = {target.package if isinstance(target, Case) else None for target in targets}
        if len(subjects) > 1 or not (package := subjects.pop()):
            raise click.UsageError("Say with --pkg whose releases the range means.")
    scope = Scope(package=package_name(package), **searched) if package else None
    with Progress() as progress:
        made = make_bundle(out, targets, scope, probing.options(), platform, probing.settings(), progress)
    there = replace(probing, base="PYTHON") if made.base and not made.base.interpreter else probing
    return bundle_report(made, names, scope, there.words())
