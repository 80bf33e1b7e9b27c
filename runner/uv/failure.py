"""Telling uv's refusals, which are facts about releases, from faults, which are not. It exits 1 for both."""

import re
from dataclasses import dataclass

from repro.registry.errors import HostFault, TransientFault
from repro.registry.model import Ending, Evidence
from repro.registry.util import printable, redact, trim
from repro.registry.verdict import DISK_FULL, tells_of_an_outage
from repro.runner.index.releases import undated_index

DISK_REMEDY = "Free some room (`repro gc`), or point REPRO_CACHE at a larger disk."

_ACCESS_DENIED = re.compile(r"401 Unauthorized|403 Forbidden|valid authentication credentials")
_NETWORK = re.compile(
    "Failed to fetch|Failed to download(?! and build)|network was disabled|Network connectivity is disabled"
    "|error sending request|Request failed after|HTTP status (client|server) error|network timeout|Hash mismatch"
)
# What uv makes of a login page in place of a wheel, an sdist or a wheel's metadata.
_NO_PACKAGE = re.compile("Failed to read from zip file|Failed to extract archive|Metadata field Name not found")
_UNDATED = re.compile(r"([\w.]+)-\d\S* is missing an upload date|`?([\w.-]+)`? (?:has|have) no publish time")
_BUILD_FAILED = re.compile("Failed to (download and )?build")
_REFUSED = re.compile(
    "No solution found|The wheel is invalid|Failed to parse metadata|have a source distribution or wheel"
    "|requires Python|incompatible with the current platform"
)
_MAY_PASS = re.compile("not found in the package registry|invalid|inconsistent|Failed to parse metadata")
_URL = re.compile(r"https?://\S+")
_FOLDERS = re.compile(r"""(?<=File ")[^"\n]*[/\\]|(?<![\w.>)/-])(?:file://|~|[A-Z]:)?(?:[/\\][^\s/\\"'`]+)+[/\\]""")


@dataclass(frozen=True)
class Refusal:
    """No such environment can be had."""

    reason: str
    is_sought: bool = False
    """It is the failed build that the search is about, so its whole error matters."""

    @property
    def build_failed(self) -> bool:
        return _BUILD_FAILED.search(self.reason) is not None

    @property
    def unbuilt(self) -> tuple[str, str] | None:
        """The package and version that could not be built."""
        found = re.search(rf"{_BUILD_FAILED.pattern} `(?P<name>[\w.-]+)==(?P<version>[^`]+)`", self.reason)
        return (found["name"], found["version"]) if found else None

    @property
    def may_pass(self) -> bool:
        """Whether it could be the doing of a passing 404, a proxy's page, or a host that lacked a compiler."""
        return self.build_failed or _MAY_PASS.search(self.reason) is not None

    @property
    def too_new(self) -> set[str]:
        """The packages that had no fitting version by the cutoff."""
        return set(re.findall(r"`([\w.-]+)` was filtered by `exclude-newer", self.reason))

    @property
    def missing(self) -> set[str]:
        """The packages that the index seemed to lack, or to lack a version of."""
        patterns = (
            r"(?:no versions? of|[Bb]ecause only|and only) ([\w.-]+)|([\w.-]+) was not found in the package registry"
        )
        return {one or other for one, other in re.findall(patterns, self.reason)}

    @property
    def concerns_python(self) -> bool:
        return (
            re.search("Python version|Python ABI tag|Python implementation tag|requires Python", self.reason)
            is not None
        )

    def mentions(self, package: str) -> bool:
        return re.search(rf"(?<![\w-]){re.escape(package)}(?![\w-])", self.reason) is not None

    def accepts(self, dependent: str, package: str, version: str) -> bool:
        """uv names a package that merely brings in the constrained one, as if it asked for that very version."""
        extras = r"(\[[^]]*\])?"
        asker = rf"{re.escape(dependent)}{extras}([<>=]\S*)?"
        asked = rf"{re.escape(package)}{extras}[>=]={re.escape(version)}"
        return re.search(rf"(?<![\w-]){asker} depends? on {asked}(?!\.?\w)", self.reason) is not None

    def objects_to(self, package: str) -> bool:
        """Whether the exact version that was asked of the package is part of the conflict."""
        return re.search(rf"(?<![\w-]){re.escape(package)}(\[[^]]*\])?==", self.reason) is not None

    @property
    def summary(self) -> str:
        return trim(re.sub(r"\s*\n\s*(cause: )?", " ", re.sub(r"\n\s*cause:", ":", self._cleaned)), 1200)

    @property
    def evidence(self) -> Evidence:
        if self.is_sought:
            return Evidence(ending=Ending.NOT_RUN, output=trim(self._cleaned, 64_000), facts={"unbuilt": "yes"})
        return Evidence(ending=Ending.NOT_RUN, output=self.summary)

    @property
    def _cleaned(self) -> str:
        """For people: no addresses, no local folders, and no advice about uv's own flags."""
        text = re.sub(r"(?s)\n\s*hint:.*", "", self.reason)
        text = _URL.sub("<address>", re.sub(r"\{[^}\n]*==[^}\n]*\}", "", text))
        return _FOLDERS.sub("<folder>/", text).removeprefix("error: ")


def require_real_files(stderr: str) -> None:
    """Also for a command that succeeded: uv passes over a dependency that it cannot read, and takes an older one."""
    if _NO_PACKAGE.search(stderr):
        raise TransientFault(
            f"The index did not deliver a package, but something else.\n{trim(redact(printable(stderr)).strip(), 800)}",
            "A proxy may want you to log in. Check that the file can be downloaded, then run again.",
        )


def read_failure(stderr: str) -> Refusal:
    """Raises unless the failure is known to be a refusal: an unknown one must not be stored as a fact."""
    logged = stderr
    stderr = re.sub(r"(?m)^WARN .*\n", "", redact(printable(stderr)))
    error = stderr[max(0, stderr.find("error:")) :].strip()
    shown = trim(error, 800)
    if DISK_FULL.search(error):
        raise HostFault(f"The disk is full or over its quota.\n{shown}", DISK_REMEDY)
    if _ACCESS_DENIED.search(error):
        raise HostFault(f"The index refuses access.\n{shown}", "Check its credentials.")
    require_real_files(logged)
    # A build may download things itself.
    if _NETWORK.search(error) or tells_of_an_outage(error):
        raise TransientFault(
            f"The index cannot be reached, or did not deliver.\n{shown}", "Check the network, then run again."
        )
    if undated := _UNDATED.search(stderr):
        raise undated_index(undated[1] or undated[2])
    if _BUILD_FAILED.search(error) or _REFUSED.search(error):
        return Refusal(error)
    raise TransientFault(f"uv failed.\n{shown}", "`repro doctor` checks this host.")
