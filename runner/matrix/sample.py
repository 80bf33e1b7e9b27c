"""Which releases a matrix wants of one history, and which of those still need a run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from packaging.version import Version

from repro.registry.history import History
from repro.registry.model import Ending, Limits, Release
from repro.registry.model.release import last_patches
from repro.registry.verdict import Outcome, still_counting

Sample = Literal["all", "minors", "live", "new"]


def sampled(releases: Sequence[Release], sample: Sample, history: History, plain: History) -> list[Release]:
    """`history` is that of the row, and `plain` that of its case without a variant."""
    if sample == "all":
        return list(releases)
    if sample == "new":
        return _new(releases, history)
    if sample == "live":
        affected = last_patches([release for release in releases if plain.outcome(release.version) is Outcome.BUG])
        return [*(release for release in affected if release is not releases[-1]), releases[-1]]
    return last_patches(releases)


def is_settled(history: History, release: Release, limits: Limits) -> bool:
    """Whether measuring it again, under those limits, could tell nothing new."""
    known = history.measured.get(release.version)
    # A refusal may have been the index's doing, and asking again runs nothing.
    if known is None or known.reported_only:
        return False
    if not (attempts := still_counting(known.attempts, limits, history.case.table.symptoms)):
        return False
    if attempts[-1].evidence.may_have_left_gpu_idle:
        return False
    # The host on which an install failed may have been repaired.
    if attempts[-1].evidence.ending is Ending.NOT_RUN:
        return False
    # Until its day was over, a dependency's release could still change its environment.
    return not _day_is_over(release) or any(_day_is_over(release, attempt.finished) for attempt in attempts)


def _new(releases: Sequence[Release], history: History) -> list[Release]:
    """A release waits until its day is over: nobody is there to correct what an unattended run publishes."""
    releases = [release for release in releases if _day_is_over(release)]
    measured = [release for release in releases if release.version in history.measured]

    def is_due(release: Release) -> bool:
        """Those that were measured are dropped later, if they are settled."""
        return release.version in history.measured or (bool(measured) and _follows(release, measured))

    return [*filter(is_due, releases[:-1]), *releases[-1:]]


def _follows(release: Release, measured: Sequence[Release]) -> bool:
    """It is newer than all of them, or a back-port, which its neighbours in version order cannot vouch for."""
    higher = [r for r in measured if Version(r.version) > Version(release.version)]
    return not higher or any(r.uploaded and release.uploaded and r.uploaded < release.uploaded for r in higher)


def _day_is_over(release: Release, moment: datetime | None = None) -> bool:
    return release.cutoff is None or release.cutoff <= (moment or datetime.now(UTC))
