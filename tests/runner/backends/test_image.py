"""What can be said of the probe image without an engine."""

import subprocess
import sys
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from repro.runner.backends.containers.image import _LIBRARIES


def with_dependencies(names):
    for name in names:
        yield canonicalize_name(name)
        wanted = map(Requirement, metadata.requires(name) or ())
        yield from with_dependencies(each.name for each in wanted if not each.marker or each.marker.evaluate())


def test_the_image_has_every_library_that_its_programs_import():
    code = (
        "import sys; before = set(sys.modules)\n"
        "from repro.runner.backends.containers import inside, installer\n"
        "print(*set(sys.modules) - before - {'repro'})"
    )
    imported = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    owners = metadata.packages_distributions()
    needed = {canonicalize_name(owner) for name in imported for owner in owners.get(name, ())}
    assert "pydantic" in needed
    assert needed - set(with_dependencies([*_LIBRARIES, "uv"])) == set()
