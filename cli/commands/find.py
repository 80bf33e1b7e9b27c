import click

from repro.cli.options import cases_option, output_options
from repro.cli.status import Status
from repro.registry.errors import InputError


@click.command("find")
@click.argument("file", required=False)
@click.option("--text", "-t", metavar="TEXT", help="An error message or a few words, in place of FILE.")
@cases_option
@output_options
def command(file: str | None, text: str | None, case_folders: tuple[str, ...], output_format: str) -> Status:
    """Look up a traceback or bug report among the known cases.

    Reads standard input without a FILE.
    """
    from repro.cli.inputs import open_catalog, read_input
    from repro.cli.report.emit import emit
    from repro.cli.report.find import find_report
    from repro.registry.knowledge import existing_store
    from repro.registry.lookup import find_cases
    from repro.registry.lookup.matching import MAX_TEXT_CHARACTERS

    if text is not None and file is not None:
        raise click.UsageError("Give a FILE or --text, not both.")
    if text is None:
        try:
            text, _ = read_input(
                file, MAX_TEXT_CHARACTERS, errors="replace"
            )  # A stray byte in a log is no reason to stop.
        except InputError as error:
            remedy = "Give it the end of a long log, or search by words with --text."
            raise InputError(error.message, error.remedy or remedy) from error
    if not text.strip():
        raise InputError("There is no text to look up.", "A traceback goes to standard error: pipe it with 2>&1.")
    catalog = open_catalog(case_folders)
    with existing_store() as store:
        found = find_cases(text, catalog.cases.values(), store)
    return emit(find_report(found, len(catalog.cases)), output_format)
