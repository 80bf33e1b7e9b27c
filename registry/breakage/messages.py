"""A breach in words."""

from repro.registry.api.changes import deprecation
from repro.registry.breakage.breaches import Breach
from repro.registry.util import counted


def _when(breach: Breach) -> str:
    return f"{'before' if breach.is_downgrade else 'since'} {breach.package} {breach.at}"


def use_message(breach: Breach) -> str:
    (kind, subject, _), name, when = breach.problem, breach.name, _when(breach)
    match kind:
        case "missing":
            return f"{name} was {'only added' if breach.is_downgrade else 'removed'} in {breach.package} {breach.at}"
        case "keyword":
            return f"{name} takes no keyword {subject} {when}"
        case "twice":
            return f"{name} gets {subject} both by position and by keyword {when}"
        case "positional":
            return f"{name} takes at most {counted(int(subject), 'positional argument')} {when}"
        case "shifted":
            return f"{name} takes another parameter in the place of {subject} {when}"
        case "required":
            return f"{name} requires {subject} {when}"
    subject = f"the keyword {subject} of {name}" if subject else name
    return f"{subject} is {deprecation(breach.until)} ({when})"


def override_message(override: str, breach: Breach) -> str:
    kind, subject, caller = breach.problem
    passes = {
        "keyword": f"with the keyword {subject}",
        "twice": f"with {subject} as a keyword, in another place than the override has it",
        "required": f"without {subject}",
    }.get(kind) or f"with {counted(int(subject), 'positional argument')}"
    return f"{override} does not fit {breach.name} {_when(breach)}: {caller} calls it {passes}"
