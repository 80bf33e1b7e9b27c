"""What `repro find` prints."""

from collections.abc import Sequence

from repro.cli.terminal import say
from repro.registry.history.profile import Profile, Workaround
from repro.registry.lookup.cases import FoundCase
from repro.registry.util.words import counted

_BASIS = {"error-and-place": "same error, same place", "error": "same error message", "words": "similar words"}
_ELSEWHERE = "same message, raised elsewhere: it may be unrelated"


def show(found: Sequence[FoundCase], consulted: int) -> None:
    if not found:
        say(f"No match among {counted(consulted, 'known case')}.")
        say("It may still be a bug: `repro bisect SCRIPT --pkg PACKAGE` finds the release to blame.")
        return
    for match in found:
        profile, table = match.profile, match.profile.case.table
        say((profile.case.id, "bold"), (f"  {_ELSEWHERE if match.elsewhere else _BASIS[match.basis]}", "dim"))
        say("  ", " ".join(table.title.split()))
        say(f"  {table.package}{' on GPU' if profile.device == 'cuda' else ''}: {profile.verdict}")
        if table.kind != "library-bug":
            say(f"  Kind:       {table.kind.replace('-', ' ')}")
        if table.applies:
            say(f"  Only with:  {', '.join(table.applies)} (moving off that avoids it too)")
        if profile.pin and not match.elsewhere:
            say("  Pin:        ", (profile.pin, "green"))
        for workaround in profile.workarounds:
            say("  Workaround: ", " ".join(workaround.description.split()))
            say(" " * 14, (_measured(profile, workaround), "dim"))
        say()
    say(f"More: repro show {found[0].profile.case.id}")


def as_json(found: Sequence[FoundCase], consulted: int) -> dict[str, object]:
    return {"matches": [_match(each) for each in found], "consulted": consulted}


def _match(match: FoundCase) -> dict[str, object]:
    profile = match.profile
    return {
        "case": profile.case.id,
        "basis": match.basis,
        "elsewhere": match.elsewhere,
        "title": profile.case.table.title,
        "package": profile.case.package,
        "applies": profile.case.table.applies,
        "verdict": str(profile.verdict),
        "pin": profile.pin,
        "workarounds": [
            {"name": each.name, "description": each.description, "measured": _measured(profile, each)}
            for each in profile.workarounds
        ],
    }


def _measured(profile: Profile, workaround: Workaround) -> str:
    return "; ".join(map(str, workaround.trials.get(profile.device, ()))) or "not measured on any affected release"
