"""The API history on the site: what each release changed, the view of a name, and the data that scripts ask.

No table of answers could hold every name, since each class has all that it inherits. So the browser gets the stored
lines in pieces, and `assets/api/` follows a name through them as `registry/api/` does.
"""

import base64
from dataclasses import asdict, dataclass
from functools import lru_cache

from repro.registry.api.library import ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.pieces import PackagePieces, pieces_of
from repro.registry.api.releases import ReleaseChanges
from repro.registry.cache import LookupCache
from repro.site.api_rules import browser_rules
from repro.site.render import Renderer

API = "api.html"
_FOLDER = "assets/api/data"


@dataclass(frozen=True)
class HistoryPieces:
    packages: dict[str, PackagePieces]


def read_releases(history: ApiHistory, cache: LookupCache | None = None) -> dict[str, list[ReleaseChanges]]:
    """For each package that was read, every release, oldest first."""
    return {name: package.releases for name, package in _pieces(history, cache).packages.items()}


def write_api(renderer: Renderer, history: ApiHistory, cache: LookupCache | None) -> None:
    packages = history.packages()
    renderer.page(API, "api.html", packages=packages)
    described = [_described(package, history) for package in packages]
    renderer.data(f"{_FOLDER}/index.js", {"packages": described, **browser_rules()}, assign_to="window.reproApiIndex")
    for name, package in _pieces(history, cache).packages.items():
        changes = [*map(asdict, package.packaging)]
        renderer.data(f"{_FOLDER}/{name}/packaging.js", changes, assign_to=f'reproApiPieces["{name}/packaging"]')
        for piece, content in package.pieces.items():
            target = f'reproApiPieces["{name}/{piece}"]'.encode()
            renderer.file(f"{_FOLDER}/{name}/{piece}.js", b'%b = "%b";\n' % (target, base64.b64encode(content)))


@lru_cache(maxsize=1)  # One build asks twice.
def _pieces(history: ApiHistory, cache: LookupCache | None) -> HistoryPieces:
    def work() -> HistoryPieces:
        return HistoryPieces(dict(pieces_of(history)))

    return cache.remembered(HistoryPieces, "site", history.inputs, work) if cache and history.packages() else work()


def _described(package: PackageApi, history: ApiHistory) -> dict[str, object]:
    return {
        "name": package.name,
        "modules": sorted(package.modules),
        "provides": sorted({module.lower() for module in package.modules if history.providing(module) is package}),
        "versions": package.versions,
        "is_unfinished": package.is_unfinished,
        "releases": [[r.version, r.base, r.date, r.yanked, r.refused] for r in package.releases.values()],
        "segments": [
            {
                "starts": [start.decode() for start in segment.starts],
                "versions": [r.version if package.source.get(r.version) is segment else None for r in segment.releases],
            }
            for segment in package.segments
        ],
    }
