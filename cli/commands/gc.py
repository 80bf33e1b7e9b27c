import click

from repro.cli.options import reporting
from repro.cli.progress import Progress
from repro.cli.report.model import Report
from repro.cli.report.upkeep import gc_report
from repro.registry.util import parse_size
from repro.runner.collecting import collect_everywhere


@click.command("gc")
@click.option(
    "--budget", metavar="SIZE", help="Keep at most this much, like 10GB. Default: REPRO_DISK_BUDGET, or 30GB."
)
@click.option("--all", "everything", is_flag=True, help="Remove every environment that is not in use.")
@click.option("--uv-cache", is_flag=True, help="Also prune the cache that UV_CACHE_DIR names, which is yours.")
@click.option("--docker", is_flag=True, help="Also collect in Docker. That is the default once probes have run there.")
@reporting
def command(budget: str | None, everything: bool, uv_cache: bool, docker: bool) -> Report:
    limit = 0 if everything else parse_size(budget) if budget else None
    return gc_report(*collect_everywhere(limit, uv_cache, docker, Progress()), everything)
