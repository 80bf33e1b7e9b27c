"""Which packages a failure points to. It only decides what is tried first."""

import re
from collections.abc import Collection

from repro.registry.api.library import likely_package
from repro.registry.model import Evidence, errors_of

_INSTALLED = re.compile(r"(?:site|dist)-packages>?/(\w+)")
"""Stored evidence has `<site-packages>` in place of the folder."""


def suspects_in(evidence: Evidence, packages: Collection[str]) -> list[str]:
    """Of those packages, the ones in its traceback, innermost first, and then the ones that its message names."""
    errors, failed = errors_of(evidence), evidence.tests.failed.values() if evidence.tests else ()
    files = [frame.file for raised in errors for frame in reversed(raised.frames)]
    files += [file for test in failed for file in test.files]
    # Only the output has the frames of a child process, and the outer ones of a long traceback.
    modules = [*_INSTALLED.findall("\n".join(files)), *reversed(_INSTALLED.findall(evidence.output))]
    modules += [word for raised in errors for word in re.findall(r"\w[\w-]+", raised.message)]
    names = (name for module in modules for name in (likely_package(module), module.lower().replace("_", "-")))
    return list(dict.fromkeys(name for name in names if name in packages and name))
