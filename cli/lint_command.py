import click

from repro.cli.options import cases_option, json_option
from repro.cli.status import Status


@click.command("lint")
@click.argument("names", metavar="[CASE...]", nargs=-1)
@click.option("--require-results", is_flag=True, help="A case with no published results is a problem too.")
@cases_option
@json_option
def command(names: tuple[str, ...], require_results: bool, case_folders: tuple[str, ...], as_json: bool) -> Status:
    """Check cases and their published results."""
    from repro.cli.terminal import say, say_json
    from repro.registry.catalog import load_catalog
    from repro.registry.lint import lint
    from repro.registry.util.words import counted
    from repro.runner.planning.ladder import RUNGS

    catalog = load_catalog(case_folders)
    problems = lint(catalog, RUNGS, require_results, names)
    if as_json:
        say_json({"problems": problems})
    else:
        for case_id, found in problems.items():
            for problem in found:
                say((f"{case_id}: ", "bold"), problem)
        checked = len(names) or len(catalog.cases) + len(catalog.malformed)
        say(f"{counted(checked, 'case')} checked, {len(problems)} with problems.")
    return Status.UNEXPECTED if problems else Status.ANSWERED
