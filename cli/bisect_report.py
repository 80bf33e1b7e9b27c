"""A bisection as a report to paste upstream."""

import shlex
from collections.abc import Sequence

from repro.cli import markdown
from repro.cli.bisect_words import findings, headline, pin
from repro.cli.probing import Probing
from repro.cli.terminal import OUTCOME_WORDS
from repro.registry.case import BareScript, Target
from repro.registry.catalog import builtin_folder
from repro.registry.util.text import redact, shorten, trim
from repro.registry.verdict import Outcome
from repro.runner.bisecting import Bisection, Scope
from repro.runner.measure.prober import Reading


def bisection_markdown(result: Bisection, target: Target, scope: Scope, probing: Probing) -> str:
    parts = [f"### {markdown.text(f'{result.case}: {headline(result)}')}"]
    parts += ["\n".join(f"- {markdown.text(line)}" for line in lines)] if (lines := findings(result)) else []
    if requirement := pin(result):
        parts.append(f"Pin: {markdown.code(requirement)}")
    tried = [(r, result.readings[r.version]) for r in result.releases if r.version in result.readings]
    rows = [
        [
            release.version + " (yanked)" * release.yanked,
            OUTCOME_WORDS[reading.verdict.outcome],
            str(len(reading.attempts)),
            reading.environment.python if reading.environment else "",
            shorten(reading.verdict.detail, 120),
        ]
        for release, reading in tried
    ]
    if rows:
        parts.append(markdown.table([markdown.text(result.package), "Outcome", "Runs", "Python", "Detail"], rows))
        parts.append("Each ran beside the other packages of its release day. Releases not listed were not run.")
    sides = [side for each in result.boundaries for side in (each.transition.before, each.transition.at) if side]
    parts += evidence_sections([result.readings[side] for side in sides], target)
    options = [("--pkg", result.package), ("--bad", scope.bad), ("--from", scope.first), ("--to", scope.last)]
    flags = ["--exhaustive"] * scope.exhaustive + ["--pre"] * scope.prereleases
    parts += ["To run it again:", markdown.block(rerun_command("bisect", target, options, flags, probing), "sh")]
    return "\n\n".join(parts) + "\n"


def evidence_sections(readings: Sequence[Reading], target: Target) -> list[str]:
    """The first failure among `readings` with its environment, and the script."""
    sections = []
    failing = next((each for each in readings if each.verdict.outcome is Outcome.BUG), None)
    if failing and failing.evidence and failing.environment:
        host = failing.attempts[0].run.host
        pins = [f"{name}=={version}" for name, version in sorted(failing.environment.packages.items())]
        where = f"# Python {failing.environment.python}, {host.platform}, {host.device} ({host.processor})"
        output = trim(failing.evidence.output, 4000) or failing.verdict.detail
        sections.append(markdown.details("The failure", markdown.block(output)))
        sections.append(markdown.details("Its environment", markdown.block("\n".join([where, *pins]))))
    return [*sections, markdown.details("The script", markdown.block(redact(_source(target)), "python"))]


def _source(target: Target) -> str:
    """What the user wrote, and not the driver that runs their tests."""
    if isinstance(target, BareScript) and target.selector is not None:
        return target.script.files[target.relative_path].decode(errors="replace")
    return target.script.source


def rerun_command(
    name: str, target: Target, options: Sequence[tuple[str, str | None]], flags: Sequence[str], probing: Probing
) -> str:
    """For someone else's machine, so it names the script by its file name alone."""
    named = target.id if target.path.parent == builtin_folder() else target.path.name
    if isinstance(target, BareScript) and target.selector is not None:
        named = target.relative_path + target.selector
    valued = [word for option, value in (*options, *probing.answer_options()) if value for word in (option, value)]
    arguments = ["--", *probing.arguments] if probing.arguments else []
    return redact(shlex.join(["repro", name, named, *valued, *flags, *probing.answer_flags(), *arguments]))
