"""Results as text: a header, then one JSON record to a line, sorted. Exports and published results both use it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AwareDatetime, ValidationError

from repro.registry.errors import InputError
from repro.registry.model import Attempt, Environment, Host, Placement, Release, ReleaseList
from repro.registry.records import Records
from repro.registry.util import MIB, Value, canonical_json, package_name, parse_version, read_text

FORMAT = "repro-results"
FORMAT_VERSION = 1
MAX_FILE_BYTES = 512 * MIB
MAX_LINE_CHARACTERS = 8 * MIB

_TYPES = ("attempt", "environment", "host", "placement", "release", "release-list")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD]")
_V = TypeVar("_V", bound=Value)


class _Listing(Value):
    package: str
    fetched: AwareDatetime


@dataclass(frozen=True)
class RecordLine:
    origin: str
    number: int
    kind: str
    fields: dict[str, Any]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.origin}, line {self.number}: {problem}")

    def value(self, model: type[_V], fields: dict[str, Any]) -> _V:
        try:
            return model.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join([self.kind, *map(str, problem["loc"])])
            raise self.error(f"{key[:200]}: {problem['msg']}.") from None

    def require_spelling(self, package: object, *versions: str) -> None:
        """Both end up in file names and addresses, and in the sorting of releases."""
        try:
            valid = isinstance(package, str) and package_name(package) == package
            valid = valid and all(len(v) < 100 and v == v.strip() and parse_version(v) for v in versions)
        except InputError:
            valid = False
        if not valid:
            got = " ".join([str(package), *versions])[:200]
            raise self.error(f"expected a package's canonical name{' and a version' if versions else ''}, got {got!r}.")


class Shared:
    """The records that others refer to. Each is validated when it is first needed."""

    def __init__(self, lines: Iterable[RecordLine], fallback: "Shared | None" = None) -> None:
        """`fallback` has the environments and hosts that `lines` do not define."""
        self._fallback = fallback
        self._by_id: dict[tuple[str, str], RecordLine] = {}
        self._by_package: dict[str, list[RecordLine]] = defaultdict(list)
        self._values: dict[tuple[str, str], Value] = {}
        self._lists: dict[str, ReleaseList | None] = {}
        for line in lines:
            if line.kind in ("environment", "host"):
                self._by_id[line.kind, str(line.fields.get("id"))] = line
            elif line.kind in ("release", "release-list"):
                self._by_package[str(line.fields.get("package"))].append(line)

    @property
    def packages(self) -> list[str]:
        return sorted(self._by_package)

    def resolve(self, user: RecordLine, kind: str, reference: object) -> Value:
        key = (kind, str(reference))
        if key not in self._values:
            if key not in self._by_id:
                if self._fallback:
                    return self._fallback.resolve(user, kind, reference)
                raise user.error(f"refers to the {kind} {key[1][:40]!r}, which no line defines.")
            line = self._by_id[key]
            value = line.value(Host if kind == "host" else Environment, _without(line.fields, "id"))
            if value.digest != reference:
                raise line.error(f"this {kind} does not match its id, so it was edited or damaged.")
            self._values[key] = value
        return self._values[key]

    def release_list(self, package: str) -> ReleaseList | None:
        if package not in self._lists:
            self._lists[package] = _release_list(package, self._by_package.get(package, []))
        return self._lists[package]


def to_text(records: Records) -> str:
    """The same records give the same text, in whatever order they come."""
    return document(result_lines(records) | shared_lines(records))


def from_text(text: str, origin: str) -> Records:
    """`origin` names the text in errors."""
    return records_in(list(parse_lines(text, origin)))


def records_in(lines: Sequence[RecordLine]) -> Records:
    shared = Shared(lines)
    records = results_in(lines, shared)
    records.release_lists = [listed for package in shared.packages if (listed := shared.release_list(package))]
    return records


def read_lines(path: Path) -> list[RecordLine]:
    return list(parse_lines(read_text(path, MAX_FILE_BYTES), str(path)))


def document(lines: Iterable[str]) -> str:
    header = canonical_json({"format": FORMAT, "version": FORMAT_VERSION})
    return "\n".join([header, *sorted(lines), ""])


def format_line(kind: str, fields: dict[str, Any]) -> str:
    """The type comes first, so that sorting groups the lines by it."""
    return f'{{"type":"{kind}",{canonical_json(fields)[1:]}'


def result_lines(records: Records) -> set[str]:
    lines = {format_line("placement", placed.plain() | {"host": placed.host.digest}) for placed in records.placements}
    for attempt in records.attempts:
        fields = attempt.plain()
        fields["run"] |= {"environment": attempt.run.environment.digest, "host": attempt.run.host.digest}
        lines.add(format_line("attempt", fields))
    return lines


def shared_lines(records: Records) -> set[str]:
    hosts = {placed.host for placed in records.placements} | {attempt.run.host for attempt in records.attempts}
    environments = {id(attempt.run.environment): attempt.run.environment for attempt in records.attempts}.values()
    lines = {format_line("host", host.plain() | {"id": host.digest}) for host in hosts}
    lines |= {format_line("environment", used.plain() | {"id": used.digest}) for used in environments}
    for package in {listed.package for listed in records.release_lists}:
        if listed := records.release_list(package):
            lines.add(format_line("release-list", _without(listed.plain(), "releases")))
            lines |= {format_line("release", release.plain() | {"package": package}) for release in listed.releases}
    return lines


def parse_lines(text: str, origin: str) -> Iterator[RecordLine]:
    numbered = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    number, first = next(numbered, (1, ""))
    try:
        header = _json_object(first, f"{origin}, line {number}")
    except InputError:
        header = {}
    if header.get("format") != FORMAT:
        raise InputError(f"{origin}, line {number}: not a file of repro results.", "`repro export` writes one.")
    _require_known_version(header, f"{origin}, line {number}")
    for number, content in numbered:
        fields = _json_object(content, f"{origin}, line {number}")
        if fields.get("format") == FORMAT:  # Exports may be joined with `cat`.
            _require_known_version(fields, f"{origin}, line {number}")
            continue
        line = RecordLine(origin, number, str(fields.pop("type", None)), fields)
        if line.kind not in _TYPES:
            raise line.error(f"expected a type among {', '.join(_TYPES)}, got {line.kind[:40]!r}.")
        # Half a surrogate pair would go into the store, and never come out. In evidence it does no harm.
        keyed = fields.get("run") if line.kind == "attempt" else fields
        if _SURROGATE_ESCAPE.search(content) and re.search("[\ud800-\udfff]", json.dumps(keyed, ensure_ascii=False)):
            raise line.error("it holds an escape that is no character.")
        yield line


def results_in(lines: Iterable[RecordLine], shared: Shared) -> Records:
    """The attempts and placements among `lines`."""
    records = Records()
    for line in lines:
        if line.kind == "attempt":
            records.attempts.append(_attempt(line, shared))
        elif line.kind == "placement":
            host = shared.resolve(line, "host", line.fields.get("host"))
            placement = line.value(Placement, line.fields | {"host": host})
            line.require_spelling(placement.package, placement.release)
            records.placements.append(placement)
    return records


def _attempt(line: RecordLine, shared: Shared) -> Attempt:
    run = line.fields.get("run")
    if not isinstance(run, dict):
        raise line.error("attempt.run: expected an object.")
    run = run | {kind: shared.resolve(line, kind, run.get(kind)) for kind in ("environment", "host")}
    attempt = line.value(Attempt, line.fields | {"run": run})
    if not all(raised.types for raised in attempt.evidence.exceptions):
        raise line.error("attempt.evidence.exceptions: expected each to name its class.")
    if not 1970 < attempt.finished.year < 9000:
        raise line.error(f"attempt.finished: {attempt.finished.year} is no plausible year.")
    if not (0 <= attempt.evidence.seconds < 1e9 and 0 <= attempt.evidence.peak_memory_bytes < 2**63):
        raise line.error("attempt.evidence: expected a plausible time and peak memory.")
    return attempt


def _release_list(package: str, lines: list[RecordLine]) -> ReleaseList | None:
    if not lines:
        return None
    dates, releases = [], {}
    for line in lines:
        if line.kind == "release":
            release = line.value(Release, _without(line.fields, "package"))
            line.require_spelling(line.fields.get("package"), release.version)
            if release.uploaded and not 1 < release.uploaded.year < 9000:
                raise line.error(f"release.uploaded: {release.uploaded.year} is no plausible year.")
            releases[parse_version(release.version)] = release
        else:
            dates.append(line.value(_Listing, line.fields).fetched)
            line.require_spelling(line.fields["package"])
    if not dates:
        raise lines[0].error(f"a release of {package}, for which there is no release-list line.")
    return ReleaseList(package=package, fetched=max(dates), releases=tuple(releases[key] for key in sorted(releases)))


def _json_object(line: str, where: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(f"{where}: too long: the limit is {MAX_LINE_CHARACTERS // MIB} MiB.")
    try:
        fields = _DECODER.decode(line)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f"{where}: expected one JSON object.", "The file was edited or cut short. Write it again.")
    return fields


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _require_known_version(header: dict[str, Any], where: str) -> None:
    if header.get("version") != FORMAT_VERSION:
        raise InputError(
            f"{where}: format version {str(header.get('version'))[:20]}, but this repro reads {FORMAT_VERSION}.",
            "Upgrade repro.",
        )


def _without(fields: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != key}
