"""The meter for a measure, and the baseline that a case declares."""

from dataclasses import replace

from repro.registry.errors import InputError
from repro.registry.model import Measure
from repro.runner.comparing.meter import Against, Contender, Meter, required_at
from repro.runner.comparing.numbers import NumberMeter
from repro.runner.comparing.outputs import OutputMeter
from repro.runner.experiment import Baseline, Experiment
from repro.runner.measure import Prober, ReleaseAxis, Sampler
from repro.runner.planning import Planner


def meter_for(prober: Prober, measure: Measure) -> Meter:
    if measure.kind == "time" and not prober.is_on_one_host:
        raise InputError("Times are compared only on one host, with nothing else running.", "Leave --scheduler out.")
    return NumberMeter(prober, measure) if measure.is_sampled else OutputMeter(prober, measure)


def declared_baseline(prober: Prober, planner: Planner, experiment: Experiment) -> Baseline:
    """The case's good release, beside the other packages of its own day."""
    (symptom,), case = experiment.symptoms, experiment.as_declared
    assert symptom.measured and symptom.good and case
    meter, package = meter_for(prober, symptom.measured), case.package
    variant = next((name for name in experiment.arguments[:1] if name in case.variants), None)
    plain = meter.plain(replace(experiment, recipe=case.recipe(variant), archives=(), package=package))

    def at(version: str) -> Contender:
        release = planner.releases.release(package, version)
        return required_at(Sampler(prober, ReleaseAxis(planner, package, [release]), plain), release.version)

    # The script's arguments may be a workaround, under which the reported release has no bug to show.
    has_bad = symptom.measure == "output" and not experiment.arguments
    return Against(meter, at(symptom.good), symptom, at(case.table.reported[package]) if has_bad else None)
