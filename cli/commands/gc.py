import click

from repro.cli.options import output_options
from repro.cli.status import Status


@click.command("gc")
@click.option(
    "--budget", metavar="SIZE", help="Keep at most this much, like 10GB. Default: REPRO_DISK_BUDGET, or 30GB."
)
@click.option("--all", "everything", is_flag=True, help="Remove every environment that is not in use.")
@click.option("--uv-cache", is_flag=True, help="Also prune the cache that UV_CACHE_DIR names, which is yours.")
@click.option("--docker", is_flag=True, help="Also collect in Docker. That is the default once probes have run there.")
@output_options
def command(budget: str | None, everything: bool, uv_cache: bool, docker: bool, output_format: str) -> Status:
    """Free disk, least recently used environments first. Results are kept."""
    from repro.cli.progress import Progress
    from repro.cli.report.emit import emit
    from repro.cli.report.upkeep import gc_report
    from repro.registry.util.sizes import parse_size
    from repro.runner.collecting import collect_everywhere

    limit = 0 if everything else parse_size(budget) if budget else None
    return emit(gc_report(*collect_everywhere(limit, uv_cache, docker, Progress()), everything), output_format)
