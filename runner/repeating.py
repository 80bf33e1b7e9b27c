"""`repro run` at a point of a search, in exactly the environment that the search used there."""

from dataclasses import dataclass, replace

from repro.registry.case import Target
from repro.registry.errors import InputError
from repro.registry.util import counted, package_name
from repro.registry.verdict import Outcome
from repro.runner.commits.bisecting import Source, open_commits, repository_table
from repro.runner.experiment import ProbeOptions, experiment_for
from repro.runner.measure import Probe, ReleaseAxis
from repro.runner.planning import Resolved
from repro.runner.running import RunResult
from repro.runner.session import Session


@dataclass(frozen=True)
class Spot:
    """Which probe to repeat."""

    package: str | None = None
    at: str | None = None
    """A release of `package`, or a commit of it where `probe` is given too."""
    rung: str | None = None
    probe: str | None = None
    """The start of the digest of a stored run."""


def repeat(session: Session, target: Target, spot: Spot, source: Source, options: ProbeOptions) -> RunResult:
    """Always runs, whatever is stored."""
    if bool(spot.package) != bool(spot.at) or (spot.rung and (spot.probe or not spot.package)):
        raise InputError("--pkg and --at go together, and --rung goes with them.", "A search prints the whole command.")
    commit = None
    if spot.package and spot.at:
        package = package_name(spot.package)
        by_commit = bool(spot.probe or source.repository or repository_table(target, package))
        experiment = session.experiment_on(package, target, replace(options, by_commit=by_commit))
        if by_commit:
            axis = replace(open_commits(session, target, package, source), held=_stored(session, spot.probe))
            commit = axis.repository.resolve(spot.at, package)
            probes = axis.candidates(experiment, commit)
        else:
            release = session.releases.release(package, spot.at)
            probes = ReleaseAxis(session.planner, package, [release]).candidates(experiment, release.version)
    else:
        experiment, plan = (
            experiment_for(target, session.with_wheels(options), session.backend),
            _stored(session, spot.probe),
        )
        assert plan is not None
        probes = [Probe(experiment, plan)]
    probe = next((probe for probe in probes if spot.rung in (None, probe.plan.rung)), None)
    if probe is None:
        raise InputError(f"torch {spot.rung} is no rung of the ladder there.", f"Hold it: --with torch=={spot.rung}.")
    reading = session.prober.run(replace(probe, experiment=replace(probe.experiment, repeated=False)), "")
    return RunResult(
        case=target.id,
        variant=options.variant,
        host=session.prober.host,
        verdict=reading.verdict,
        expected=None if experiment.symptoms else Outcome.PASS,
        reading=reading,
        commit=commit,
    )


def _stored(session: Session, probe: str | None) -> Resolved | None:
    if probe is None:
        return None
    runs = session.store.runs_starting_with(probe)
    if len(runs) != 1:
        raise InputError(
            f"{counted(len(runs), 'stored probe')} fit --probe {probe}.",
            "Give the id as a search printed it, on the machine that ran the search.",
        )
    return Resolved(runs[0].environment)
