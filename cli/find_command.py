"""`repro find`."""

import click

from repro.cli.options import cases_option, json_option


@click.command("find")
@click.argument("file", required=False)
@click.option("--text", "-t", metavar="TEXT", help="An error message or a few words, in place of FILE.")
@cases_option
@json_option
def command(file: str | None, text: str | None, case_folders: tuple[str, ...], as_json: bool) -> None:
    """Look up a traceback or bug report among the known cases.

    Reads standard input without a FILE.
    """
    from repro.cli import find_output, terminal
    from repro.cli.reading import read_input
    from repro.registry.errors import InputError
    from repro.registry.knowledge import existing_store
    from repro.registry.lookup import find_cases
    from repro.registry.lookup.matching import MAX_TEXT_CHARACTERS

    if text is not None and file is not None:
        raise click.UsageError("Give a FILE or --text, not both.")
    if text is None:
        try:
            text, _ = read_input(file, MAX_TEXT_CHARACTERS, lenient=True)
        except InputError as error:
            remedy = "Give it the end of a long log, or search by words with --text."
            raise InputError(error.message, error.remedy or remedy) from error
    if not text.strip():
        raise InputError("There is no text to look up.", "A traceback goes to standard error: pipe it with 2>&1.")
    catalog = terminal.open_catalog(case_folders)
    with existing_store() as store:
        found = find_cases(text, catalog.cases.values(), store)
    if as_json:
        terminal.say_json(find_output.as_json(found, len(catalog.cases)))
    else:
        find_output.show(found, len(catalog.cases))
