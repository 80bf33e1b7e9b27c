"""Where a commit and its pull request are on the web."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name

from repro.registry.case import Case
from repro.registry.commit_boundary import CommitBoundary

_PULL_REQUESTS = {"github.com": "pull", "gitlab.com": "-/merge_requests", "codeberg.org": "pulls"}


@dataclass(frozen=True)
class CommitLinks:
    at: str | None = None
    before: str | None = None
    pull_request: str | None = None


def commit_links(case: Case, boundary: CommitBoundary) -> CommitLinks:
    if (repository := _repository(case, boundary.package)) is None:
        return CommitLinks()
    folder = _PULL_REQUESTS.get(repository.split("/")[2])
    pull_request = f"{repository}/{folder}/{boundary.pull_request}" if folder and boundary.pull_request else None
    return CommitLinks(f"{repository}/commit/{boundary.at}", f"{repository}/commit/{boundary.before}", pull_request)


def _repository(case: Case, package: str) -> str | None:
    """The one that the case names, or else that of its report, if that bears the package's name."""
    if case.table.repository and package == case.package:
        return case.table.repository.url.rstrip("/").removesuffix(".git")
    if not (case.table.source or "").startswith("https://github.com/"):
        return None
    owner, name, *_ = [*urlsplit(case.table.source or "").path.split("/")[1:], ""]
    return f"https://github.com/{owner}/{name}" if canonicalize_name(name) == package else None
