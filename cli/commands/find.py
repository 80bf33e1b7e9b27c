from dataclasses import replace

import click

from repro.cli.inputs import read_input, without_damaged_cases
from repro.cli.options import cases_option, reporting
from repro.cli.progress import Progress
from repro.cli.report.find import find_report
from repro.cli.report.model import Report
from repro.registry.api.library import ApiHistory
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.cache import LookupCache
from repro.registry.catalog import Catalog
from repro.registry.diagnosis.mentions import guessed_from_names, pointers
from repro.registry.errors import InputError
from repro.registry.knowledge import existing_store
from repro.registry.lookup import look_up
from repro.registry.lookup.grid_errors import grids_about, regions_with_error
from repro.registry.lookup.matching import MAX_TEXT_CHARACTERS, Pasted
from repro.registry.lookup.remedies import Adviser
from repro.registry.stated import read_environment
from repro.runner.reading.on_demand import causes_of_error


@click.command("find")
@click.argument("file", required=False)
@click.option("--text", "-t", metavar="TEXT", help="An error message or a few words, in place of FILE.")
@click.option("--env", "source", metavar="ENV", help="Where it happened: a venv, a lock file, `pip freeze`...")
@click.option(
    "--read/--no-read",
    default=None,
    help="Read a package that the error is about from the index, or never. Default: if it is installed and small.",
)
@cases_option
@reporting
def command(file: str | None, text: str | None, source: str | None, read: bool | None, catalog: Catalog) -> Report:
    """Reads standard input without a FILE. Nothing is run."""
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
    environment = None if source is None else read_environment(source)
    history = ApiHistory.locate()
    with Progress() as progress:
        causes = causes_of_error(text, environment, read, history, progress)

    def report(known: Catalog) -> Report:
        cache, pasted = LookupCache.locate(), Pasted(text)
        lookup = look_up(text, known.cases.values(), store, bool(causes.blames), cache)
        grids = grids_about(pasted, causes.versions, known.folders, store, cache)
        regions = regions_with_error(pasted, grids, causes.versions, environment)
        python = environment.python if environment else None
        requirements = DeclaredRequirements(history, {}, causes.versions.keys(), python)
        adviser = Adviser(causes.versions, grids, requirements if causes.versions else None)
        is_answered = causes.blames or lookup.cases or lookup.incompatibilities or lookup.release or regions
        blames = causes.blames if is_answered else guessed_from_names(pasted.gist, history, causes.versions)
        notes = [*causes.notes, *adviser.notes(), *pointers(text, lookup.release, history)]
        return find_report(lookup, replace(causes, blames=blames, notes=notes), len(known.cases), adviser, regions)

    with existing_store() as store:
        return without_damaged_cases(catalog, report)
