"""Reaching an engine through the `ssh` program, as Docker's own command does.

The SDK's two ways both need paramiko. One reads only part of the user's ssh configuration, and stops at the ten
sessions that a server allows on a connection; the other has no timeouts, and leaves its processes behind.
"""

import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from docker.errors import DockerException
from docker.transport.basehttpadapter import BaseHTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

_CHUNK_BYTES = 2**16
_LOGINS_AT_ONCE = 8
"""sshd starts to drop connections when ten are logging in."""


class SshAdapter(BaseHTTPAdapter):
    def __init__(self, address: str, pool_size: int) -> None:
        super().__init__()
        self.complaint = ""
        """What ssh said when it last failed."""
        self._command = _command(address)
        self._logins = threading.Semaphore(_LOGINS_AT_ONCE)
        self._pool = _Pool("localhost", maxsize=pool_size, adapter=self)

    def get_connection(self, url: str | bytes, proxies: object = None) -> HTTPConnectionPool:
        return self._pool

    def request_url(self, request: Any, proxies: object) -> str:
        return str(request.path_url)

    def close(self) -> None:
        self._pool.close()

    def dial(self) -> socket.socket:
        """A socket whose other end is the engine. Closing it ends its ssh."""
        ours, theirs = socket.socketpair()
        self._logins.acquire()
        threading.Thread(target=self._relay, args=(theirs,), daemon=True).start()
        return ours

    def _relay(self, connection: socket.socket) -> None:
        with connection, tempfile.TemporaryFile() as errors:
            try:
                # In a session of its own it outlives Ctrl-C, after which containers are still to be removed.
                ssh = subprocess.Popen(
                    self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
                )
            except OSError as error:
                self.complaint = str(error)
                self._logins.release()
                return
            sender = threading.Thread(target=_send, args=(connection, ssh), daemon=True)
            sender.start()
            output: Any = ssh.stdout
            with output, suppress(OSError):
                try:
                    chunk = output.read1(_CHUNK_BYTES)
                finally:
                    self._logins.release()
                while chunk:
                    connection.sendall(chunk)
                    chunk = output.read1(_CHUNK_BYTES)
            if ssh.wait() > 0:
                errors.seek(0)
                self.complaint = errors.read().decode(errors="replace").strip()
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            sender.join()


def _send(connection: socket.socket, ssh: "subprocess.Popen[bytes]") -> None:
    assert ssh.stdin
    with suppress(OSError), ssh.stdin:
        while chunk := connection.recv(_CHUNK_BYTES):
            ssh.stdin.write(chunk)
            ssh.stdin.flush()
    try:
        ssh.wait(2)
    except subprocess.TimeoutExpired:
        ssh.terminate()


def _command(address: str) -> list[str]:
    try:
        parts = urlsplit(address)
        port = ["-p", str(parts.port)] if parts.port else []
    except ValueError as error:
        raise DockerException(str(error)) from error
    if not parts.hostname or parts.password or parts.path.strip("/"):
        raise DockerException("expected ssh://[USER@]HOST[:PORT]")
    if not (program := shutil.which("ssh")):
        raise DockerException("the ssh program is not on PATH")
    user = ["-l", unquote(parts.username)] if parts.username else []
    # Without these, a host that vanished would be waited for without end.
    patience = ["-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=30"]
    # ssh matches the names in its configuration by letter case, which `hostname` loses.
    host = parts.hostname if ":" in parts.hostname else parts.netloc.rpartition("@")[2].partition(":")[0]
    return [program, "-T", *patience, *user, *port, "--", host, "docker", "system", "dial-stdio"]


class _Connection(HTTPConnection):
    def __init__(self, *arguments: Any, adapter: SshAdapter, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._adapter = adapter

    def connect(self) -> None:
        self.sock = self._adapter.dial()
        self.sock.settimeout(self.timeout if isinstance(self.timeout, int | float) else None)


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection
