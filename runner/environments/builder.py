"""Getting an environment: from the cache if it is there, else built as a thin one over a shared torch layer."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Self

from filelock import Timeout

from repro.registry.errors import HostFault, TransientFault
from repro.registry.filesystem import Home
from repro.registry.model import PYTHON_UNIT, Environment
from repro.registry.util import Value, digest_of, format_size
from repro.runner.environments.bytecode import link_bytecode
from repro.runner.environments.cache import EnvironmentCache
from repro.runner.environments.disk import Disk, configured_budget
from repro.runner.environments.install import build_as_users_do, install, link_layer
from repro.runner.environments.integrity import check_running_probes
from repro.runner.environments.leases import Lease
from repro.runner.environments.manifest import Manifest, survey
from repro.runner.environments.over_base import link_base
from repro.runner.events import Observer, Remark
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.planning import is_part_of_torch
from repro.runner.probe.report import Layout
from repro.runner.sources.archive import Archive
from repro.runner.sources.base import InstalledBase
from repro.runner.uv import Interpreter, Pythons, Refusal, Uv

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
    must_build: str | None = None

    @classmethod
    def of(cls, job: object) -> Self:
        return cls.model_validate(job, from_attributes=True)


class Disturbed(Exception):
    """A probe changed installed files during a build, which may have linked to them."""


class Builder:
    def __init__(
        self, home: Home, settings: IndexSettings, stop: Stop, observer: Observer, base: InstalledBase | None = None
    ) -> None:
        self.base = base
        self.uv = Uv(settings, home.uv_cache, stop)
        self.pythons = Pythons(self.uv, stop)
        self.cache = EnvironmentCache(home.cache)
        self.disk = Disk(self.cache, home.uv_cache, home.owns_uv_cache)
        self.observer = observer
        self._refusals: dict[str, Refusal] = {}
        self._buildable: set[tuple[str, Path]] = set()

    def get(self, request: InstallRequest, lease: Lease) -> Layers | Refusal:
        if request.environment.sources.get(PYTHON_UNIT) != (self.base.source if self.base else None):
            raise HostFault("That environment was planned over another base.", "Give the same --base everywhere.")
        interpreter, key = self.interpreter(request.environment.python), request.environment.digest
        if (name := request.must_build) and (unbuilt := self._unbuilt(name, request.environment, interpreter)):
            return unbuilt
        for _ in range(_MAX_BUILDS):
            with suppress(Disturbed):
                found = self._refusals.get(key) or self._get_layered(request, interpreter, lease)
                if isinstance(found, Refusal):
                    self._refusals[key] = found
                return found
        raise TransientFault("Other probes keep changing installed files.", "Run them with --jobs 1.")

    def interpreter(self, minor: str) -> Interpreter:
        return self.base.interpreter if self.base and self.base.interpreter else self.pythons.get(minor)

    def lay_out(self, layers: Layers, python: str, bytecode: Path | None) -> Layout:
        """Without a scratch folder. `bytecode`, if given, becomes a PYTHONPYCACHEPREFIX with what is shared."""
        (folder, manifest), stdlib = layers[0], self.interpreter(python).stdlib
        base = self.base.folders if self.base else ()
        if bytecode:
            # Two builds of one version, from two indexes, must not take turns in one folder.
            lasting = self.cache.bytecode / self.uv.settings.digest[:8]
            link_bytecode(bytecode, lasting, folder / manifest.site_packages, manifest, [stdlib, *base])
        return Layout("", str(folder / manifest.site_packages), str(folder), stdlib, manifest.modules, base)

    def _unbuilt(self, name: str, environment: Environment, interpreter: Interpreter) -> Refusal | None:
        if name in environment.sources or name not in environment.packages:
            return None
        asked = (f"{name}=={environment.packages[name]}", interpreter.path)
        # A failure is not remembered, so that the runs which confirm it really build again.
        if asked not in self._buildable and (refusal := build_as_users_do(self.uv, *asked)):
            return refusal
        self._buildable.add(asked)
        return None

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
        cache = self.cache
        python = [str(interpreter.path), interpreter.build, *(self.base.folders if self.base else ())]
        key = digest_of([request.environment.plain(), *python, self.uv.settings.digest, layer and layer[0].name])
        lock = cache.lock(key)
        while True:
            try:
                lock.acquire(timeout=0.2, poll_interval=0.02)
                break
            except Timeout:
                self.uv.stop.check()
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
        environment, cache = request.environment, self.cache
        last_purge = cache.last_purge()
        beneath = layer[1].packages if layer else {}
        environment = environment.without_base()
        own = {name: version for name, version in environment.packages.items() if name not in beneath}
        self.uv.require("venv", "--no-project", f"--python={interpreter.path}", folder)
        fill = partial(install, self.uv, folder, interpreter.path)
        refusal = fill(own, request.archives, request.cutoff, self._room_for(request, own))
        if layer and not refusal and not link_layer(layer[0], folder, environment.python):
            refusal = fill(beneath, (), request.cutoff, self._room_for(request, beneath))
            layer, own = None, environment.packages
        if refusal:
            return refusal
        if self.base:
            link_base(self.base, folder, own)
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
            missing = self.disk.missing(packages)
            sizes = {(name, packages[name]): request.download_bytes.get(name, 0) for name in missing}
            self.disk.make_room(total := sum(sizes.values()))
            if total > _WORTH_ANNOUNCING_BYTES:
                name, version = max(sizes, key=sizes.__getitem__)
                self.observer(Remark(f"Downloading {format_size(total)}: {name} {version} and what it needs."))

        return before_download
