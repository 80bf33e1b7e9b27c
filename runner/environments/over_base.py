"""Making a thin environment see the packages and the commands of a base."""

import re
from collections.abc import Collection
from pathlib import Path

from repro.runner.environments.install import script_start
from repro.runner.environments.manifest import interpreter_of, site_packages_of
from repro.runner.sources.base import InstalledBase


def link_base(base: InstalledBase, folder: Path, own: Collection[str]) -> None:
    """The environment's `own` packages come first on the path, so they cover the base's."""
    # The hook of an editable install would still supply each module that the covering release lacks.
    files = [Path(path) for path, owner in base.path_files.items() if owner not in own]
    lines = [f"import sys; sys.path.append({path!a})" for path in base.folders]
    lines += [f"import site; site.addpackage({str(file.parent)!a}, {file.name!a}, None)" for file in files]
    # Python reads such files in the order of their names.
    (site_packages_of(folder, base.python) / "zz_repro_base.pth").write_text("".join(f"{line}\n" for line in lines))
    python = interpreter_of(folder)
    for name, entry in base.commands.items():
        if re.fullmatch(r"[\w.-]+", name) and not (command := python.with_name(name)).exists():
            module, _, function = entry.partition(":")
            code = f"import sys\nfrom {module} import {function.partition('.')[0]}\nsys.exit({function}())"
            command.write_text(f"{script_start(python)}\n{code}\n")
            command.chmod(0o755)
