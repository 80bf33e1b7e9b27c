"""Making room for held versions that are newer than the cutoff, while moving as little else as possible."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from repro.registry.model import end_of_day
from repro.runner.planning.resolver import Query, Resolution, Resolver
from repro.runner.uv import Refusal


def resolve_with_holds(resolver: Resolver, query: Query, holds: Mapping[str, datetime]) -> Resolution | Refusal:
    """`holds` maps each held requirement to its own cutoff.

    Those of their dependencies that cannot otherwise resolve are lifted to the date of the newest hold.
    """
    answer = resolver.resolve(query)
    if isinstance(answer, Resolution) or not answer.too_new or not holds:
        return answer
    date, liftable = _dependencies_of(resolver, query, holds)
    lifted: dict[str, datetime] = {}
    doubtful: set[str] = set()
    while isinstance(answer, Refusal):
        wanted = (answer.too_new & liftable) - lifted.keys() - query.exceptions.keys()
        if not wanted:
            return answer
        if len(wanted) > 1:
            doubtful |= wanted
        lifted |= dict.fromkeys(wanted, date)
        answer = resolver.resolve(query.excepting(lifted))
    # Where one refusal named several packages, lifting one of them may have been enough.
    for package in sorted(doubtful):
        fewer = {name: date for name in lifted if name != package}
        if isinstance(smaller := resolver.resolve(query.excepting(fewer)), Resolution):
            lifted, answer = fewer, smaller
    return answer


def _dependencies_of(resolver: Resolver, query: Query, holds: Mapping[str, datetime]) -> tuple[datetime, set[str]]:
    # A dependency may have been uploaded a day or two after the release that needs it.
    for date in (max(query.cutoff, *holds.values()), end_of_day(datetime.now(UTC))):
        alone = resolver.resolve(replace(query, requirements=list(holds), cutoff=date))
        if isinstance(alone, Resolution):
            return date, set(alone.packages)
        if not alone.too_new:
            break
    return query.cutoff, set()
