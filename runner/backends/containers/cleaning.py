"""Docker's part of `repro gc`."""

from contextlib import closing, suppress
from dataclasses import dataclass

import docker
from docker.errors import APIError, NotFound

from repro.registry.filesystem import Home
from repro.runner.backends.containers.engine import clear_abandoned, connect, engine_faults, volume_name
from repro.runner.backends.containers.image import REPOSITORY, STAGE_LABELS, ImageBuilder
from repro.runner.backends.containers.installer_client import InstallerClient
from repro.runner.environments.garbage import Collected
from repro.runner.events import ignore
from repro.runner.host.process import Stop
from repro.runner.index.settings import discover_indexes
from repro.runner.uv import Uv


@dataclass(frozen=True)
class CollectedInDocker:
    environments_removed: int
    environments_kept: int
    bytes_before: int
    bytes_after: int
    """Real bytes on the volume, uv's cache there included."""
    images_removed: int
    containers_removed: int


def collect_in_docker(budget: int, home: Home) -> CollectedInDocker:
    with closing(connect()) as client, engine_faults():
        containers = clear_abandoned(client)
        parts = _collect_volume(client, budget, home) if _has_volume(client) else []
        gone = budget == 0 and _remove_volume(client)
        images = _remove_images(client, keep_newest=not gone)
    return CollectedInDocker(
        environments_removed=sum(part.environments_removed for part in parts),
        environments_kept=sum(part.environments_kept for part in parts),
        bytes_before=sum(part.bytes_before for part in parts),
        bytes_after=0 if gone else sum(part.bytes_after for part in parts),
        images_removed=images,
        containers_removed=containers,
    )


def _collect_volume(client: docker.DockerClient, budget: int, home: Home) -> list[Collected]:
    settings, stop = discover_indexes(), Stop()
    # Any version's image will do, and a build needs the very disk that is short.
    newest = _newest_stages(client)
    image = newest[-1] if newest else ImageBuilder(client, Uv(settings, home.uv_cache, stop), stop, ignore).ensure()
    with closing(InstallerClient(client, image, settings, stop, ignore)) as installer:
        return [Collected(**part) for part in installer.ask("collect", budget=budget)]


def _has_volume(client: docker.DockerClient) -> bool:
    with suppress(NotFound):
        return bool(client.api.inspect_volume(volume_name()))
    return False


def _remove_volume(client: docker.DockerClient) -> bool:
    with suppress(APIError):  # The engine refuses while a container has it.
        client.api.remove_volume(volume_name())
    return not _has_volume(client)


def _newest_stages(client: docker.DockerClient) -> list[str]:
    images = client.api.images(REPOSITORY, filters={"label": STAGE_LABELS[-1]})
    newest = max(images, key=lambda image: image["Created"], default=None)
    return [newest["Labels"][label] for label in STAGE_LABELS] if newest else []


def _remove_images(client: docker.DockerClient, keep_newest: bool) -> int:
    kept = set(_newest_stages(client) if keep_newest else ())
    for container in client.api.containers(all=True, filters={"label": STAGE_LABELS[0]}):
        kept.update(container["Labels"].get(label) for label in STAGE_LABELS)
    images = client.api.images(REPOSITORY, filters={"label": STAGE_LABELS[0]})
    ours = {image["Labels"].get(label) for image in images for label in STAGE_LABELS}
    removed = 0
    for tag in sorted(ours.intersection(tag for image in images for tag in image["RepoTags"] or ()) - kept):
        with suppress(APIError):
            client.api.remove_image(tag)
            removed += 1
    # When two sessions build at once, one's image loses its tag to the other's.
    client.api.prune_images({"dangling": True, "label": STAGE_LABELS[0]})
    return removed
