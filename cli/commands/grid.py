from pathlib import Path

import click

from repro.cli.options import case_folders_option, reporting
from repro.cli.probing import Probing, fresh_option, host_options
from repro.cli.report.grid import grid_report, grids_report
from repro.cli.report.model import Report
from repro.registry.cache import LookupCache
from repro.registry.case import Case
from repro.registry.catalog import load_catalog
from repro.registry.grids import load_grid, load_workload, workloads_in
from repro.registry.grids.selection import Selection, packages_named, workload_about
from repro.registry.knowledge import existing_store
from repro.registry.util import option_words


@click.command("grid")
@click.argument("asked", metavar="[PACKAGE PACKAGE]", nargs=-1)
@click.option("--run", is_flag=True, help="Measure what is missing. Without packages, that of every grid.")
@click.option("--workload", "path", metavar="FILE", help="Use this script, which passes where the two work together.")
@click.option("--publish", is_flag=True, help="With --run, also write the results beside the workload, in results/.")
@fresh_option
@host_options
@case_folders_option
@reporting
def command(
    asked: tuple[str, ...],
    run: bool,
    path: str | None,
    publish: bool,
    probing: Probing,
    case_folders: tuple[str, ...],
) -> Report:
    """A PACKAGE may name a release or a range, as in peft==0.17.1 or 'transformers<5'. Without any, it lists the grids.

    Nothing is run without --run.
    """
    if len(asked) not in (0, 2):
        raise click.UsageError("Name two packages, or none to list the grids.")
    if (publish or probing.fresh) and not run:
        raise click.UsageError(f"{'--publish' if publish else '--fresh'} needs --run.")
    packages = packages_named(asked)
    workloads = [load_workload(Path(path), packages)] if path is not None else workloads_in(case_folders)
    if path is None and not packages:
        if run:
            from repro.runner.grids import measure_grids

            with probing.session() as session:
                runs, errors = measure_grids(session, workloads, probing.options(), publish, _cases(case_folders))
            probes = sum(done.probes for done in runs)
            return grids_report([done.grid for done in runs], [done.before for done in runs], probes, errors)
        with existing_store() as store:
            return grids_report([load_grid(known, store, LookupCache.locate(), probing.device) for known in workloads])

    workload = workloads[0] if path is not None else workload_about(packages, workloads)
    selection = Selection.of(asked, workload)
    words = [*option_words(("--workload", path), *(("--cases", folder) for folder in case_folders)), *probing.words()]
    if run:
        from repro.runner.grids import measure_grid

        with probing.session() as session:
            done = measure_grid(session, workload, asked, probing.options(), publish, cases=_cases(case_folders))
        return grid_report(done.grid, selection, words, done.probes)
    with existing_store() as store:
        return grid_report(load_grid(workload, store, LookupCache.locate(), probing.device), selection, words)


def _cases(folders: tuple[str, ...]) -> list[Case]:
    return list(load_catalog(folders, LookupCache.locate()).cases.values())
