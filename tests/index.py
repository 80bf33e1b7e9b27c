"""A package index on loopback, serving tiny generated wheels with upload dates."""

import base64
import hashlib
import io
import json
import re
import tarfile
import threading
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class File:
    project: str
    content: bytes
    uploaded: str
    requires_python: str | None
    yanked: bool
    claimed_size: int | None


def wheel(name, version, files, requires=(), requires_python=None, tag="py3-none-any"):
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    metadata += [f"Requires-Python: {requires_python}"] if requires_python else []
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    files = {path.replace("{info}", info): text for path, text in files.items()} | {
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{info.removesuffix('.dist-info')}-{tag}.whl", buffer.getvalue()


class Index:
    """Set `status` to make every request fail, `junk` for a login page, `dated = False` for undated HTML pages."""

    def __init__(self, tls=None):
        self.files: dict[str, File] = {}
        self.requests: list[str] = []
        self.status: int | None = None
        self.status_for: dict[str, int] = {}
        self.junk: set[str] = set()
        self.dated = True
        self.html_dates = False
        self.serve_metadata = False
        self.credentials: str | None = None
        self.ranges = False
        """True to serve byte ranges, False to ignore them, or the status with which to refuse them."""
        self.bytes_sent = 0
        self.before_download = lambda filename: None
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}/simple/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, version, code="", *, date="2020-01-01", requires=(), python=None, files=None, **more):
        """One wheel whose package holds `code`. `more`: tag, yanked, claimed_size."""
        files = {f"{name.replace('-', '_')}/__init__.py": f"__version__ = {version!r}\n{code}\n", **(files or {})}
        filename, content = wheel(name, version, files, requires, python, more.get("tag", "py3-none-any"))
        self.add_file(name, filename, content, date, python, more.get("yanked", False), more.get("claimed_size"))

    def add_sdist(self, name, version, code="", *, date="2020-01-01", builds=True, tools=()):
        """Its own backend builds it, so that it needs only `tools` from the index. `builds` may be an expression."""
        filename, content = wheel(name, version, {f"{name}/__init__.py": f"__version__ = {version!r}\n{code}\n"})
        backend = (
            f"def build_wheel(folder, *more, **settings):\n    assert {builds}, 'no compiler for this'\n"
            f"    open(folder + '/{filename}', 'wb').write({content!r})\n    return {filename!r}\n"
        )
        project = f'[build-system]\nrequires = {list(tools)}\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for path, text in {"backend.py": backend, "pyproject.toml": project}.items():
                member = tarfile.TarInfo(f"{name}-{version}/{path}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        self.add_file(name, f"{name}-{version}.tar.gz", buffer.getvalue(), date)

    def add_file(self, name, filename, content, date, python=None, yanked=False, claimed_size=None):
        uploaded = date if "T" in date else f"{date}T12:00:00Z"
        self.files[filename] = File(name, content, uploaded, python, yanked, claimed_size)

    def add_history(self, name, behaviours, **options):
        """Releases 1.0, 1.1, ... on successive days. Each letter says what the package's `work()` does there."""
        for number, letter in enumerate(behaviours):
            date = f"2021-{number // 28 + 1:02}-{number % 28 + 1:02}"
            requires = ["absent-package"] if letter == "u" else []
            code = f"def work():\n    {BEHAVIOURS[letter]}"
            self.add(name, f"1.{number}", code, date=date, **{"requires": requires, **options})

    def downloads(self):
        return [path.rpartition("/")[2] for path in self.requests if path.startswith("/files/")]


BEHAVIOURS = {
    "p": "return 1",
    "b": "raise ValueError('the widget is bent')",
    "c": "raise ValueError('the widget is crooked')",
    "e": "raise TypeError('something unrelated')",
    "u": "return 1",  # Cannot be resolved.
}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients that are killed on purpose hang up."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        index = self.server.index
        index.requests.append(self.path)
        name = self.path.strip("/").rpartition("/")[2].replace("%2B", "+")
        password = "Basic " + base64.b64encode((index.credentials or "").encode()).decode()
        if status := index.status or index.status_for.get(name):
            self._send(status)
        elif index.credentials and self.headers.get("Authorization") != password:
            self._send(401)
        elif name in index.junk:
            self._send(200, "text/html", b"<html><body><a href='/login'>Please sign in</a></body></html>")
        elif self.path.startswith("/files/") and name in index.files:
            index.before_download(name)
            self._send_file(index.files[name].content, index.ranges)
        elif name.endswith(".metadata"):
            with zipfile.ZipFile(io.BytesIO(index.files[name.removesuffix(".metadata")].content)) as archive:
                self._send(200, body=archive.read(next(n for n in archive.namelist() if n.endswith("/METADATA"))))
        elif files := {n: f for n, f in index.files.items() if f.project == re.sub(r"[-_.]+", "-", name).lower()}:
            wants_json = "json" in self.headers.get("Accept", "")
            self._send(
                200,
                *(
                    _json_page(name, files, index.serve_metadata)
                    if index.dated and wants_json
                    else _html_page(files, index.html_dates)
                ),
            )
        else:
            self._send(404)

    def _send_file(self, content, ranges):
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not (asked and ranges):
            self._send(200, "application/octet-stream", content)
        elif ranges is True:
            start, end = int(asked[1]), min(int(asked[2]), len(content) - 1)
            self._send(206, body=content[start : end + 1], content_range=f"bytes {start}-{end}/{len(content)}")
        else:
            self._send(ranges)

    def _send(self, status, kind="text/plain", body=b"", content_range=None):
        self.server.index.bytes_sent += len(body)
        self.send_response(status)
        if content_range:
            self.send_header("Content-Range", content_range)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


def _json_page(name, files, metadata):
    entries = [
        {
            "filename": filename,
            "url": f"/files/{filename}",
            "hashes": {"sha256": hashlib.sha256(file.content).hexdigest()},
            "size": file.claimed_size or len(file.content),
            "upload-time": file.uploaded,
            "requires-python": file.requires_python,
            "yanked": file.yanked,
            "core-metadata": metadata,
        }
        for filename, file in files.items()
    ]
    page = {"meta": {"api-version": "1.1"}, "name": name, "files": entries}
    return "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()


def _html_page(files, dated):
    links = [
        f'<a href="/files/{filename}#sha256={hashlib.sha256(file.content).hexdigest()}"'
        + (f' data-requires-python="{file.requires_python}"' if file.requires_python else "")
        + (' data-yanked=""' if file.yanked else "")
        + (f' data-upload-time="{file.uploaded}"' if dated else "")
        + f">{filename}</a>"
        for filename, file in files.items()
    ]
    return "text/html", f"<html><body>{''.join(links)}</body></html>".encode()
