"""One keyword of a function or a class, through all the releases of its package."""

from functools import cache

from repro.registry.api.facts import Fact
from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.signatures import parse_signature
from repro.registry.api.surface import ABSENT, Found, Presence
from repro.registry.api.timelines import Timeline, name_timeline


def keyword_timeline(history: ApiHistory, package: PackageApi, function: Timeline, keyword: str) -> Timeline:
    may_give_field = cache(lambda base: _may_give_field(history, base, keyword))

    def taken(version: str, found: Found) -> Found:
        if found.fact is None:
            return found._replace(ownerless=True)
        signature = package.surface(version).signature(found)
        if signature is None:
            return Found(Presence.UNKNOWN, why="its parameters cannot be read")
        if keyword in signature.keywords:
            old = signature.old_keyword(keyword)
            fact = Fact("value", old.replacement if old else "", deprecated=old.until if old else None)
            return Found(Presence.PRESENT, fact=fact, flags=found.flags)
        if signature.any_keyword:
            return Found(Presence.HINTED, why="it takes any keyword")
        if base := next(filter(may_give_field, signature.foreign_bases), None):
            return Found(Presence.UNKNOWN, why=f"it may have that field from {base}")
        return ABSENT

    return {version: taken(version, found) for version, found in function.items()}


def _may_give_field(history: ApiHistory, base: str, field: str) -> bool:
    """Whether any release of a class in another package may be a dataclass with that field."""
    package = history.providing(base)
    if package is None:
        return True
    for version, found in name_timeline(history, package, base).items():
        if found.key and found.kind == "class":
            lineage = package.surface(version).lineage(found.key)
            fields = (parse_signature(fact.parameters).keywords for _, fact in lineage.classes if fact.parameters)
            if lineage.unread_bases or any(field in names for names in fields):
                return True
        elif found.presence is not Presence.ABSENT:
            return True
    return False
