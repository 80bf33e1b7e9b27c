from typing import Literal

import click

from repro.cli.options import output_options
from repro.cli.probing import where_options
from repro.cli.status import Status


@click.command("doctor")
@where_options
@output_options
def command(backend: str, device: Literal["cpu", "cuda"], scheduler: str | None, output_format: str) -> Status:
    """Check uv, Pythons, the index, disk, Docker and GPUs.

    It exits 4 if something is wrong that probes would need with these options.
    """
    from repro.cli.report.emit import emit
    from repro.cli.report.upkeep import doctor_report
    from repro.runner.backends.choice import Where
    from repro.runner.doctor import examine

    return emit(doctor_report(list(examine(Where(backend, device, scheduler)))), output_format)
