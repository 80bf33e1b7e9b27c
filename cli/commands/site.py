from contextlib import nullcontext, suppress
from pathlib import Path
from typing import get_args

import click

from repro.cli.inputs import without_damaged_cases
from repro.cli.options import cases_option, output_options
from repro.cli.report.emit import emit
from repro.cli.report.upkeep import site_report
from repro.cli.status import Status
from repro.registry.api.library import ApiHistory
from repro.registry.cache import LookupCache
from repro.registry.catalog import Catalog
from repro.registry.grids import load_grids
from repro.registry.knowledge import existing_store
from repro.registry.model import Device
from repro.site.build import build_site
from repro.site.serve import site_server


@click.command("site")
@click.option("--out", default="repro-site", show_default=True, metavar="DIR", help="Where to write it.")
@click.option("--serve", is_flag=True, help="Then serve it, to this machine only, until Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65535), help="For --serve.  [default: 8000, or a free one]")
@click.option("--base-url", metavar="URL", help="Where it will be hosted, so that feeds get absolute links.")
@click.option("--published-only", is_flag=True, help="Leave out the results in your own store.")
@click.option(
    "--api-history/--no-api-history",
    default=True,
    help="Include what was read from releases, which is most of the site's size.  [default: include]",
)
@cases_option
@output_options
def command(
    out: str,
    serve: bool,
    port: int | None,
    base_url: str | None,
    published_only: bool,
    api_history: bool,
    catalog: Catalog,
    output_format: str,
) -> Status:
    if port is not None and not serve:
        raise click.UsageError("--port needs --serve.")
    history, cache = ApiHistory.locate() if api_history else None, LookupCache.locate()
    with nullcontext() if published_only else existing_store() as store:
        grids = [grid for device in get_args(Device) for grid in load_grids(catalog.folders, store, cache, device)]
        site = without_damaged_cases(
            catalog, lambda known: build_site(known, Path(out).resolve(), store, base_url, history, cache, grids)
        )
    if not serve:
        return emit(site_report(site, site.index.as_uri()), output_format)
    with site_server(site.index.parent, port) as server, suppress(KeyboardInterrupt):
        emit(site_report(site, f"http://127.0.0.1:{server.server_port}/"), output_format)
        server.serve_forever()
    return Status.ANSWERED
