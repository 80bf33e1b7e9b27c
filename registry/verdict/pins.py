"""The requirement to paste in order to stay clear of a bug."""

from collections.abc import Mapping, Sequence

from packaging.version import Version

from repro.registry.verdict.outcome import Verdict
from repro.registry.verdict.transitions import Transition


def avoiding(package: str, transitions: Sequence[Transition], verdicts: Mapping[str, Verdict]) -> str | None:
    """Admits the newest stretch seen to pass, and none of the gaps around it. None where no release is seen to pass."""
    if not transitions or transitions[-1].kind == "appeared":
        return None
    last = transitions[-1]
    if last.kind == "fixed":
        # An open pin installs the newest release, so it must not be one that was tried and did not pass.
        told = max((version for version, verdict in verdicts.items() if verdict.outcome.decisive), key=Version)
        return f"{package}>={last.at}" + f",<={told}" * (told != max(verdicts, key=Version))
    upper = f"<={last.before}" if last.untestable or last.not_run else f"<{last.at}"
    lower = f">={transitions[-2].at}," if len(transitions) > 1 else ""
    return f"{package}{lower}{upper}"
