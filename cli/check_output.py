"""What `repro check` prints."""

from dataclasses import asdict

from repro.cli import markdown
from repro.cli.check_report import Item, report_of
from repro.cli.status import Status
from repro.cli.terminal import say
from repro.registry.checking import Check
from repro.registry.checking.upgrade import EFFECTS, Impact

_STYLES = {"newly_hit": "bold red", "fixed": "bold green", "still_hit": "bold yellow"}


def check_status(check: Check, strict: bool) -> Status:
    if check.names("newly_hit"):
        return Status.UNEXPECTED
    return Status.INCONCLUSIVE if check.failed_to_verify or (strict and check.names("unknown")) else Status.ANSWERED


def print_check(check: Check) -> None:
    report = report_of(check)
    say((f"{report.title}: ", "bold"), report.answer)
    for section in report.sections:
        say()
        say((section.heading, _STYLES.get(section.change or "", "bold")))
        for item in section.items:
            say("  ", (item.name, "bold"), "  ", " ".join(item.title.split()))
            for line in item.lines:
                say("      ", " ".join(line.split()))
    for lines, style in ((report.advice, "none"), (report.basis, "dim")):
        if lines:
            say()
            say(("\n".join(lines), style))


def check_markdown(check: Check) -> str:
    report = report_of(check)
    blocks = [f"### {markdown.text(report.title)}", f"**{report.answer}**", *map(markdown.text, report.advice)]
    for section in report.sections:
        items = "\n".join(map(_bullet, section.items))
        blocks += [markdown.details(section.heading, items)] if section.folded else [f"#### {section.heading}", items]
    return "\n\n".join([*blocks, markdown.text(" ".join(report.basis))])


def check_json(check: Check) -> dict[str, object]:
    upgrade = check.upgrade
    dates = upgrade.measured_between
    return {
        **{change: check.names(change) for change in EFFECTS},
        "conditional": [each.profile.case.id for each in upgrade.conditional],
        "ignored": {each.profile.case.id: reason for each, reason in upgrade.ignored},
        "findings": [_finding(each) for each in (*upgrade.findings, *upgrade.conditional)],
        "verified": [asdict(each) for each in check.verified],
        "moves": [asdict(move) for move in upgrade.moves],
        "remarks": check.remarks,
        "kept_still": check.kept_still,
        "consulted": upgrade.consulted,
        "measured_between": dates and [each.isoformat() for each in dates],
    }


def _bullet(item: Item) -> str:
    head = f"- {markdown.code(item.name)} {markdown.text(item.title)}"
    return "\n".join([head, *(f"  - {markdown.text(line)}" for line in item.lines)])


def _finding(finding: Impact) -> dict[str, object]:
    profile = finding.profile
    return {
        "case": profile.case.id,
        "title": profile.case.table.title,
        "package": profile.case.package,
        "change": finding.change,
        "device": finding.device,
        "before": asdict(finding.before),
        "after": asdict(finding.after),
        "only_if": finding.only_if,
        "verdict": str(profile.verdict),
        "pin": profile.pin,
    }
