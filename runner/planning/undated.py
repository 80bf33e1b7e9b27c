"""Keeping packages of their time where they come from torch's own index, which has no reliable dates."""

from collections.abc import Callable, Collection
from dataclasses import replace

from packaging.version import Version

from repro.runner.index.releases import ReleaseFinder
from repro.runner.planning.resolver import Query, Resolution
from repro.runner.uv import FROM_TORCH_INDEX, Refusal


def resolve_undated(
    resolve: Callable[[Query], Resolution | Refusal], query: Query, releases: ReleaseFinder, pinned: Collection[str]
) -> Resolution | Refusal:
    """None is newer than the main index had by its cutoff, unless another package requires that."""
    cutoffs = {name: query.exceptions.get(name) or query.cutoff for name in FROM_TORCH_INDEX if name not in pinned}
    query = replace(query, exceptions={**query.exceptions, **dict.fromkeys(FROM_TORCH_INDEX)})
    answer = resolve(query)
    for name, cutoff in cutoffs.items():
        if isinstance(answer, Refusal) or name not in answer.packages:
            continue
        listed = releases.listed(name).releases
        known = [Version(one.version) for one in listed if one.is_final and one.uploaded and one.uploaded < cutoff]
        if known and Version(Version(answer.packages[name]).public) > known[-1]:
            capped = replace(query, constraints=[*query.constraints, f"{name}<={known[-1].public}"])
            if isinstance(older := resolve(capped), Resolution):
                query, answer = capped, older
    return answer
