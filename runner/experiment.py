"""What is run, with what beside it, and how it is judged."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

from repro.registry.case import Case, Target
from repro.registry.case.files import included_files
from repro.registry.case.table import validated
from repro.registry.errors import Inconclusive, InputError
from repro.registry.model import (
    PYTHON_UNIT,
    Access,
    Attempt,
    Evidence,
    Limits,
    Measure,
    MeasureKind,
    Question,
    Recipe,
    Script,
    Symptom,
    mode_for,
    of_one_test,
)
from repro.registry.stated import StatedEnvironment
from repro.registry.util import digest_of, parse_requirement
from repro.registry.util.secrets import hide_in_arguments
from repro.registry.verdict import Outcome, Reading
from repro.runner.backends.interface import Backend
from repro.runner.forking.stages import can_fork
from repro.runner.planning import Planner, Resolved
from repro.runner.probe.hub import users_hub
from repro.runner.probe.variables import passed_variables, secret_values, settings_digest
from repro.runner.projects import CommandTarget
from repro.runner.sources.archive import Archive
from repro.runner.uv import MINORS

DEFAULT_TIMEOUT_SECONDS = 300.0
_TIMEOUT_SECONDS_IF_TIMED = 1800.0
"""The slow side is the point of the search, and must finish to be measured."""
_DEFAULT_SHARE_OF_MEMORY = 0.8
_SCOUT = "scout"


@dataclass(frozen=True, kw_only=True)
class ProbeOptions:
    """What a user may change about a target's probes."""

    requirements: Sequence[str] = ()
    """As given to --with. Git references and paths among them are built, and join `archives`."""
    archives: Sequence[Archive] = ()
    variant: str | None = None
    arguments: Sequence[str] = ()
    python: str | None = None
    timeout: float | None = None
    memory_bytes: int | None = None
    match: str | None = None
    """Replaces the target's symptoms."""
    prints: str | None = None
    measure: Measure | None = None
    """Each of these replaces them too."""
    by_commit: bool = False
    """Set by callers that put a commit of the package into each probe."""
    includes: Sequence[str | Path] = ()
    variables: Sequence[str] = ()
    """The names of environment variables to pass on."""
    hub: bool = False
    """Allows the network, and shares the user's Hugging Face cache."""
    environment: StatedEnvironment | None = None
    """As given to --env: its packages are held, unless `requirements` say otherwise."""
    yielding: frozenset[str] = frozenset()
    """The packages, and Python, whose versions only the target states. They give way to what the user asks for."""

    @property
    def replaced(self) -> set[str]:
        """The packages whose versions these options decide."""
        named = {asked.name for asked in map(parse_requirement, self.requirements) if asked.specifier or asked.url}
        return named | {archive.name for archive in self.archives}


class Baseline(Protocol):
    """What the probes of an experiment are compared with."""

    @property
    def key(self) -> str: ...

    def compare(self, experiment: "Experiment", plan: Resolved, label: str) -> Evidence:
        """Makes as many runs of both as that takes."""


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str
    script: Script
    recipe: Recipe
    limits: Limits
    package: str | None = None
    """The package in question."""
    symptoms: Sequence[Symptom] = ()
    arguments: tuple[str, ...] = ()
    access: Access = field(default_factory=Access)
    declared_access: Access = field(default_factory=Access)
    """What the case itself needs. Whatever the user grants beyond that makes it another question."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Sequence[str] = field(default=(), repr=False)
    archives: Sequence[Archive] = ()
    side_by_side: bool = False
    """Whether it is known to bear several copies of itself running at once. Cases are; a user's script may not be."""
    repeated: bool = True
    """False where it runs just once."""
    test: str | None = None
    """If set, only this one of the tests that it runs is judged. The runs are the same for all."""
    yielding: frozenset[str] = frozenset()
    """The holds that are dropped at a release that cannot be installed with them."""
    measure: MeasureKind | None = None
    """Set for the single runs of which a comparison is made."""
    baseline: Baseline | None = None
    """For a symptom that is a measure. Without it, that is the good release of the case."""
    as_declared: Case | None = None
    """The case whose symptoms these are."""
    bears_forks: bool = True
    """False for a case that says that it must run plain."""
    forking: bool = False
    """Whether its probes may be forks. Whoever sets it must confirm plainly whatever decides an answer."""
    scouting: bool = False
    """Its runs only choose where to look, and are stored apart."""
    needs_device: bool = True
    """False for a script of ours that only reads an environment's files."""

    @property
    def measured(self) -> Measure | None:
        """What its symptom compares."""
        return next((symptom.measured for symptom in self.symptoms if symptom.measure), None)

    @property
    def is_measured(self) -> bool:
        return bool(self.measure or self.measured)

    @property
    def can_fork(self) -> bool:
        """As far as can be told without an environment."""
        is_about_more = self.is_measured or any(symptom.install for symptom in self.symptoms)
        return self.bears_forks and not is_about_more and can_fork(self.script)

    @property
    def is_sampled(self) -> bool:
        """Whether it is a single run for a time or a peak, which says nothing on another day."""
        return self.measure in ("time", "memory")

    @property
    def question(self) -> Question:
        # The key is stored, and `access` already stands for the variables that these secrets came from.
        arguments = hide_in_arguments(self.arguments, self.secrets) if self.arguments else ()
        plain = Question(self.script.digest, arguments, self.declared_access, self.recipe.digest, self.package)
        bad = case.table.reported.get(case.package) if (case := self.as_declared) else None
        mode = self.measure or mode_for(self.symptoms, self.package, bad)
        mode = digest_of([mode, self.baseline.key]) if self.baseline else mode
        return plain.in_mode(_SCOUT if self.scouting else mode).varied(
            [archive.source for archive in self.archives], self.access
        )

    @property
    def failure(self) -> Outcome:
        """The outcome of a run that fails as we are looking for. Until a symptom is known, any error will do."""
        return Outcome.BUG if self.symptoms or self.measure else Outcome.OTHER_ERROR

    def judged(self, attempts: Sequence[Attempt]) -> Reading:
        if test := self.test:
            attempts = [run.model_copy(update={"evidence": of_one_test(run.evidence, test)}) for run in attempts]
        return Reading.judged(attempts, self.symptoms, self.package)

    def searching(self, package: str) -> Self:
        return replace(self, package=package, recipe=self.recipe.freeing(package))


def not_from_the_index(target: Target, options: ProbeOptions) -> set[str]:
    """The packages of which a stated environment's version does not count."""
    if isinstance(target, CommandTarget):
        return options.replaced | {target.declaration.name, *(archive.name for archive in target.archives)}
    return options.replaced


def stated_for(target: Target, options: ProbeOptions) -> StatedEnvironment | None:
    """That of --env, or else the target's own versions."""
    return options.environment or (None if isinstance(target, Case) else target.stated)


def with_environment(
    planner: Planner, target: Target, options: ProbeOptions, subject: str | None = None
) -> ProbeOptions:
    """With the --with and --python that --env, or the target's own versions, stand for. The `subject` stays free."""
    environment = stated_for(target, options)
    if environment is None:
        sourced = set() if isinstance(target, Case) else target.uv.unreleased & target.dependencies.names
        if names := sorted(sourced - options.replaced - {subject}):
            raise InputError(
                f"{target.id} takes {names[0]} from a repository, an address or a folder, in [tool.uv.sources].",
                f"Give that source with --with, or a release, as in --with {names[0]}==VERSION.",
            )
        return options
    stated = planner.obtainable(environment, not_from_the_index(target, options))
    if planner.base and options.environment:
        raise InputError("--env and --base each say which packages to use.", "Give only one of them.")
    free = {subject, *(planner.base.packages if planner.base else ())}
    held = [text for text in stated.requirements if parse_requirement(text).name not in free]
    python = options.python or (None if planner.base else stated.python)
    if options.environment is None:
        own = {*stated.packages, *([] if options.python else [PYTHON_UNIT])}
        options = replace(options, yielding=frozenset(own - {subject}))
    return replace(options, requirements=[*held, *options.requirements], python=python, environment=stated)


def experiment_for(target: Target, options: ProbeOptions, backend: Backend) -> Experiment:
    case = target.table if isinstance(target, Case) else None
    target = target.yielding_to(options.replaced) if isinstance(target, CommandTarget) else target
    if not options.by_commit:
        require_releases(target)
    if (base := backend.base()) and options.python not in (None, base.python):
        raise InputError(f"--base has Python {base.python}, so {options.python} cannot be used.", "Leave out --python.")
    recipe = target.recipe(options.variant).over(base).requiring(options.requirements)
    own = target.archives if isinstance(target, CommandTarget) else ()
    archives = (*(archive for archive in own if archive.name not in options.replaced), *options.archives)
    for requirement in map(parse_requirement, recipe.requirements):
        if requirement.url and requirement.name not in {archive.name for archive in archives}:
            raise InputError(f"{target.id} requires {requirement.name} from an address.", "Give it with --with.")
    if options.python is not None:
        if options.python not in MINORS:
            raise InputError(
                f"{options.python!r} is not a Python that repro can use.",
                "Give a minor version from 3.6 on, like 3.12.",
            )
        recipe = recipe.on_python(options.python)
    asked = _asked_symptoms(options)
    is_timed = options.measure is not None and options.measure.kind == "time"
    default_seconds = _TIMEOUT_SECONDS_IF_TIMED if is_timed else DEFAULT_TIMEOUT_SECONDS
    secrets = _secrets(target) if isinstance(target, Case) else {}
    passed = passed_variables(options.variables)
    token = {"HF_TOKEN": token_value} if options.hub and (token_value := users_hub().token) else {}
    if case and case.needs.gpu and backend.host().device != "cuda":
        raise Inconclusive(f"{target.id} needs a GPU.", "Run it with --device cuda.")
    return Experiment(
        name=f"{target.id} [{options.variant}]" if options.variant else target.id,
        script=_with_includes(target, options.includes),
        recipe=recipe,
        limits=Limits(
            seconds=options.timeout or (case and case.timeout) or default_seconds,
            memory_bytes=options.memory_bytes or int(backend.memory_bytes() * _DEFAULT_SHARE_OF_MEMORY),
        ),
        package=case.package if case else None,
        symptoms=asked or (case.symptoms if case else ()),
        as_declared=target if isinstance(target, Case) and not asked else None,
        arguments=(*([options.variant] if options.variant else ()), *options.arguments),
        access=Access(
            network=options.hub or bool(case and case.needs.network),
            hub=options.hub,
            variables=tuple(sorted(secrets | passed | token)),
            variables_digest=settings_digest(passed),
        ),
        declared_access=target.access if isinstance(target, Case) else Access(),
        variables=secrets | passed | token,
        secrets=(*secrets.values(), *token.values(), *secret_values(passed)),
        archives=archives,
        side_by_side=case is not None,
        bears_forks=not (case and case.needs.plain_process),
        test=None if isinstance(target, Case) else target.test,
        yielding=options.yielding,
    )


def _asked_symptoms(options: ProbeOptions) -> list[Symptom]:
    patterns = {key: text for key, text in (("match", options.match), ("prints", options.prints)) if text is not None}
    asked = [validated(Symptom, {key: pattern}, f"--{key}") for key, pattern in patterns.items()]
    asked += [Symptom.of_measure(options.measure)] if options.measure else []
    if len(asked) > 1:
        raise InputError("--match, --prints and --measure each say what the bug is.", "Give only one of them.")
    return asked


def _with_includes(target: Target, includes: Sequence[str | Path]) -> Script:
    if not includes or isinstance(target, CommandTarget):  # Its snapshot has them.
        return target.script
    folder = target.path.parent if isinstance(target, Case) else target.folder
    files = included_files(includes, folder) | dict(target.script.files)
    files.pop(target.script.filename, None)
    return replace(target.script, files=files)


def require_releases(target: Target) -> None:
    if isinstance(target, Case) and target.table.repository:
        case = shlex.quote(target.id)
        raise Inconclusive(
            f"{target.id} is about commits of {target.package}, not releases.",
            f"Use `repro run {case}` or `repro bisect {case} --pkg {target.package} --commits`.",
        )


def _secrets(case: Case) -> dict[str, str]:
    if missing := [name for name in case.table.needs.secrets if not os.environ.get(name)]:
        raise Inconclusive(f"{case.id} needs {', '.join(missing)}.", "Set it in the environment, then run again.")
    return {name: os.environ[name] for name in case.table.needs.secrets}
