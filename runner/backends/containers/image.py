"""The probe image: the system, the libraries that repro needs, and repro's own code, each rebuilt when it changes."""

import io
import os
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import docker
from docker import auth
from docker.credentials import StoreError
from docker.errors import APIError, DockerException, ImageNotFound
from docker.utils import parse_repository_tag

from repro.registry.errors import HostFault
from repro.registry.util import digest_of
from repro.runner.backends.containers.conversation import PYTHON, output_of
from repro.runner.backends.containers.engine import build_network, engine_faults, shown
from repro.runner.backends.containers.handover import authorities, proxies
from repro.runner.backends.own_code import own_digest, own_files
from repro.runner.events import Observer, Remark
from repro.runner.host.platforms import uv_platform
from repro.runner.host.process import Stop
from repro.runner.uv import Refusal, Uv

REPOSITORY = "repro-probe"
STAGE_LABELS = ("repro.image.system", "repro.image.libraries", "repro.image.code")
"""Each holds the tag of that stage. An image inherits those of the stages beneath it."""
DEFAULT_BASE = "python:3.11-slim-bookworm"

_LIBRARIES = ("filelock", "packaging", "platformdirs", "psutil", "pydantic", "pyyaml", "regex", "sqlmodel", "tomli-w")
_DESCRIBE = (
    "import platform, sys; print('%d.%d' % sys.version_info[:2],"
    " '-'.join(['linux', platform.machine(), ''.join(platform.libc_ver())]))"
)
_BUILD_REMEDY = (
    "REPRO_DOCKER_BASE names another image to build on, and REPRO_DOCKER_BUILD_NETWORK=host helps where containers"
    " cannot reach the network."
)


def base_name() -> str:
    return os.environ.get("REPRO_DOCKER_BASE") or DEFAULT_BASE


@dataclass(frozen=True)
class ImageBuilder:
    client: docker.DockerClient
    uv: Uv
    stop: Stop
    observer: Observer

    def ensure(self) -> str:
        """The tag of an image with this very code."""
        with engine_faults():
            base = self._base()
            recipe = [_shipped(name).decode() for name in ("Dockerfile", "prepare.sh", "Dockerfile.layer")]
            system = self._stage(0, base, [recipe, _pins(["uv"])], self._system_context)
            libraries = self._stage(1, system, _pins(_LIBRARIES), self._libraries_context)
            return self._stage(2, libraries, own_digest(), lambda _: _layer_context(own_files()))

    def _base(self) -> str:
        name = base_name()
        with suppress(ImageNotFound):
            return str(self.client.api.inspect_image(name)["Id"])
        self.observer(Remark(f"Pulling {name}."))
        try:
            for event in self.client.api.pull(name, auth_config=self._login(name), stream=True, decode=True):
                self.stop.check()
                if "error" in event:
                    raise HostFault(f"Cannot pull {name}: {shown(event['error'])}", _BUILD_REMEDY)
        except APIError as error:
            raise HostFault(f"Cannot pull {name}: {shown(str(error.explanation))}", _BUILD_REMEDY) from error
        return str(self.client.api.inspect_image(name)["Id"])

    def _login(self, name: str) -> dict[str, Any]:
        """Empty if there is none to be had, which is enough for a public image."""
        registry, _ = auth.resolve_repository_name(parse_repository_tag(name)[0])
        try:
            with warnings.catch_warnings(action="ignore"):
                return dict(auth.load_config().resolve_authconfig(registry) or {})
        except (DockerException, StoreError) as error:
            why = shown(str(error))
            self.observer(
                Remark(f"Pulling without a login, since Docker's credential helper failed: {why}", warning=True)
            )
            return {}

    def _stage(self, number: int, beneath: str, inputs: object, context: Callable[[str], Mapping[str, bytes]]) -> str:
        label = STAGE_LABELS[number]
        tag = f"{REPOSITORY}:{label.rpartition('.')[2]}-{digest_of([beneath, inputs])[:12]}"
        with suppress(ImageNotFound):
            self.client.api.inspect_image(tag)
            return tag
        if number == 0:
            self.observer(Remark(f"Building the probe image on {base_name()}. This happens once."))
        # The engine keeps proxy settings, which may hold a password, out of an image's history.
        arguments = {"BASE": beneath, **proxies()}
        if number == 0 and (downloads := os.environ.get("UV_PYTHON_DOWNLOADS")):
            arguments["UV_PYTHON_DOWNLOADS"] = downloads
        log = ""
        for event in self.client.api.build(
            fileobj=tar_of(context(beneath)),
            custom_context=True,
            tag=tag,
            labels={label: tag},
            buildargs=arguments,
            network_mode=build_network(),
            rm=True,
            forcerm=True,
            decode=True,
        ):
            self.stop.check()
            log += event.get("stream", "")
            if "error" in event:
                why = shown(f"{log[-900:]}\n{event['error']}")
                raise HostFault(f"The probe image cannot be built on {base_name()}.\n{why}", _BUILD_REMEDY)
        return tag

    def _system_context(self, base: str) -> dict[str, bytes]:
        # The oldest C library: the base's own is not known until something can run in it.
        platform = f"linux-{self.client.api.inspect_image(base)['Architecture']}-glibc2.17"
        files = {f"files/lib/{path}": content for path, content in self._fetch(["uv"], "3.11", platform).items()}
        shipped = {name: _shipped(name) for name in ("Dockerfile", "prepare.sh")}
        return {**shipped, **files, "files/authorities.pem": authorities().encode()}

    def _libraries_context(self, system: str) -> dict[str, bytes]:
        worked, answer = output_of(self.client, system, [PYTHON, "-I", "-c", _DESCRIBE], self.stop)
        if not worked:
            raise HostFault(f"Python does not start in the probe image: {answer}", _BUILD_REMEDY)
        python, platform = answer.split()
        return _layer_context(self._fetch(_LIBRARIES, python, platform))

    def _fetch(self, packages: Sequence[str], python: str, platform: str) -> dict[str, bytes]:
        """Our own versions of these, unpacked for the image's platform."""
        with tempfile.TemporaryDirectory(prefix="repro-image-") as folder:
            result = self.uv.run(
                *("pip", "install", f"--target={folder}", "--link-mode=copy", "--only-binary=:all:"),
                *(f"--python={sys.executable}", f"--python-version={python}"),
                f"--python-platform={uv_platform(platform)}",
                *_pins(packages),
            )
            if isinstance(result, Refusal):
                raise HostFault(
                    f"The index lacks what the probe image needs: {result.summary}",
                    "Run once with the index that repro was installed from; the image is then kept.",
                )
            files = [path for path in Path(folder).rglob("*") if path.is_file()]
            return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def tar_of(files: Mapping[str, bytes]) -> io.BytesIO:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, content in sorted(files.items()):
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(content), 0o755 if "/bin/" in path else 0o644
            archive.addfile(member, io.BytesIO(content))
    buffer.seek(0)
    return buffer


def _layer_context(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {"Dockerfile": _shipped("Dockerfile.layer"), **{f"files/{path}": data for path, data in files.items()}}


def _shipped(name: str) -> bytes:
    # A checkout on Windows may have given the shell script line ends that sh cannot read.
    return (resources.files("repro.docker") / name).read_bytes().replace(b"\r\n", b"\n")


def _pins(packages: Sequence[str]) -> list[str]:
    return [f"{name}=={metadata.version(name)}" for name in packages]
