"""A grid's files: `results/<id>.jsonl` and `results/<id>.json` beside its workload, and a survey of the user's own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from repro.registry import exchange
from repro.registry.cache import LookupCache, content_of
from repro.registry.grids.grid import Grid
from repro.registry.grids.judging import Judged, runs_in
from repro.registry.grids.survey import Survey, joined, read_survey, write_survey
from repro.registry.grids.workload import Workload, workloads_in
from repro.registry.model import Device
from repro.registry.published import condensed_attempts, merged
from repro.registry.records import Records, StoredResults
from repro.registry.util import digest_of, folder_lock, write_atomically


def load_grids(
    folders: Sequence[Path | str] = (),
    store: StoredResults | None = None,
    cache: LookupCache | None = None,
    device: Device = "cpu",
) -> list[Grid]:
    """Those of the folders of cases that have results on that device."""
    grids = (load_grid(workload, store, cache, device) for workload in workloads_in(folders))
    return [grid for grid in grids if grid.last_measured]


def load_grid(
    workload: Workload, store: StoredResults | None = None, cache: LookupCache | None = None, device: Device = "cpu"
) -> Grid:
    """From the published results and those in `store`. It has no cells if the workload was never run."""

    def work() -> Grid:
        if (survey := known_survey(workload, store)) is None:
            return Grid(workload, device, dict.fromkeys(workload.packages, ()), {}, ())
        return Judged(
            workload, survey, runs_in(known_records(workload, store), workload, survey, device), device
        ).grid()

    def inputs() -> list[bytes]:
        script = workload.target.script
        stored = store.record_rows(script.digest, workload.packages[1]) if store else b""
        files = map(content_of, [results_file(workload), *_survey_files(workload, store)])
        return [script.source.encode(), script.digest.encode(), workload.table.digest.encode(), *files, stored]

    return (
        replace(cache.remembered(Grid, f"{workload.id}.{device}", inputs, work), workload=workload) if cache else work()
    )


def known_records(workload: Workload, store: StoredResults | None) -> Records:
    path = results_file(workload)
    published = exchange.records_in(exchange.read_lines(path)) if path.is_file() else Records()
    return merged(published, store.results(workload.target.script.digest)) if store else published


def known_survey(workload: Workload, store: StoredResults | None) -> Survey | None:
    surveys = filter(None, map(read_survey, _survey_files(workload, store)))
    about = (workload.target.script.digest, set(workload.packages))
    fitting = [survey for survey in surveys if (survey.code, set(survey.releases)) == about]
    return joined(fitting) if fitting else None


def keep_survey(workload: Workload, survey: Survey, store: StoredResults) -> None:
    write_survey(survey, _survey_files(workload, store)[-1])


def publish_grid(workload: Workload, store: StoredResults) -> None:
    """Adds the stored results to the published ones, and drops what no longer answers the workload as it is written."""
    path = results_file(workload)
    with folder_lock(path.parent):
        if (survey := known_survey(workload, store)) is None:
            return
        questions = [workload.question(release.version) for release in survey.releases[workload.packages[0]]]
        records = known_records(workload, store)
        placements = [
            placed for placed in records.placements if any(asked.has_placement(placed) for asked in questions)
        ]
        attempts = condensed_attempts(replace(records, placements=placements), (), workload.packages[1])
        write_survey(survey, path.with_suffix(".json"))
        write_atomically(path, exchange.to_text(Records(attempts, placements)))


def results_file(workload: Workload) -> Path:
    return workload.target.path.parent / "results" / f"{workload.id}.jsonl"


def _survey_files(workload: Workload, store: StoredResults | None) -> list[Path]:
    name = digest_of([workload.target.script.digest, workload.packages])
    own = [store.path.parent / "grids" / f"{name}.json"] if store else []
    return [results_file(workload).with_suffix(".json"), *own]
