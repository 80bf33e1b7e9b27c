import click

from repro.cli.options import json_option


@click.command("gc")
@click.option(
    "--budget", metavar="SIZE", help="Keep at most this much, like 10GB. Default: REPRO_DISK_BUDGET, or 30GB."
)
@click.option("--all", "everything", is_flag=True, help="Remove every environment that is not in use.")
@click.option("--uv-cache", is_flag=True, help="Also prune the cache that UV_CACHE_DIR names, which is yours.")
@click.option("--docker", is_flag=True, help="Also collect in Docker. That is the default once probes have run there.")
@json_option
def command(budget: str | None, everything: bool, uv_cache: bool, docker: bool, as_json: bool) -> None:
    """Free disk, least recently used environments first. Results are kept."""
    from dataclasses import asdict

    from repro.cli.terminal import say, say_json, warn
    from repro.registry.errors import HostFault
    from repro.registry.filesystem import Home
    from repro.registry.util.sizes import format_size, parse_size
    from repro.registry.util.words import counted
    from repro.runner.collecting import collect_docker_garbage, collect_garbage, docker_mark

    limit = 0 if everything else parse_size(budget) if budget else None
    result, in_docker = collect_garbage(limit, uv_cache), None
    if docker or docker_mark(Home.locate()).exists():
        try:
            in_docker = collect_docker_garbage(limit)
        except HostFault as fault:
            if docker:
                raise
            warn(f"Docker's copy was left as it is. {fault.message}")
    if as_json:
        say_json(asdict(result) | {"docker": in_docker and asdict(in_docker)})
        return
    freed = format_size(max(0, result.bytes_before - result.bytes_after))
    say(f"Removed {counted(result.environments_removed, 'environment')} and freed {freed}.")
    say(f"Kept {counted(result.environments_kept, 'environment')}; {format_size(result.bytes_after)} is in use.")
    if in_docker:
        freed = format_size(max(0, in_docker.bytes_before - in_docker.bytes_after))
        say(
            f"In Docker: removed {counted(in_docker.environments_removed, 'environment')} ({freed})",
            f" and {counted(in_docker.images_removed, 'image')}; {format_size(in_docker.bytes_after)} is in use.",
        )
    if not result.uv_cache_counted:
        say("Files linked from the cache in UV_CACHE_DIR are not counted; --uv-cache prunes it too.")
    elif not everything:
        say("--budget SIZE keeps less, and --all nothing.")
