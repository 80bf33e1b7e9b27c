"""The real engine, reached over TLS and over ssh on loopback, and with a Docker configuration that is broken."""

import json
import os
import shutil
import socket
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
import trustme

from repro.registry.errors import HostFault
from repro.runner.backends.containers.engine import connect, is_local
from tests.runner.backends.jobs import job_of, opened
from tests.workbench import wait_until

pytestmark = pytest.mark.docker

# It stands where a company's proxy or dockerd's own --tlsverify would: TLS with client certificates, before the socket.
TLS_FRONT = """
import asyncio, ssl, sys
port, folder, engine = sys.argv[1:]
context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=f"{folder}/ca.pem")
context.verify_mode = ssl.CERT_REQUIRED
context.load_cert_chain(f"{folder}/server.pem")
async def copy(reader, writer):
    try:
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()
    finally:
        writer.close()
async def serve(reader, writer):
    answers, requests = await asyncio.open_unix_connection(engine)
    await asyncio.gather(copy(reader, requests), copy(answers, writer), return_exceptions=True)
async def main():
    await (await asyncio.start_server(serve, "127.0.0.1", int(port), ssl=context)).serve_forever()
asyncio.run(main())
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def listening(port, *command):
    def answers():
        assert server.poll() is None, f"{command[0]} ended"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command) as server:
        try:
            wait_until(answers)
            yield
        finally:
            server.kill()


@pytest.fixture
def local_address(engine):
    address = os.environ.get("DOCKER_HOST", "")
    if not address.startswith("unix://"):
        pytest.skip("DOCKER_HOST names no socket of this machine.")
    return address


@pytest.fixture
def over_tls(local_address, tmp_path, monkeypatch):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    user = authority.issue_cert("user.test")
    user.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    user.private_key_pem.write_to_path(tmp_path / "key.pem")
    # A company's bundle, which knows nothing of the engine.
    trustme.CA().cert_pem.write_to_path(tmp_path / "company.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "company.pem"))
    for name, value in {"HOST": f"tcp://127.0.0.1:{port}", "TLS_VERIFY": "1", "CERT_PATH": str(tmp_path)}.items():
        monkeypatch.setenv(f"DOCKER_{name}", value)
    with listening(port, sys.executable, "-c", TLS_FRONT, str(port), tmp_path, local_address.removeprefix("unix://")):
        yield


@pytest.fixture
def over_ssh(local_address, tmp_path, monkeypatch):
    if not (sshd := shutil.which("sshd", path="/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No sshd. `.ci/docker-engine start` installs one.")
    port = free_port()
    for key in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    files = {
        "sshd_config": f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host_key\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {tmp_path}/user_key.pub\nAuthenticationMethods publickey\nPermitUserRC no\n"
        f"LogLevel ERROR\nSetEnv DOCKER_HOST={local_address} HOME={tmp_path}\n",
        "ssh_config": f"Host Engine\nHostName 127.0.0.1\nIdentityFile {tmp_path}/user_key\nIdentitiesOnly yes\n"
        f"IdentityAgent none\nUserKnownHostsFile {tmp_path}/known_hosts\nStrictHostKeyChecking yes\n"
        "KexAlgorithms curve25519-sha256\n",
        "known_hosts": f"[127.0.0.1]:{port} {(tmp_path / 'host_key.pub').read_text()}",
        # ssh finds the user's configuration by the password file, so no variable can move it.
        "ssh": f'#!/bin/sh\nexec {shutil.which("ssh")} -F {tmp_path}/ssh_config "$@"\n',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DOCKER_HOST", f"ssh://Engine:{port}")
    with listening(port, sshd, "-D", "-e", "-f", tmp_path / "sshd_config"):
        yield


@pytest.mark.parametrize("way", ["over_tls", "over_ssh"])
def test_a_remote_engine_gives_the_local_answer(repro, index, engine, request, way):
    request.getfixturevalue(way)
    with closing(connect()) as client:
        assert not is_local(client)
    index.add_history("widget", "pb")
    bisect = ("bisect", repro.case(), "--pkg", "widget", "--bad", "1.1", "--json")
    remote, local = repro(*bisect), repro(*bisect, "--backend", "local")
    assert remote.transitions == [("broke", "1.1")]
    assert remote.result["transitions"] == local.result["transitions"]
    assert remote.result["probes"] == local.result["probes"] > 0

    # Far more than one record of TLS or one window of ssh, in each direction.
    echo = "import os; open(os.environ['REPRO_ARTIFACT'], 'w').write(open('big').read()[-200_000:])"
    with opened(backend="docker") as backend:
        assert backend.run(job_of(echo, files={"big": b"0123456789" * 500_000})).artifact == "0123456789" * 20_000
    assert not engine.api.containers(all=True, filters={"volume": os.environ["REPRO_DOCKER_VOLUME"]})
    wait_until(lambda: not [child for child in psutil.Process().children() if is_ssh(child)])


def is_ssh(process):
    with suppress(psutil.NoSuchProcess):
        return process.name() == "ssh"


def test_an_engine_with_another_authority_is_refused_and_says_so(over_tls, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    with pytest.raises(HostFault, match=r"TLS with the Docker engine .* certificate verify failed"):
        connect()


def test_what_ssh_complains_of_is_shown(over_ssh, tmp_path):
    (tmp_path / "known_hosts").write_text("")
    with pytest.raises(HostFault, match="Host key verification failed"):
        connect()


def test_a_missing_credential_helper_stops_no_build_and_no_pull(repro, index, engine, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps({"credsStore": "absent"}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with monkeypatch.context() as changed:
        changed.setattr("repro.runner.backends.containers.image.own_digest", lambda: uuid.uuid4().hex)
        with opened(backend="docker") as backend:
            assert backend.run(job_of("print('built')")).output == "built\n"
        engine.api.remove_image(backend._image)

    # The tests' index stands for a registry that lacks the image.
    monkeypatch.setenv("REPRO_DOCKER_BASE", f"{index.url.split('/')[2]}/base:1")
    refused = repro("run", repro.script("pass"), status=4)
    assert "docker-credential-absent" in refused.stderr
    assert "Cannot pull" in refused.stderr
    assert "/v2/" in index.requests
