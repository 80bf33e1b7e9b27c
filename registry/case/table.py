"""The keys of a script's metadata block, and what each may hold."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, ConfigDict, Field, StrictBool, StrictStr, ValidationError, model_validator

from repro.registry.case.concerns import parse_concern
from repro.registry.errors import InputError
from repro.registry.model import Symptom
from repro.registry.util import Value, did_you_mean, package_name, parse_requirement, parse_version


def _checked(parse: Callable[[str], object], expected: str) -> AfterValidator:
    def check(text: str) -> str:
        try:
            return str(parse(text))
        except (InputError, InvalidSpecifier):
            raise ValueError(f"expected {expected}, got {text!r}") from None

    return AfterValidator(check)


def _web_link(text: str) -> str:
    if not text.startswith(("https://", "http://")) or any(character.isspace() for character in text):
        raise InputError(text)
    return text


def _revision(text: str) -> str:
    if not re.fullmatch(r"\w\S*", text):
        raise InputError(text)
    return text


def _inner_folder(text: str) -> str:
    if text.startswith("/") or re.search(r"[\\:]", text) or ".." in text.split("/"):
        raise InputError(text)
    return text


PackageName = Annotated[StrictStr, _checked(package_name, "a package name")]
VersionText = Annotated[StrictStr, _checked(parse_version, 'an exact version such as "4.42.3"')]
RequirementText = Annotated[StrictStr, _checked(parse_requirement, 'a requirement such as "torch<2.5"')]
SpecifierText = Annotated[StrictStr, _checked(SpecifierSet, 'a version range such as ">=4.42,<5"')]
Link = Annotated[StrictStr, _checked(_web_link, "an http(s) link")]
Revision = Annotated[StrictStr, _checked(_revision, "a commit, tag or branch")]
InnerFolder = Annotated[StrictStr, _checked(_inner_folder, 'a folder inside the repository, such as "." or "src"')]
ConcernText = Annotated[
    StrictStr, _checked(parse_concern, "terms like pkg, pkg.Name(keyword) or 'word', joined by ' + '")
]


class Variant(Value):
    """Another way to run the script. Its name is the script's first argument."""

    description: str
    dependencies: tuple[RequirementText, ...] = ()
    hold: dict[PackageName, VersionText] = {}
    code: StrictStr = ""
    """The lines that make the difference, as a reader would paste them."""
    instead_of: StrictStr = ""
    """The lines that `code` replaces, if it replaces any."""

    @model_validator(mode="before")
    @classmethod
    def _from_description(cls, given: object) -> object:
        return {"description": given} if isinstance(given, str) else given


class Needs(Value):
    gpu: StrictBool = False
    network: StrictBool = False
    secrets: tuple[str, ...] = ()
    plain_process: StrictStr = ""
    """Why a fork would not do."""


class RepositoryTable(Value):
    """For a bug that no release has: the case is run, and searched, by commit."""

    url: Link
    reported: Revision
    first: Revision
    last: Revision = "HEAD"
    import_path: InnerFolder | None = None
    """That folder of a checkout goes beside the script. Without it, each commit is built and installed."""


class CaseTable(Value):
    title: Annotated[str, Field(min_length=1)]
    package: PackageName
    symptoms: Annotated[tuple[Symptom, ...], Field(min_length=1)]
    source: Link | None = None
    range: SpecifierText = ""
    reported: dict[PackageName, VersionText] = {}
    expect: Literal["bug", "pass", "other-error", "unavailable"] = "bug"
    hold: dict[PackageName, VersionText] = {}
    kind: Literal["library-bug", "breaking-change", "usage-error", "numerics"] = "library-bug"
    cause: str = ""
    departures: tuple[str, ...] = ()
    applies: tuple[RequirementText, ...] = ()
    unless: tuple[RequirementText, ...] = ()
    """An environment that meets any of these is not affected."""
    concerns: Annotated[tuple[ConcernText, ...], Field(min_length=1)] = ()
    """Left out, it means everyone. An empty list is refused, because it reads as nobody."""
    related: tuple[str, ...] = ()
    repository: RepositoryTable | None = None
    needs: Needs = Needs()
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    workarounds: dict[str, Variant] = {}
    variants: dict[str, Variant] = {}

    @property
    def applies_to_others(self) -> list[str]:
        """A condition on the package itself says where its API begins, and leaving that is no way out."""
        return [text for text in self.applies if parse_requirement(text).name != self.package]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.package in self.hold:
            raise ValueError(f"hold names {self.package}, the package in question; expected only other packages")
        if self.repository and (self.range or self.reported):
            raise ValueError("a case with a repository has no releases; expected neither range nor reported")
        for symptom in (symptom for symptom in self.symptoms if symptom.measure):
            if len(self.symptoms) > 1 or not (symptom.good and self.package in self.reported):
                raise ValueError("expected a measure to be the only symptom, with good, and with a reported release")
            try:
                parse_version(symptom.good)
            except InputError:
                raise ValueError(f"expected good to be a release of {self.package}, got {symptom.good!r}") from None
        if twice := self.workarounds.keys() & self.variants.keys():
            raise ValueError(f"{min(twice)} is both a workaround and a variant; expected one name for each")
        return self


class _Tools(Value):
    model_config = ConfigDict(extra="ignore")
    repro: CaseTable | None = None


class Metadata(Value):
    model_config = ConfigDict(extra="ignore")
    dependencies: tuple[RequirementText, ...] = ()
    requires_python: SpecifierText = Field("", alias="requires-python")
    tool: _Tools = _Tools()


_EXPECTED = {
    "missing": "expected this key, but it is missing",
    "string_type": "expected text in quotes",
    "tuple_type": "expected a list",
    "dict_type": "expected a table",
    "model_type": "expected a table",
    "too_short": "expected at least one entry",
}
_V = TypeVar("_V", bound=Value)


def validated(model: type[_V], data: dict[str, Any], origin: str) -> _V:
    """`data` as `model`, or an error that names the file, each wrong key and what was expected there."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        # A list whose only entry is wrong is also reported as too short.
        problems = [problem for problem in problems if problem["type"] != "too_short"] or problems
        raise InputError("\n".join(f"{origin}: {_explain(dict(problem))}" for problem in problems)) from None


def _explain(problem: dict[str, Any]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"] if part != "[key]")
    key = "".join(parts).lstrip(".")
    if problem["type"] == "extra_forbidden":
        known = [name for model in (CaseTable, Symptom, Variant, Needs, RepositoryTable) for name in model.model_fields]
        suggestion = did_you_mean(str(problem["loc"][-1]), known) or "The keys are listed in docs/reference.md."
        return f"{key}: expected no such key. {suggestion}"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
    return f"{key}: {_EXPECTED.get(problem['type'], message)}"
