"""Which question a result answers. Every key of a stored or published result is made here.

A field added to these classes needs a default, which `Value.plain` leaves out, so that older keys stay as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from repro.registry.model.recipe import FROM_BASE
from repro.registry.util import Value, digest_of

_REPORTED_STEP = 99
"""How the stored format marks the reported environment, which is on no step of the ladder."""

Device = Literal["cpu", "cuda"]


class Environment(Value):
    python: str
    """The minor version, such as 3.11."""
    packages: dict[str, str]
    sources: dict[str, str] = {}
    """For packages that are not from an index: what exactly they were built from, such as a commit."""

    def without_base(self) -> "Environment":
        """What is left to install."""
        packages = {name: version for name, version in self.packages.items() if self.sources.get(name) != FROM_BASE}
        sources = {name: source for name, source in self.sources.items() if name in packages}
        return Environment(python=self.python, packages=packages, sources=sources)


class Host(Value):
    """A kind of host. Results are shared within one kind, and never between two."""

    platform: str
    processor: str
    """The CPU's instruction set, or the GPU's model."""
    backend: str
    device: Device


class Access(Value):
    """What a probe may reach beyond its own folder."""

    network: bool = False
    hub: bool = False
    """The user's own Hugging Face cache and settings."""
    variables: tuple[str, ...] = ()
    variables_digest: str = ""
    """Of the values of those variables that are settings rather than secrets."""


class Run(Value):
    """A question in one exact environment on one kind of host: everything that could change a probe's result."""

    code: str
    arguments: tuple[str, ...] = ()
    environment: Environment
    host: Host
    access: Access = Access()
    mode: str = ""
    """What is done beyond a plain run, such as keeping all output, or comparing it with a baseline's."""


class Placement(Value):
    """Says that a run stands for one release of a package, or that no environment could be resolved for it.

    Runs without one, such as the mixes around a boundary, are stored but appear on no timeline.
    """

    code: str
    arguments: tuple[str, ...] = ()
    recipe: str
    package: str
    release: str
    host: Host
    step: int = 0
    """How far up the torch ladder this is."""
    run: str | None = None
    refusal: str | None = None

    @property
    def is_reported(self) -> bool:
        """Whether it ran in the environment of the case's report, and not in one of the release's time."""
        return self.step == _REPORTED_STEP

    @property
    def slot(self) -> str:
        """What a newer placement replaces."""
        return digest_of({key: value for key, value in self.plain().items() if key not in ("run", "refusal")})


@dataclass(frozen=True)
class Question:
    """What is asked of a script, whichever release, commit or environment is to answer it."""

    code: str
    arguments: tuple[str, ...]
    access: Access
    recipe: str
    """A digest of what is asked for beside the package. Under other holds, the same release is another question."""
    package: str | None
    mode: str = ""

    def in_mode(self, mode: str) -> Self:
        return replace(self, recipe=digest_of([self.recipe, mode]), mode=mode) if mode else self

    def varied(self, sources: Sequence[str], access: Access) -> Self:
        """With packages built from those sources, and with that access in place of what the script declares."""
        extras = [sorted(sources), *([access.plain()] if access != self.access else [])]
        recipe = digest_of([self.recipe, *extras]) if any(extras) else self.recipe
        return replace(self, recipe=recipe, access=access)

    def run_in(self, environment: Environment, host: Host) -> Run:
        asked = {"code": self.code, "arguments": self.arguments, "access": self.access, "mode": self.mode}
        return Run.model_validate(asked | {"environment": environment, "host": host})

    def placement(self, release: str, host: Host, step: int | None, found: Environment | str) -> Placement:
        """`found` is the environment, or why there is none. A `step` of None is the reported environment."""
        outcome = {"refusal": found} if isinstance(found, str) else {"run": self.run_in(found, host).digest}
        where = {"release": release, "host": host, "step": _REPORTED_STEP if step is None else step}
        asked = {"code": self.code, "arguments": self.arguments, "recipe": self.recipe, "package": self.package}
        return Placement.model_validate(asked | where | outcome)

    def conclusion_key(self, symptoms: Sequence[Value]) -> str:
        """A conclusion is stored as it was judged, so unlike a run it also depends on the symptoms."""
        return digest_of([self.code, self.recipe, [symptom.plain() for symptom in symptoms], list(self.arguments)])

    def has_placement(self, placement: Placement) -> bool:
        theirs = (placement.code, placement.arguments, placement.recipe, placement.package)
        return theirs == (self.code, self.arguments, self.recipe, self.package)
