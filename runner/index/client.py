"""Reading a package's page from an index."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

import requests
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from pypi_simple import (
    ACCEPT_ANY,
    DistributionPackage,
    ProjectPage,
    RepositoryPage,
    UnsupportedContentTypeError,
    UnsupportedRepoVersionError,
)
from requests.adapters import HTTPAdapter, Retry

from repro.registry.errors import HostFault
from repro.registry.model import Release
from repro.runner.index.logins import logged_in
from repro.runner.index.network import NetworkSettings
from repro.runner.index.settings import Index
from repro.runner.index.tls import TlsAdapter

TIMEOUT_SECONDS = (10, 60)
INDEX_REMEDY = "Check the network and the index settings (UV_DEFAULT_INDEX, uv.toml, pip's index-url), then run again."
_TLS_REMEDY = "Name its authority with SSL_CERT_FILE or UV_SYSTEM_CERTS=1, and your certificate with SSL_CLIENT_CERT."


def session_for(index: Index, url: str, retries: int = 2) -> requests.Session:
    """For the index's pages, or a file that it lists. Its credentials go to no other host."""
    session = requests.Session()
    retry = Retry(
        retries,
        backoff_factor=0.3,
        status_forcelist=(429, 500, 502, 503, 504),
        respect_retry_after_header=False,
        raise_on_status=False,
    )
    network = NetworkSettings.discover()
    session.mount("http://", HTTPAdapter(max_retries=retry))
    session.mount("https://", TlsAdapter(network, retry))
    index = logged_in(index, network)
    if (index.username or index.password) and urlsplit(url)[:2] == urlsplit(index.url)[:2]:
        session.auth = (index.username or "", index.password or "")
    return session


def fetch_page(index: Index, package: str, retries: int = 2) -> ProjectPage | None:
    """None if the index does not have the package."""
    with session_for(index, index.url, retries) as session:
        try:
            response = session.get(f"{index.url}{package}/", headers={"Accept": ACCEPT_ANY}, timeout=TIMEOUT_SECONDS)
            if index.lacks_package(response.status_code):
                return None
            response.raise_for_status()
            page = _with_html_dates(ProjectPage.from_response(response, package), response)
        except requests.HTTPError as error:
            status = error.response.status_code
            if status in (401, 403):
                raise HostFault(
                    f"The index {index.url} refuses access to {package} (HTTP {status}).", "Check its credentials."
                ) from None
            raise HostFault(f"The index {index.url} is down: HTTP {status} for {package}.", INDEX_REMEDY) from None
        except (UnsupportedContentTypeError, UnsupportedRepoVersionError, ValueError):
            raise _no_index_page(index, package) from None
        except requests.exceptions.SSLError as error:
            why = re.search(r"\[SSL: \w+\] (.*?) \(_ssl", str(error))
            raise HostFault(
                f"TLS with the index {index.url} failed{f': {why[1]}' if why else ''}.", _TLS_REMEDY
            ) from None
        except requests.RequestException as error:
            raise HostFault(f"Cannot reach the index {index.url} ({type(error).__name__}).", INDEX_REMEDY) from None
    # A proxy's login or error page is HTML too, and must not read as "this package has no releases".
    if page.repository_version is None and not any(file.version for file in page.packages):
        raise _no_index_page(index, package)
    return page


def _with_html_dates(page: ProjectPage, response: requests.Response) -> ProjectPage:
    """uv reads these, and pypi-simple does not."""
    if b"data-upload-time" in response.content and "html" in response.headers.get("Content-Type", ""):
        stated = {
            link.text: link.attrs.get("data-upload-time") for link in RepositoryPage.from_html(response.content).links
        }
        for file in page.packages:
            with suppress(ValueError):
                file.upload_time = datetime.fromisoformat(str(stated.get(file.filename)))
    return page


def _no_index_page(index: Index, package: str) -> HostFault:
    return HostFault(
        f"The index {index.url} answered for {package} with something that is no index page.", INDEX_REMEDY
    )


def releases_on(files: Iterable[DistributionPackage]) -> tuple[Release, ...]:
    return tuple(files_by_release(files))


def files_by_release(files: Iterable[DistributionPackage]) -> dict[Release, list[DistributionPackage]]:
    """In version order."""
    by_version = defaultdict(list)
    for file in files:
        if file.package_type in ("wheel", "sdist") and file.version:
            try:
                by_version[Version(file.version)].append(file)
            except InvalidVersion:
                continue  # No installer can ask for it.
    return {_release(version, by_version[version]): by_version[version] for version in sorted(by_version)}


def _release(version: Version, files: list[DistributionPackage]) -> Release:
    times = [file.upload_time for file in files if file.upload_time]
    wheels = [file.filename.removesuffix(".whl") for file in files if file.package_type == "wheel"]
    return Release(
        version=str(version),
        uploaded=min((time if time.tzinfo else time.replace(tzinfo=UTC) for time in times), default=None),
        yanked=all(file.is_yanked for file in files),
        requires_python=_requires_python(files),
        wheel_tags=tuple(sorted({"-".join(wheel.split("-")[-3:]) for wheel in wheels})),
        has_sdist=len(wheels) < len(files),
    )


def _requires_python(files: list[DistributionPackage]) -> str:
    try:
        return str(SpecifierSet(next((file.requires_python for file in files if file.requires_python), "")))
    except InvalidSpecifier:
        return ""
