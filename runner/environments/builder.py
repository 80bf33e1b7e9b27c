"""Getting an environment: from the cache if it is there, else built as a thin one over a shared torch layer."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import Timeout

from repro.registry.errors import TransientFault
from repro.registry.model.key import Environment
from repro.registry.util.sizes import format_size
from repro.registry.util.value import Value, digest_of
from repro.runner.environments.disk import Disk, configured_budget
from repro.runner.environments.install import install, link_layer
from repro.runner.environments.integrity import check_running_probes
from repro.runner.environments.leases import Lease
from repro.runner.environments.manifest import Manifest, survey
from repro.runner.events import Observer, Remark
from repro.runner.host.process import Stop
from repro.runner.planning.ladder import is_part_of_torch
from repro.runner.sources.archive import Archive
from repro.runner.uv.command import Uv
from repro.runner.uv.failure import Refusal
from repro.runner.uv.pythons import Interpreter

_MAX_BUILDS = 5
_WORTH_ANNOUNCING_BYTES = 200 * 10**6

Layers = list[tuple[Path, Manifest]]
"""An environment, and then the layer beneath it if it has one."""


class InstallRequest(Value):
    environment: Environment
    archives: tuple[Archive, ...] = ()
    cutoff: datetime | None = None
    """The environment's date, for the tools that build an sdist."""
    download_bytes: dict[str, int] = {}


class Disturbed(Exception):
    """A probe changed installed files during a build, which may have linked to them."""


@dataclass(frozen=True)
class Builder:
    disk: Disk
    uv: Uv
    stop: Stop
    observer: Observer

    def get(self, request: InstallRequest, interpreter: Interpreter, lease: Lease) -> Layers | Refusal:
        for _ in range(_MAX_BUILDS):
            with suppress(Disturbed):
                return self._get_layered(request, interpreter, lease)
        raise TransientFault("Other probes keep changing installed files.", "Run them with --jobs 1.")

    def _get_layered(self, request: InstallRequest, interpreter: Interpreter, lease: Lease) -> Layers | Refusal:
        wanted = request.environment
        torch = {name: version for name, version in wanted.packages.items() if is_part_of_torch(name)}
        if os.name != "posix" or "torch" not in torch or torch.keys() & wanted.sources.keys():
            return self._get(request, interpreter, lease, None)
        torch_alone = request.model_copy(update={"environment": Environment(python=wanted.python, packages=torch)})
        layer = self._get(torch_alone, interpreter, lease, None)
        return layer if isinstance(layer, Refusal) else self._get(request, interpreter, lease, layer[0])

    def _get(
        self, request: InstallRequest, interpreter: Interpreter, lease: Lease, layer: tuple[Path, Manifest] | None
    ) -> Layers | Refusal:
        cache = self.disk.cache
        key = digest_of(
            [
                request.environment.plain(),
                str(interpreter.path),
                interpreter.build,
                self.uv.settings.digest,
                layer and layer[0].name,
            ]
        )
        lock = cache.lock(key)
        while True:
            try:
                lock.acquire(timeout=0.2, poll_interval=0.02)
                break
            except Timeout:
                self.stop.check()
        try:
            found = cache.claim(key, lease) or self._build(request, interpreter, cache.new_folder(key, lease), layer)
        finally:
            lock.release()
        if isinstance(found, Refusal):
            return found
        return [found, layer] if layer and found[1].layer else [found]

    def _build(
        self, request: InstallRequest, interpreter: Interpreter, folder: Path, layer: tuple[Path, Manifest] | None
    ) -> tuple[Path, Manifest] | Refusal:
        environment, cache = request.environment, self.disk.cache
        last_purge = cache.last_purge()
        beneath = layer[1].packages if layer else {}
        own = {name: version for name, version in environment.packages.items() if name not in beneath}
        self.uv.require("venv", "--no-project", f"--python={interpreter.path}", folder)
        refusal = install(self.uv, folder, own, request.archives, request.cutoff, self._room_for(request, own))
        if layer and not refusal and not link_layer(layer[0], folder, environment.python):
            refusal = install(self.uv, folder, beneath, (), request.cutoff, self._room_for(request, beneath))
            layer, own = None, environment.packages
        if refusal:
            return refusal
        manifest = survey(folder, environment, layer[0].name if layer else None)
        check_running_probes(cache, self.uv, own)
        with cache.lock():
            if cache.last_purge() != last_purge:
                raise Disturbed
            manifest.write(folder)
        self.disk.evict_to(configured_budget())
        return folder, manifest

    def _room_for(self, request: InstallRequest, packages: dict[str, str]) -> Callable[[], None]:
        def before_download() -> None:
            sizes = {
                (name, packages[name]): request.download_bytes.get(name, 0) for name in self.disk.missing(packages)
            }
            self.disk.make_room(total := sum(sizes.values()))
            if total > _WORTH_ANNOUNCING_BYTES:
                name, version = max(sizes, key=sizes.__getitem__)
                self.observer(Remark(f"Downloading {format_size(total)}: {name} {version} and what it needs."))

        return before_download
