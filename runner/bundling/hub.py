"""Gathering the Hub's files. Only running a script shows which of a model's files it reads."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from repro.registry.model import Base
from repro.registry.util import remove_tree
from repro.registry.verdict import Outcome
from repro.runner.backends.choice import Where
from repro.runner.bundling.needs import Need
from repro.runner.events import Observer, Remark
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe
from repro.runner.planning import Request, Resolved
from repro.runner.probe.hub import cache_variables
from repro.runner.session import Session, Settings


def gather_hub_files(plans: Mapping[Need, Resolved], cache: Path, settings: Settings, observer: Observer) -> None:
    """Each script that may use the network runs in its oldest and its newest environment, with `cache` as the Hub's."""
    by_script: dict[str, list[Need]] = {}
    for need in plans:
        if need.experiment.access.network:
            by_script.setdefault(need.experiment.script.digest, []).append(need)
    if not by_script:
        return
    cache.mkdir(exist_ok=True)
    # What a script downloads in a container goes with it, and a base may be on the other machine alone.
    base = settings.where.base if settings.where.backend == "local" and isinstance(settings.where.base, str) else None
    torch = "" if base else " To run here, it needs its whole environment, which is downloaded unless cached."
    observer(
        Remark(f"Running the script to see what it takes from the Hugging Face Hub, which adds to the size.{torch}")
    )
    with Session(replace(settings, where=Where(base=base)), observer) as session:
        for needs in by_script.values():
            for need in dict.fromkeys((needs[0], needs[-1])):
                variables = {**need.experiment.variables, **cache_variables(cache)}
                experiment = replace(need.experiment, variables=variables, repeated=False)
                plan = session.planner.plan(_request_here(experiment, plans[need], session.base))
                if (reading := session.prober.run(Probe(experiment, plan), need.label)).outcome is Outcome.UNAVAILABLE:
                    why = f"{need.label} cannot run here, so its files may be missing: {reading.verdict.detail}"
                    observer(Remark(why, warning=True))
    _without_links(cache)


def _without_links(cache: Path) -> None:
    """Many ways of copying lose links. The Hub's client looks only at the snapshots when it is offline."""
    for link in [path for path in cache.rglob("*") if path.is_symlink()]:
        blob = link.resolve()
        link.unlink()
        if blob.is_file() and blob.is_relative_to(cache):
            shutil.copyfile(blob, link)
    for blobs in cache.glob("*/blobs"):
        remove_tree(blobs)


def _request_here(experiment: Experiment, plan: Resolved, base: Base | None) -> Request:
    """The same releases of what it names. The rest of that plan is for the other machine."""
    assert plan.cutoff is not None
    recipe, environment = experiment.recipe, plan.environment
    named = (recipe.names & environment.packages.keys()) - environment.sources.keys()
    recipe = recipe.holding({name: environment.packages[name] for name in named})
    recipe = recipe if base else recipe.model_copy(update={"base": "", "python": None})
    return Request(recipe, plan.cutoff, archives=experiment.archives)
