"""The connection to a container's standard streams, which one thread reads while others write."""

import selectors
import socket
import ssl
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from docker.utils.socket import read

_HEADER = struct.Struct(">BxxxL")
_CHUNK_BYTES = 2**16
_T = TypeVar("_T")


class Attached:
    def __init__(self, stream: Any) -> None:
        self._stream = stream
        # The SDK hands out the socket itself for TLS and named pipes, and otherwise a read-only file.
        self._socket = getattr(stream, "_sock", stream)
        self._is_tls = isinstance(self._socket, ssl.SSLSocket)
        self._tls_lock = threading.Lock()
        if self._is_tls:
            self._socket.setblocking(False)
        if getattr(self._socket, "family", None) in (socket.AF_INET, socket.AF_INET6):
            _notice_a_dead_peer(self._socket)

    def frames(self) -> Iterator[tuple[int, bytes]]:
        """Each piece of output, with the number of its stream."""
        while len(header := self._exactly(_HEADER.size)) == _HEADER.size:
            channel, size = _HEADER.unpack(header)
            yield channel, self._exactly(size)

    def send(self, data: bytes) -> None:
        if not self._is_tls:
            self._socket.sendall(data)
            return
        rest = memoryview(data)
        while rest:
            rest = rest[self._over_tls(self._socket.send, rest[:_CHUNK_BYTES]) :]

    def hang_up(self) -> None:
        with self._tls_lock, suppress(OSError, AttributeError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with suppress(OSError, AttributeError, ValueError):
            self._stream._response.close()
        self._stream.close()

    def _exactly(self, size: int) -> bytes:
        """Fewer only at the end."""
        data = bytearray()
        while wanted := min(size - len(data), _CHUNK_BYTES):
            # The SDK waits for the socket before it reads, and so for ever if TLS has decrypted the bytes already.
            chunk = self._over_tls(self._socket.recv, wanted) if self._is_tls else read(self._stream, wanted)
            if not chunk:
                break
            data += chunk
        return bytes(data)

    def _over_tls(self, operation: Callable[[Any], _T], argument: object) -> _T:
        """OpenSSL allows one thread in a connection at a time, so none may wait inside it."""
        while True:
            try:
                with self._tls_lock:
                    return operation(argument)
            except (ssl.SSLWantReadError, BlockingIOError):
                event = selectors.EVENT_READ
            except ssl.SSLWantWriteError:
                event = selectors.EVENT_WRITE
            with selectors.DefaultSelector() as selector:
                selector.register(self._socket, event)
                selector.select(1)


def _notice_a_dead_peer(connection: socket.socket) -> None:
    """An install may be silent for many minutes, so silence alone says nothing."""
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), 15)
