"""Making a thin environment see the packages and the commands of a base."""

import re
import shlex
from pathlib import Path

from repro.runner.environments.manifest import interpreter_of, site_packages_of
from repro.runner.sources.base import InstalledBase


def link_base(base: InstalledBase, folder: Path) -> None:
    """The environment's own packages come first on the path, so they cover the base's."""
    adding = "".join(f"import site; site.addsitedir({path!a})\n" for path in base.folders)
    # Python reads such files in the order of their names.
    (site_packages_of(folder, base.python) / "zz_repro_base.pth").write_text(adding)
    python = interpreter_of(folder)
    for name, entry in base.commands.items():
        if re.fullmatch(r"[\w.-]+", name) and not (command := python.with_name(name)).exists():
            module, _, function = entry.partition(":")
            code = f"import sys\nfrom {module} import {function.partition('.')[0]}\nsys.exit({function}())"
            # A shell reads the second line and Python the rest, so the interpreter's path may have any length.
            start = f"#!/bin/sh\n'''exec' {shlex.quote(str(python))} \"$0\" \"$@\"\n' '''"
            command.write_text(f"{start}\n{code}\n")
            command.chmod(0o755)
