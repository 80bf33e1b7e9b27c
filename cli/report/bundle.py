"""The answer of `repro bundle`."""

from collections.abc import Sequence

from repro.cli.report.model import Item, Report, command_span
from repro.registry.util import counted, format_size, option_words
from repro.runner.bisecting import Scope
from repro.runner.bundling import Bundled


def bundle_report(made: Bundled, names: Sequence[str], scope: Scope | None, words: Sequence[str]) -> Report:
    hub = f" and {format_size(made.hub_bytes)} from the Hub" if made.hub_bytes else ""
    answer = f"Wrote {made.folder}: {counted(made.wheels, 'wheel')}{hub}, {format_size(made.total_bytes)} in all."
    needed = "the base, which it does not hold" if made.base else f"Python {' and '.join(made.pythons)}"
    served = counted(made.environments, "environment")
    items = [Item(f"It serves {served} on {made.platform}. The other machine needs repro, and {needed}.")]
    items += [Item(f"Will not run: {label}", [why]) for label, why in made.left_out.items()]
    command = ["run", *names]
    if scope:
        span = option_words(("--from", scope.first), ("--to", scope.last), ("--pre", scope.prereleases))
        command = ["bisect", *names, "--pkg", scope.package, *span]
    items.append(Item(["There, run ", command_span(*command, "--bundle", made.folder.name, *words)]))
    data = {
        "folder": str(made.folder),
        "platform": made.platform,
        "pythons": made.pythons,
        "environments": made.environments,
        "wheels": made.wheels,
        "hub_bytes": made.hub_bytes,
        "bytes": made.total_bytes,
        "left_out": made.left_out,
    }
    return Report(answer, items, data=data, took_long=True)
