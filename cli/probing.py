"""The options of every command that runs probes."""

import functools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import click

from repro.cli.options import Command, together
from repro.cli.progress import Progress
from repro.registry.case import Target
from repro.registry.case.table import validated
from repro.registry.catalog import Catalog
from repro.registry.model import Measure, MeasureKind
from repro.registry.stated import read_environment
from repro.registry.util import option_words, parse_size

if TYPE_CHECKING:
    from repro.runner.experiment import ProbeOptions
    from repro.runner.projects import ProjectCommand
    from repro.runner.session import Session, Settings

_SCRIPT_ARGUMENTS = "repro.script_arguments"


class ProbingCommand(click.Command):
    """Takes whatever follows `--` as the script's own arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            args, ctx.meta[_SCRIPT_ARGUMENTS] = args[: args.index("--")], tuple(args[args.index("--") + 1 :])
        return super().parse_args(ctx, args)


where_options = together(
    click.option(
        "--backend",
        type=click.Choice(["local", "docker"]),
        default="local",
        envvar="REPRO_BACKEND",
        help="Run probes as plain processes (the default) or in containers.",
    ),
    click.option(
        "--device",
        type=click.Choice(["cpu", "cuda"]),
        default="cpu",
        envvar="REPRO_DEVICE",
        help="Give each probe a GPU, or none (the default).",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run probes on the workers of this Dask scheduler."),
)
_host_options = together(
    where_options,
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(min=1),
        metavar="N",
        help="Probes at once. Default: what the machine allows for a case, 1 for your own script.",
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 1e7, min_open=True),
        metavar="S",
        help="Seconds allowed for one run. Default: 300, or 1800 with --measure time.",
    ),
    click.option("--memory", metavar="SIZE", help="Memory allowed for one run, like 8GB. Default: 80% of the host's."),
    click.option("--no-fork", is_flag=True, help="Run every probe in a plain new process, and send no scouts."),
    click.option(
        "--torch-backend",
        metavar="NAME|URL",
        envvar="REPRO_TORCH_BACKEND",
        help="Use torch's own builds, such as the small `cpu` ones, or a mirror of them.",
    ),
    click.option(
        "--dates-from",
        metavar="URL|FILE",
        multiple=True,
        default=lambda: os.environ.get("REPRO_DATES_FROM", "").split(),
        help="For an index without upload dates: another index, or a file from `repro dates`.",
    ),
)
access_options = together(
    click.option(
        "--include", "includes", metavar="PATH", multiple=True, help="Copy this file or folder for each probe."
    ),
    click.option("--pass-env", "variables", metavar="NAME", multiple=True, help="Pass on this environment variable."),
    click.option("--hub", is_flag=True, help="Allow the Hugging Face Hub, and reuse your downloaded models."),
)
package_options = together(
    click.option(
        "--with",
        "requirements",
        metavar="REQ",
        multiple=True,
        help="Add a package, hold it at a version, or take it from git+URL@REF or a path. Repeatable.",
    ),
    click.option("--python", metavar="X.Y", help="Use this Python instead of the nearest to 3.11 that fits."),
)
_script_options = together(
    package_options,
    click.option("--match", metavar="REGEX", help="The bug is any failure whose error or output matches this."),
    click.option("--prints", metavar="REGEX", help="The bug is that it prints this, whether or not it fails."),
    access_options,
)
measure_options = together(
    click.option(
        "--measure",
        type=click.Choice(get_args(MeasureKind)),
        help="The script passes, and the bug is that this differs between the good side and the bad.",
    ),
    click.option(
        "--figure", metavar="REGEX", help="For time or memory, use the printed number that its group matches."
    ),
    click.option(
        "--tolerance",
        type=click.FloatRange(min=0),
        metavar="X",
        help="The relative difference that does not count. Default: 1e-5 for output, 0.1 for time and memory.",
    ),
)
command_options = together(
    click.option("--command", metavar="WORDS", help="A shell command, run in a snapshot of your project."),
    click.option(
        "--extra", "extras", metavar="NAME", multiple=True, help="Install only these extras and groups, or `none`."
    ),
    click.option("--omit", "omitted", metavar="PATTERN", multiple=True, help="Leave these out of the snapshot."),
)
variant_option = click.option("--variant", metavar="NAME", help="Run this workaround or variant of the case.")
env_option = click.option(
    "--env",
    "environment",
    metavar="ENV",
    help="Use these packages: a virtual environment, a lock file, `pip freeze`...",
)
base_option = click.option(
    "--base", metavar="PYTHON", help="Layer the packages over this existing environment, and use its torch."
)
offline_options = together(
    base_option,
    click.option(
        "--bundle", type=click.Path(path_type=Path), metavar="DIR", help="Use no network, but this from `repro bundle`."
    ),
)
fresh_option = click.option("--fresh", is_flag=True, help="Ignore stored and published results.")


@dataclass(frozen=True, kw_only=True)
class Probing:
    """The values of whichever of those options the command has."""

    backend: str
    device: Literal["cpu", "cuda"]
    jobs: int | None
    scheduler: str | None
    timeout: float | None
    memory: str | None
    torch_backend: str | None
    requirements: tuple[str, ...] = ()
    python: str | None = None
    match: str | None = None
    prints: str | None = None
    measure: str | None = None
    figure: str | None = None
    tolerance: float | None = None
    variant: str | None = None
    fresh: bool = False
    no_fork: bool = False
    base: str | None = None
    bundle: Path | None = None
    arguments: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    hub: bool = False
    environment: str | None = None
    dates_from: tuple[str, ...] = ()
    command: str | None = None
    extras: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()

    def targets(
        self, catalog: Catalog, names: Sequence[str], package: str | None = None
    ) -> list["Target | ProjectCommand"]:
        """Those that are named, and the command. `package` is the one that is searched."""
        from repro.runner.projects import ProjectCommand, asked_for

        asked = [asked_for(name, catalog, [*self.requirements, *filter(None, [package])]) for name in names]
        asked += [] if self.command is None else [ProjectCommand(self.command)]
        if (self.extras or self.omitted) and not any(isinstance(target, ProjectCommand) for target in asked):
            raise click.UsageError("--extra and --omit are for --command, or for a project's tests.")
        choices: dict[str, Any] = {"extras": self.extras, "omitted": self.omitted}
        return [replace(target, **choices) if isinstance(target, ProjectCommand) else target for target in asked]

    def target(self, catalog: Catalog, name: str | None, package: str | None = None) -> "Target | ProjectCommand":
        if (name is None) == (self.command is None):
            raise click.UsageError("Give either a TARGET or --command.")
        return self.targets(catalog, [] if name is None else [name], package)[0]

    def options(self) -> "ProbeOptions":
        from repro.runner.experiment import ProbeOptions

        return ProbeOptions(
            requirements=self.requirements,
            includes=self.includes,
            variables=self.variables,
            hub=self.hub,
            environment=None if self.environment is None else read_environment(self.environment, self.python),
            variant=self.variant,
            arguments=self.arguments,
            python=self.python or self._bundles_python(),
            timeout=self.timeout,
            memory_bytes=parse_size(self.memory) if self.memory else None,
            match=self.match,
            prints=self.prints,
            measure=self._measure(),
        )

    def _bundles_python(self) -> str | None:
        if not self.bundle or self.base:
            return None
        from repro.runner.index.bundle import Bundle
        from repro.runner.uv import MINORS

        # Naming the one that is chosen anyway would make it another question than a case's own.
        python = Bundle(self.bundle.expanduser()).contents.python
        return None if python == MINORS[0] else python

    def _measure(self) -> Measure | None:
        if self.measure:
            return validated(
                Measure, {"kind": self.measure, "figure": self.figure, "tolerance": self.tolerance}, "--measure"
            )
        if self.figure is not None or self.tolerance is not None:
            raise click.UsageError("--figure and --tolerance go with --measure.")
        return None

    def measure_words(self) -> list[str]:
        """Apart from `words`, because only searches take them."""
        tolerance = None if self.tolerance is None else f"{self.tolerance:g}"
        return option_words(("--measure", self.measure), ("--figure", self.figure), ("--tolerance", tolerance))

    def offline_words(self) -> list[str]:
        return option_words(("--base", self.base), ("--bundle", str(self.bundle) if self.bundle else None))

    def words(self) -> list[str]:
        """The options that someone else needs in order to get the same answer, and then the script's arguments."""
        words = option_words(
            *(("--with", requirement) for requirement in self.requirements),
            *(("--include", path) for path in self.includes),
            *(("--pass-env", name) for name in self.variables),
            ("--env", self.environment),
            ("--variant", self.variant),
            ("--python", self.python),
            ("--match", self.match),
            ("--prints", self.prints),
            ("--timeout", f"{self.timeout:g}" if self.timeout else None),
            ("--memory", self.memory),
            ("--device", None if self.device == "cpu" else self.device),
            ("--hub", self.hub),
            ("--backend", None if self.backend == "local" else self.backend),
            ("--torch-backend", self.torch_backend),
            *(("--dates-from", source) for source in self.dates_from),
        )
        words += self.offline_words()
        return [*words, "--", *self.arguments] if self.arguments else words

    def settings(self) -> "Settings":
        from repro.runner.backends.choice import Where
        from repro.runner.session import Settings  # `check` without --verify is not to wait for these.

        return Settings(
            where=Where(self.backend, self.device, self.scheduler, self.base),
            jobs=self.jobs,
            fresh=self.fresh,
            torch_backend=self.torch_backend,
            dates_from=self.dates_from,
            fork=not self.no_fork,
            bundle=self.bundle,
        )

    @contextmanager
    def session(self) -> Iterator["Session"]:
        """With its progress shown on standard error."""
        from repro.runner.session import Session

        with Progress() as progress, Session(self.settings(), progress) as session:
            yield session


def host_options(command: Command) -> Command:
    """Where probes run, and their limits. The command gets these, and any others of `Probing`, as `probing`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> Any:
        given["arguments"] = click.get_current_context().meta.get(_SCRIPT_ARGUMENTS, ())
        probing = Probing(**{field.name: given.pop(field.name) for field in fields(Probing) if field.name in given})
        return command(probing=probing, **given)

    return _host_options(gathered)


def probing_options(command: Command) -> Command:
    """`host_options`, and those that change what is run."""
    return _script_options(host_options(command))
