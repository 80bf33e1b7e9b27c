"""Explaining a step in time, by profiles of its two sides."""

from collections import defaultdict

from repro.registry.explanation import Candidate, Explanation
from repro.registry.util import trim
from repro.runner.explaining.edits import MAX_DIFF_CHARACTERS, ChangedFile, Side, other
from repro.runner.explaining.growth import Function, grown, read_profiles
from repro.runner.explaining.inspection import Installed

_PROFILES_OF_EACH = 2


def profiled(explanation: Explanation, sides: dict[Side, Installed]) -> Explanation:
    slow_side: Side = "old" if explanation.kind == "fixed" else "new"
    turns = [[sides[side].profile() for side in (other(slow_side), slow_side)] for _ in range(_PROFILES_OF_EACH)]
    fast, slow = read_profiles(list(zip(*turns, strict=True)))
    digests = {side: installed.file_digests() for side, installed in sides.items()}
    differing = {path for path, _ in digests["old"].items() ^ digests["new"].items()}
    paths = sorted(differing & {file for file, _ in slow})
    sources = {side: sides[side].sources([path for path in paths if path in digests[side]]) for side in sides}

    diffs: defaultdict[Function, list[str]] = defaultdict(list)
    for edit in (
        edit for path in paths for edit in ChangedFile(path, sources["old"].get(path), sources["new"].get(path)).edits
    ):
        names = (edit.function, edit.function.rpartition(".")[2])
        diffs[next(((edit.file, name) for name in names if (edit.file, name) in slow), (edit.file, ""))].append(
            edit.diff
        )
    candidates = []
    for growth in grown(fast, slow, diffs.keys()):
        (file, function), diff = growth.function, trim("\n".join(diffs.get(growth.function, ())), MAX_DIFF_CHARACTERS)
        reasons = (f"at {sides[slow_side].version} {growth.words}", *(["its code changed"] if diff else []))
        candidates.append(Candidate(file=file, function=function, confirmed=False, diff=diff, reasons=reasons))
    note = "These times are under a profiler, which slows calls. Compiled code counts for the function that calls it."
    if not candidates:
        note = "No function takes longer under the profiler, which misses child processes, and threads before 3.12."
    return explanation.model_copy(
        update={"candidates": tuple(candidates), "changed_files": len(differing), "notes": (note,)}
    )
