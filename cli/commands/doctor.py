from typing import Literal

import click

from repro.cli.options import reporting
from repro.cli.probing import where_options
from repro.cli.report.model import Report
from repro.cli.report.upkeep import doctor_report
from repro.runner.backends.choice import Where
from repro.runner.doctor import examine


@click.command("doctor")
@where_options
@reporting
def command(backend: str, device: Literal["cpu", "cuda"], scheduler: str | None) -> Report:
    """It exits 4 if something is wrong that probes would need with these options."""
    return doctor_report(list(examine(Where(backend, device, scheduler))))
