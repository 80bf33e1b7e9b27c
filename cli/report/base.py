"""What an answer adds when it was measured over a base."""

from collections.abc import Sequence
from dataclasses import replace

from repro.cli.report.model import Item, Report
from repro.registry.case import Case, Target
from repro.registry.model import Recipe
from repro.registry.util import counted
from repro.runner.planning import Planner


def on_base(report: Report, planner: Planner, targets: Sequence[Target], variant: str | None = None) -> Report:
    if (base := planner.base) is None:
        return report
    held = {name: version for name, version in base.packages.items() if name not in planner.covered}
    torch = f", torch {held['torch']}" if "torch" in held else ""
    sentence = (
        f"Measured over {base.origin} (Python {base.python}{torch}), with {counted(len(held), 'package')} held at its"
        " versions. That is not an environment of each release's time."
    )
    overruled = {str(wanted): wanted.name for target in targets for wanted in base.overrules(_asked(target, variant))}
    details = [f"Replaced, as asked or to fit: {', '.join(sorted(planner.covered))}."] if planner.covered else []
    details += [
        f"Its {name} {held[name]} stands in for {asked}." + ("" if name == "torch" else " --with overrides that.")
        for asked, name in sorted(overruled.items())
        if name in held
    ]
    data = {"python": base.python, "held": held, "replaced": sorted(planner.covered)}
    return replace(report, blocks=[*report.blocks, Item(sentence, details)], data={**report.data, "base": data})


def _asked(target: Target, variant: str | None) -> Recipe:
    recipe, reported = target.recipe(variant), target.table.reported if isinstance(target, Case) else {}
    return recipe.holding({name: version for name, version in reported.items() if name not in recipe.held})
