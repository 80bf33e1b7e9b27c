"""The answer of `repro read`."""

from collections.abc import Sequence

from repro.cli.report.model import Item, Report, Table
from repro.registry.api.library import ApiHistory
from repro.registry.util import counted, span
from repro.runner.reading.extending import Addition


def read_report(additions: Sequence[Addition], history: ApiHistory) -> Report:
    read = {item.package: [new.version for new in item.releases if not new.refused] for item in additions}
    refused = {item.package: {new.version: new.refused for new in item.releases if new.refused} for item in additions}
    covered = {name: history.package(name).versions for name in read}
    rows = [[name, span(read[name]) if read[name] else "", span(covered[name] or ["nothing"])] for name in read]
    data = [{"package": name, "read": read[name], "refused": refused[name], "versions": covered[name]} for name in read]
    total = sum(map(len, read.values()))
    return Report(
        f"Read {counted(total, 'release')}." if total else "No new release was read.",
        [
            Table(["Package", "New", "Covered"], rows),
            *(Item(why) for whys in refused.values() for why in whys.values()),
        ],
        data={"packages": data},
    )
