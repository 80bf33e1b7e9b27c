"""Runs in the one container that may write to the volume. It keeps environments there, as the local backend does here.

It reads its settings and then requests, one line of JSON each, and answers each from a thread of its own.
"""

import json
import os
import sys
import tempfile
import threading
import traceback
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from repro.registry.errors import InputError, ReproError, TransientFault
from repro.registry.filesystem import Home
from repro.registry.util import remove_tree
from repro.runner.backends.containers.messages import VOLUME, Leased
from repro.runner.environments.builder import Builder, InstallRequest
from repro.runner.environments.garbage import collect
from repro.runner.environments.leases import Lease
from repro.runner.environments.manifest import interpreter_of
from repro.runner.events import Event, Remark
from repro.runner.host import machine
from repro.runner.host.process import Stop, run_program
from repro.runner.index.settings import IndexSettings
from repro.runner.sources.base import read_base
from repro.runner.uv import Interpreter, Refusal

_PRIVATE = Path("/dev/shm")
"""In memory, so that a client certificate reaches no disk."""
_speaking = threading.Lock()


class Installer:
    def __init__(self, settings: IndexSettings, base: str | None) -> None:
        # What was built against one C library may not load with another.
        root = Path(VOLUME, machine.platform_name())
        os.environ["UV_PYTHON_INSTALL_DIR"] = str(root / "pythons")
        for name in ("uv", "locks", "leases"):
            # Probes see the volume too. They are not to read the index's answers, nor to hold a lock.
            (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        self._stop = Stop()
        self._builder = Builder(Home(root, root), settings, self._stop, _pass_on)
        self._base = base
        self._leased: dict[str, tuple[Lease, Leased, Interpreter]] = {}
        self._builder.cache.sweep()

    def base(self) -> dict[str, Any] | None:
        if self._base and not self._builder.base:
            try:
                self._builder.base = read_base(self._base, self._stop)
            except InputError as error:
                remedy = "Name a Python in the image, and the image with REPRO_DOCKER_BASE."
                raise InputError(f"In the probe image: {error.message}", remedy) from error
        return self._builder.base.plain() if self._builder.base else None

    def lease(self, order: dict[str, Any]) -> dict[str, Any]:
        self.base()  # This container may have been started anew since it was asked.
        wanted = InstallRequest.model_validate(order)
        interpreter = self._interpreter(wanted.environment.python)
        with ExitStack() as unless_leased:
            unless_leased.callback((lease := self._builder.cache.lease()).end)
            layers = self._builder.get(wanted, lease)
            if isinstance(layers, Refusal):
                return {"refusal": [layers.reason, layers.is_sought]}
            folder = layers[0][0]
            bytecode, draft = folder / "bytecode", folder / "bytecode.draft"
            with self._builder.cache.lock():
                remove_tree(draft)
                layout = self._builder.lay_out(layers, wanted.environment.python, None if bytecode.exists() else draft)
                if draft.exists():
                    draft.rename(bytecode)
            unless_leased.pop_all()
        leased = Leased(
            ticket=uuid.uuid4().hex, python=str(interpreter_of(folder)), layout=layout, bytecode=str(bytecode)
        )
        self._leased[leased.ticket] = lease, leased, interpreter
        return {"leased": leased.plain()}

    def end_lease(self, ticket: str, compiled: Sequence[str]) -> None:
        """`compiled` are the sources for which a probe found no bytecode. Only their names are taken from it."""
        if ticket not in self._leased:
            raise TransientFault("The container that keeps the environments ended during a probe.")
        lease, leased, interpreter = self._leased.pop(ticket)
        try:
            roots = tuple(f"{root}/" for root in (leased.layout.site_packages, interpreter.stdlib, *leased.layout.base))
            sources = [
                path for path in map(os.path.normpath, compiled) if path.startswith(roots) and path.isprintable()
            ]
            if sources:
                with tempfile.NamedTemporaryFile("w", encoding="utf-8") as listing:
                    listing.write("\n".join(sources))
                    listing.flush()
                    # Not the environment's interpreter, which would run its packages' start-up files.
                    python = [str(interpreter.path), "-I", "-S", "-X", f"pycache_prefix={leased.bytecode}"]
                    run_program([*python, "-m", "compileall", "-qq", "-l", "-i", listing.name], self._stop)
        finally:
            lease.end()

    def collect(self, budget: int) -> list[dict[str, Any]]:
        caches = [folder for folder in Path(VOLUME).iterdir() if (folder / "locks").is_dir()]
        return [asdict(collect(Home(cache, cache), budget)) for cache in caches]

    def _interpreter(self, minor: str) -> Interpreter:
        try:
            return self._builder.interpreter(minor)
        except ReproError as fault:
            raise type(fault)(
                f"In the probe image: {fault.message}",
                f"Set REPRO_DOCKER_BASE to an image that has it, like python:{minor}-slim, or choose with --python.",
            ) from fault


def _say(message: object) -> None:
    with _speaking:
        sys.stdout.write(json.dumps(message) + "\n")
        sys.stdout.flush()


def _pass_on(event: Event) -> None:
    if isinstance(event, Remark):
        _say({"remark": event.text})


def _answer(installer: Installer, request: dict[str, Any]) -> None:
    reply: dict[str, Any]
    try:
        reply = {"answer": getattr(installer, request["do"])(**request["with"])}
    except ReproError as fault:
        reply = {"fault": fault.message, "remedy": fault.remedy, "transient": isinstance(fault, TransientFault)}
    except Exception as error:
        why = str(error) if isinstance(error, OSError) else traceback.format_exc(limit=-3)
        reply = {"fault": f"Installing in a container failed: {why}", "remedy": None, "transient": False}
    _say({"number": request["number"], **reply})


def _serve() -> None:
    given = json.loads(sys.stdin.buffer.readline())
    # Settings of the base image's own would move the cache off the volume.
    for name in [name for name in os.environ if name.startswith(("UV_", "REPRO_"))]:
        del os.environ[name]
    os.environ.update(given["variables"])
    for variable, content in given["files"].items():
        (_PRIVATE / variable).write_text(content, encoding="latin-1")
        os.environ[variable] = str(_PRIVATE / variable)
    os.umask(0o022)
    installer = Installer(TypeAdapter(IndexSettings).validate_python(given["indexes"]), given["base"])
    for line in sys.stdin.buffer:
        threading.Thread(target=_answer, args=(installer, json.loads(line)), daemon=True).start()
    # This is the container's first process, so its end is also that of any uv.
    os._exit(0)


if __name__ == "__main__":
    _serve()
