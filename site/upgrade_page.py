"""The upgrade view, and what it needs."""

from repro.site import paths
from repro.site.contents import Contents
from repro.site.render import Renderer


def write_upgrade(renderer: Renderer, contents: Contents) -> None:
    renderer.page(paths.UPGRADE, "upgrade.html", packages=contents.packages, has_gpu=contents.has_gpu)
