"""`repro bundle`: gathering all that a run or a search can need, for a machine without a network."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from repro.registry.case import Target
from repro.registry.errors import HostFault, InputError
from repro.registry.filesystem import Home
from repro.registry.model import Base
from repro.registry.stated import read_environment
from repro.registry.util import counted, format_size
from repro.runner.backends.choice import Where
from repro.runner.bisecting import Scope
from repro.runner.bundling.filling import FillingBundle
from repro.runner.bundling.hub import gather_hub_files
from repro.runner.bundling.needs import Need, needs_of
from repro.runner.environments.disk import real_bytes
from repro.runner.events import Observer, Remark, StepsLeft, ignore
from repro.runner.experiment import ProbeOptions
from repro.runner.host import machine
from repro.runner.host.process import Stop, in_parallel
from repro.runner.index.settings import discover_indexes
from repro.runner.planning import Resolved
from repro.runner.projects import ProjectCommand
from repro.runner.session import Session, Settings
from repro.runner.sources.base import InstalledBase, find_python, stated_base
from repro.runner.uv import Uv

_DOWNLOADS_AT_ONCE = 4


@dataclass
class Bundled:
    folder: Path
    platform: str
    base: InstalledBase | None = None
    environments: int = 0
    pythons: list[str] = field(default_factory=list)
    wheels: int = 0
    hub_bytes: int = 0
    total_bytes: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    """What will not run from the bundle, and why."""


def make_bundle(
    folder: Path,
    targets: Sequence[Target | ProjectCommand],
    scope: Scope | None = None,
    options: ProbeOptions | None = None,
    platform: str | None = None,
    settings: Settings | None = None,
    observer: Observer = ignore,
) -> Bundled:
    """With a `scope`, for a search of those releases and a run at each. It adds to a bundle that is there already."""
    settings, options, stop = settings or Settings(), options or ProbeOptions(), Stop()
    if settings.torch_backend or settings.bundle or settings.where.scheduler:
        raise InputError("A bundle is made from the index alone.", "For another build of torch, use --base.")
    home, indexes = settings.home or Home.locate(), discover_indexes(dates_from=settings.dates_from)
    bundle = FillingBundle(folder.expanduser().resolve(), Uv(indexes, home.uv_cache, stop))
    platform, where = platform or machine.platform_name(), _with_stated_base(settings.where, options.python)
    result = Bundled(bundle.folder, platform)
    # A stored plan would not show which files the resolver reads.
    with bundle.opened(platform, options.python), tempfile.TemporaryDirectory(prefix="repro-bundling-") as results:
        settings = replace(settings, where=where, home=Home(Path(results), home.cache))
        with Session(settings, observer, bundle) as session:
            result.base = session.base
            wanted = [session.target(target, options) for target in targets]
            needs = [need for target in wanted for need in needs_of(session, target, scope, options)]
            plans = _plan(needs, result, observer)
        _download(bundle, [plan for found in plans.values() for plan in found], observer, stop)
        gather_hub_files({need: found[0] for need, found in plans.items() if found}, bundle.hub, settings, observer)
    result.wheels = len(bundle.contents.wheels)
    result.hub_bytes, result.total_bytes = real_bytes([bundle.hub]), real_bytes([bundle.folder])
    return result


def _with_stated_base(where: Where, python: str | None) -> Where:
    """A base that is on the other machine alone is given as a list of its packages."""
    if isinstance(where.base, str) and find_python(where.base) is None and Path(where.base).is_file():
        stated = read_environment(where.base, python)
        return Where(base=stated_base(replace(stated, python=stated.python or python)))
    return replace(where, device="cpu")


def _plan(needs: Sequence[Need], result: Bundled, observer: Observer) -> dict[Need, list[Resolved]]:
    observer(Remark(f"Resolving {counted(len(needs), 'environment')} for {result.platform}."))
    plans = {}
    for done, need in enumerate(needs):
        observer(StepsLeft(len(needs) - done))
        plans[need], refusal = need.resolved()
        if not plans[need]:
            result.left_out[need.label] = refusal
    if not any(plans.values()):
        label, why = next(iter(result.left_out.items()))
        raise InputError(f"There is nothing to bundle. {label}: {why}")
    environments = {plan.environment.digest: plan.environment for found in plans.values() for plan in found}
    result.environments, result.pythons = len(environments), sorted({one.python for one in environments.values()})
    return plans


def _download(bundle: FillingBundle, plans: Sequence[Resolved], observer: Observer, stop: Stop) -> None:
    names = sorted({name for plan in plans for name in bundle.wheels_for(plan.environment)})
    sizes = dict(in_parallel(bundle.size_of, names, _DOWNLOADS_AT_ONCE, stop))
    missing = [name for name in names if not (bundle.wheels / name).exists()]
    total, to_fetch = sum(sizes.values()), sum(sizes[name] for name in missing)
    largest = max(sizes, key=sizes.__getitem__, default=None)
    detail = f" The largest is {largest}, at {format_size(sizes[largest])}." if largest else ""
    amounts = f"{counted(len(names), 'wheel')} of {format_size(total)}, of which {format_size(to_fetch)} is to download"
    observer(Remark(f"The bundle needs {amounts}.{detail}"))
    if to_fetch > (free := shutil.disk_usage(bundle.folder).free):
        raise HostFault(f"{bundle.folder} has only {format_size(free)} free.", "Narrow the range, or use --base.")
    for done, _ in enumerate(in_parallel(bundle.download, missing, _DOWNLOADS_AT_ONCE, stop), 1):
        observer(StepsLeft(len(missing) - done))
