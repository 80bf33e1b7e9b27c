"""`repro bisect`: the releases that broke and fixed a script, and the packages to blame."""

from dataclasses import replace

from repro.registry.case import Target
from repro.registry.errors import InputError
from repro.registry.util import package_name
from repro.runner.bisecting.failures import search_failure
from repro.runner.bisecting.measures import search_measure, with_declared_ends
from repro.runner.bisecting.result import Bisection, Boundary, Scope
from repro.runner.experiment import ProbeOptions
from repro.runner.session import Session


def bisect(session: Session, target: Target, scope: Scope, options: ProbeOptions | None = None) -> Bisection:
    package, options = package_name(scope.package), options or ProbeOptions()
    scope, result = replace(scope, package=package), Bisection(case=target.id, package=package)
    with result.being_filled(session.prober):
        result.experiment = session.experiment_on(package, target, options)
        if result.experiment.measured:
            search_measure(session, target, with_declared_ends(scope, result.experiment), result)
        elif scope.good:
            raise InputError("--good is for --measure.", "For a failure, give --bad, and bound the search with --from.")
        else:
            search_failure(session, target, scope, options, result)
    return result
