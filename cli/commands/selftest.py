import json
from pathlib import Path

import click

from repro.cli.options import cases_option, reporting
from repro.cli.probing import Probing, host_options, offline_options
from repro.cli.progress import Progress
from repro.cli.report.model import Report
from repro.cli.report.selftest import selftest_report
from repro.registry.catalog import Catalog
from repro.registry.util import write_atomically
from repro.runner.selftest import self_test


@click.command("selftest")
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False, writable=True),
    default="repro-selftest.json",
    show_default=True,
    help="The file to write.",
)
@offline_options
@host_options
@cases_option
@reporting
def command(out: Path, probing: Probing, catalog: Catalog) -> Report:
    """It runs `doctor`, four cases and one short bisection. With a GPU, give --device cuda. The file that it writes
    holds no path, address or secret.
    """
    if not out.parent.is_dir():
        raise click.UsageError(f"There is no folder {out.parent} for --out.")
    with Progress() as progress:
        result = self_test(catalog, probing.settings(), probing.options(), progress)
    record = result.record()
    write_atomically(out, json.dumps(record, indent=2) + "\n")
    return selftest_report(result, record, out)
