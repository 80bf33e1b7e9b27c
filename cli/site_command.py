"""`repro site`."""

import click

from repro.cli.options import cases_option, json_option


@click.command("site")
@click.option("--out", default="repro-site", show_default=True, metavar="DIR", help="Where to write it.")
@click.option("--serve", is_flag=True, help="Then serve it, to this machine only, until Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65535), help="For --serve.  [default: 8000, or a free one]")
@click.option("--base-url", metavar="URL", help="Where it will be hosted, so that feeds get absolute links.")
@click.option("--published-only", is_flag=True, help="Leave out the results in your own store.")
@cases_option
@json_option
def command(
    out: str,
    serve: bool,
    port: int | None,
    base_url: str | None,
    published_only: bool,
    case_folders: tuple[str, ...],
    as_json: bool,
) -> None:
    """Build the static site: search, upgrade view, timelines and evidence."""
    from contextlib import nullcontext, suppress
    from pathlib import Path

    from repro.cli import terminal
    from repro.registry.knowledge import existing_store
    from repro.registry.util.words import counted
    from repro.site.build import build_site
    from repro.site.serve import site_server

    if port is not None and not serve:
        raise click.UsageError("--port needs --serve.")
    catalog = terminal.open_catalog(case_folders)
    with nullcontext() if published_only else existing_store() as store:
        site = build_site(catalog, Path(out).resolve(), store, base_url)
    if as_json:
        terminal.say_json({"index": str(site.index), "cases": site.cases, "pages": site.pages})
    tell = terminal.note if as_json else terminal.say
    tell(
        f"Wrote {counted(site.pages, 'page')} on {counted(site.cases, 'case')} of {counted(site.packages, 'package')}."
    )
    if not serve:
        tell("Open ", (site.index.as_uri(), "bold"))
        return
    with site_server(site.index.parent, port) as server, suppress(KeyboardInterrupt):
        tell("Serving at ", (f"http://127.0.0.1:{server.server_port}/", "bold"), " until Ctrl-C.")
        server.serve_forever()
