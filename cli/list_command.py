import click

from repro.cli.options import cases_option, json_option


@click.command("list")
@click.option("--pkg", "package", metavar="P", help="Only the cases about this package.")
@cases_option
@json_option
def command(package: str | None, case_folders: tuple[str, ...], as_json: bool) -> None:
    """List the cases, and what is known of each."""
    from repro.cli.terminal import open_catalog, say, say_json
    from repro.registry.history import history_of
    from repro.registry.history.summary import summarise
    from repro.registry.knowledge import existing_store, records_for

    catalog = open_catalog(case_folders)
    cases = catalog.about(package) if package else list(catalog.cases.values())
    rows = []
    with existing_store() as store:
        for case in cases:
            summary = summarise(history_of(case, records_for(case, store)))
            rows.append({"id": case.id, "package": case.package, "title": case.table.title, "verdict": str(summary)})
            if not as_json:
                say((case.id, "bold"), f"  {case.package}: {summary}")
                say((f"  {' '.join(case.table.title.split())}", "dim"))
    if as_json:
        say_json({"cases": rows, "malformed": {case_id: str(error) for case_id, error in catalog.malformed.items()}})
