"""The patterns and tables by which errors and names are read, so that the browser needs no copy of them."""

import builtins
import re
import sys

from repro.registry.api import importers, surface
from repro.registry.api.library import NICKNAMES
from repro.registry.diagnosis import classes, complaints, frames, raised
from repro.registry.diagnosis.diagnose import PYTHON_IN_PATH
from repro.registry.util import pasted

_PATTERNS = {
    "landmark": complaints.LANDMARK,
    "exception": complaints.EXCEPTION,
    "frame": frames.FRAME,
    "cell": frames.CELL,
    "installed": frames.INSTALLED,
    "standard": frames.STANDARD,
    "lazy_import": frames.LAZY_IMPORT,
    "go_betweens": frames.GO_BETWEENS,
    "of_a_change": raised.OF_A_CHANGE,
    "python_in_path": PYTHON_IN_PATH,
    "quotes": pasted.QUOTES,
    "margin": pasted.MARGIN,
    "broken_name": pasted.BROKEN_NAME,
    "tool": importers.TOOL,
}


def browser_rules() -> dict[str, object]:
    of_every_object = set(dir(object))
    return {
        "patterns": {name: for_scripts(pattern) for name, pattern in _PATTERNS.items()},
        "wordings": [[subject, for_scripts(pattern)] for subject, pattern in complaints.PATTERNS],
        "nicknames": NICKNAMES,
        "usual_bases": list(classes.USUAL_BASES.items()),
        "well_known_words": sorted(classes.WELL_KNOWN_WORDS),
        "not_subclasses": sorted(classes.NOT_SUBCLASSES),
        "builtins": sorted(vars(builtins)),
        "standard_modules": sorted(sys.stdlib_module_names),
        "of_every_module": sorted(surface.OF_EVERY_MODULE),
        # `hasattr` of a class sees its metaclass's members too.
        "of_every_class": sorted(name for name in {*of_every_object, *dir(type)} if hasattr(object, name)),
        "standard_bases": {
            name: sorted(member for member in {*dir(base), *dir(type(base))} if _is_its_own(base, member))
            for name, base in surface.STANDARD_BASES.items()
        },
        "why_dynamic": surface.WHY_DYNAMIC,
    }


def _is_its_own(base: type, member: str) -> bool:
    return hasattr(base, member) and not hasattr(object, member)


def for_scripts(pattern: re.Pattern[str]) -> list[str]:
    """The arguments of `new RegExp`."""
    source = re.sub(r"^\(\?[im]+\)", "", pattern.pattern).replace("(?P<", "(?<")
    source = "".join(source.split()) if pattern.flags & re.VERBOSE else source
    return [source, ("i" if pattern.flags & re.IGNORECASE else "") + ("m" if pattern.flags & re.MULTILINE else "")]
