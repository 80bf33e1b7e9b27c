"""What an answer adds when it was measured over a base."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from repro.cli.report.model import Item, Report
from repro.registry.case import Case, Target
from repro.registry.model import Base
from repro.registry.util import counted


def on_base(report: Report, base: Base | None, targets: Sequence[Target], named: Collection[str | None]) -> Report:
    """`named` are the packages whose versions the user chose."""
    if base is None:
        return report
    torch = f", torch {base.packages['torch']}" if "torch" in base.packages else ""
    held = (
        f"Measured over {base.origin} (Python {base.python}{torch}). Its {counted(len(base.packages), 'package')}"
        " are held where they fit, so this is not an environment of each release's time."
    )
    asked = {name: version for target in targets for name, version in _own_versions(target).items()}
    overruled = [
        f"{name} {base.packages[name]} stands in for {version}. To have that, give --with {name}=={version}."
        for name, version in sorted(asked.items())
        if name not in named and base.packages.get(name, version).partition("+")[0] != version
    ]
    data = {**report.data, "base": {"python": base.python, "packages": base.packages, "fingerprint": base.fingerprint}}
    return replace(report, blocks=[*report.blocks, Item(held, overruled)], data=data)


def _own_versions(target: Target) -> dict[str, str]:
    """Less that of a case's own package, which is layered over the base's."""
    reported = target.table.reported if isinstance(target, Case) else {}
    subject = target.package if isinstance(target, Case) and target.package != "torch" else None
    return {name: version for name, version in (reported | target.recipe().held).items() if name != subject}
