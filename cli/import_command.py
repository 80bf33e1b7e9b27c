"""`repro import`."""

import click

from repro.cli.options import cases_option, json_option


@click.command("import")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@cases_option
@json_option
def command(files: tuple[str, ...], case_folders: tuple[str, ...], as_json: bool) -> None:
    """Merge results from `repro export` into your store.

    Reads standard input without a FILE. Nothing is replaced or stored twice, and a bad line imports nothing.
    """
    from repro.cli import terminal
    from repro.cli.reading import read_input
    from repro.registry.exchange import MAX_FILE_BYTES
    from repro.registry.filesystem import Home
    from repro.registry.store import Store
    from repro.registry.transfer import import_results
    from repro.registry.util.words import counted

    catalog = terminal.open_catalog(case_folders)
    texts = [read_input(name, MAX_FILE_BYTES) for name in files or [None]]
    with Store(Home.locate().database) as store:
        imported = import_results(store, texts)
    if as_json:
        terminal.say_json({"results": imported.attempts, "new": imported.new})
    else:
        terminal.say(
            f"Imported {counted(imported.new, 'new result')}; {imported.attempts - imported.new:,} already here."
        )
    if strangers := imported.codes - {case.script.digest for case in catalog.cases.values()}:
        terminal.note(
            f"Some are of {counted(len(strangers), 'script')} that no case here has as its code. "
            "They are kept, and show once such a case is there."
        )
